package main

import (
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/examples/football/game"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
	"github.com/aethernet-go/aether/transport/sim"
)

const players = 4

// match is a dedicated server and its clients on one virtual clock.
type match struct {
	server  *game.Game
	clients []*game.Game
}

// newMatch gives each client a link of 45 ms each way, with 10 ms of jitter and 3% loss.
func newMatch(rules game.Rules, seed uint64) *match {
	network, logger := local.New(), slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	side := func(role aether.Role, id aether.ClientID, link transport.Transport) *game.Game {
		world := ecs.NewWorld()
		app := aether.NewApp(&world)
		net := aether.New(role, aether.Config{Transports: []transport.Transport{link}, BindAddr: "match", ServerAddr: "match", ClientID: id, Logger: logger})
		app.AddPlugin(net)
		return game.Setup(app, net, rules)
	}
	m := &match{server: side(aether.RoleServer, 0, network)}
	for i := range uint64(players) {
		link := sim.Link{Latency: 45 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.03, Seed: seed<<16 + i}
		m.clients = append(m.clients, side(aether.RoleClient, aether.ClientID(i+1), sim.Wrap(network, link)))
	}
	return m
}

func (m *match) sides() []*game.Game { return append([]*game.Game{m.server}, m.clients...) }

func (m *match) run(length time.Duration) error {
	step, sides := m.server.App.Step(), m.sides()
	for range length / step {
		for _, g := range sides {
			if err := g.App.Update(step); err != nil {
				return err
			}
		}
	}
	return nil
}

// warmUp lets everyone join, and the clocks settle for three seconds more.
func (m *match) warmUp() error {
	for _, c := range m.clients {
		for !c.Net.Synced() {
			if m.server.App.Now() > time.Minute {
				return fmt.Errorf("client %d has not joined after a minute: it is %v", c.Net.ClientID(), c.Net.State())
			}
			if err := m.run(m.server.App.Step()); err != nil {
				return err
			}
		}
	}
	return m.run(3 * time.Second)
}

func (m *match) close() {
	for _, g := range m.sides() {
		g.App.Close()
	}
}
