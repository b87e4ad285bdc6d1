package zones

import (
	"strings"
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

func TestAZoneKeepsAMiBOfBroadcastsFor10SecondsForThoseWhoArrive(t *testing.T) {
	type Page struct {
		N    int32
		Text string `net:"maxlen=16384"`
	}
	const pages, west, east, far = 100, 0, 1, 3
	heardAfter := func(wait time.Duration) (heard []int32) {
		j, boxes := &journal{}, []*aether.Mailbox[Page]{}
		w := &world{aethertest.NewWorld(t, aethertest.WorldOptions{Map: fourZones(), Config: quiet()}, func(app *aether.App, net *aether.Plugin, _ bool) *game {
			box, out := aether.Mail[Page](net), aether.Message[Page](net, aether.ReliableOrdered)
			box.OnReceive(func(_ ecs.Entity, page Page) { assert.NoError(t, out.Broadcast(page)) })
			out.OnClient(func(page Page) { heard = append(heard, page.N) })
			boxes = append(boxes, box)
			return j.setup(app, net, false)
		}), j, t}
		w.Step(10)
		client, _ := w.player(west, Position{-6, -80})
		w.Route = func(from, to int) time.Duration { return map[[2]int]time.Duration{{far, west}: -1}[[2]int{from, to}] }
		for n := range int32(pages) {
			require.NoError(t, boxes[far].SendAll(Page{n, strings.Repeat("x", 16<<10)}))
			w.Step(1)
		}
		w.Run(wait)
		client.Game.steer.Set(Steer{X: 1})
		w.Run(4 * time.Second)
		require.NotNil(t, w.Zones[east].Net.Client(client.Net.ClientID()))
		return heard
	}
	// Each counts for a little more than its text.
	assert.Equal(t, upTo(pages)[pages-63:], heardAfter(0))
	assert.Empty(t, heardAfter(10*time.Second))
}
