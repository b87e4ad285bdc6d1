package zones

import (
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
)

func TestAWalkingPlayerGetsEachLineOfAWorldsChatOnce(t *testing.T) {
	type Line struct{ Zone, N int32 }
	for slowest := range 4 {
		j, heard := &journal{start: Position{-6, -6}}, map[int32][]int32{}
		var boxes []*aether.Mailbox[Line]
		w := &world{aethertest.NewWorld(t, aethertest.WorldOptions{Map: fourZones(), Link: internet(1)}, func(app *aether.App, net *aether.Plugin, _ bool) *game {
			box, lines := aether.Mail[Line](net), aether.Message[Line](net, aether.ReliableOrdered)
			box.OnReceive(func(_ ecs.Entity, line Line) { assert.NoError(t, lines.Broadcast(line)) })
			lines.OnClient(func(line Line) { heard[line.Zone] = append(heard[line.Zone], line.N) })
			boxes = append(boxes, box)
			return j.setup(app, net, false)
		}), j, t}
		// One zone hears of everything late, so a player is ahead of it on arriving, and behind the next on leaving.
		w.Route = func(from, to int) time.Duration {
			if to == slowest && from != (to+1)%4 {
				return 100 * time.Millisecond
			}
			return 0
		}
		w.Step(10)
		client, _ := w.player(0, j.start)
		const frames = 540
		for frame := range int32(frames) {
			client.Game.steer.Set(route(int(frame)))
			for zone := range int32(4) {
				require.NoError(t, boxes[zone].SendAll(Line{zone, frame}))
			}
			w.Step(1)
		}
		w.Run(time.Second)
		assert.GreaterOrEqual(t, w.handovers(), 6)
		for zone := range int32(4) {
			assert.Equal(t, upTo(frames), heard[zone])
		}
	}
}
