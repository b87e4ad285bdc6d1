package interpolate_test

import (
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
)

type position struct {
	X float64 `net:"step=0.001"`
}

func TestEntityGlidesBetweenTicksButNotAcrossATeleport(t *testing.T) {
	speed := 1.0 // a tick
	m := aethertest.New(t, aethertest.Options{Clients: 1}, func(app *aether.App, net *aether.Plugin) *aether.Component[position] {
		c := aether.Replicate[position](net)
		if net.IsServer() {
			app.AddFunc(aether.FixedUpdate, func(*ecs.World) { c.Each(func(_ ecs.Entity, p *position) { p.X += speed }) })
		}
		return c
	})
	e, client := m.Spawn(m.Server.Game.ID()), m.Clients[0]
	frame := func() float64 {
		m.Frame(m.Server.App.Step() / 4)
		return client.Game.Get(m.On(client, e)).X
	}
	m.Run(time.Second)
	before := frame()
	for range 100 {
		now := frame()
		assert.InDelta(t, 0.25, now-before, 0.02)
		before = now
	}

	speed, before = 0, m.Server.Game.Get(e).X
	m.Server.Game.Get(e).X = 5000
	m.Server.Net.Teleport(e)
	for range 100 {
		x := frame()
		assert.True(t, x <= before || x == 5000, "drawn at %v", x)
	}
	assert.Equal(t, 5000.0, frame())
}
