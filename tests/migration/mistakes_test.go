//go:build !js

package migration

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/transport/sim"
)

func TestTheNextHeirTakesOverFromOneWhoFailsAtOnce(t *testing.T) {
	fail := func() { panic("forgot the deck") }
	for name, c := range map[string]struct {
		extend, onInherit func(*side)
		// stays says that the heir plays on as a guest.
		stays bool
	}{
		"Setup":     {extend: func(*side) { fail() }, stays: true},
		"OnInherit": {onInherit: func(*side) { fail() }, stays: true},
		"a system":  {extend: func(s *side) { s.app.AddFunc(aether.FixedUpdate, func(*ecs.World) { fail() }) }},
		"a query": {extend: func(s *side) {
			s.app.AddFunc(aether.FixedUpdate, func(*ecs.World) { s.pawns.Each(func(ecs.Entity, *Pawn) { fail() }) })
		}},
	} {
		for _, quits := range []bool{true, false} {
			t.Run(name, func(t *testing.T) {
				tb, host := newTable(t, 3, aether.Migration{})
				first, second, guest := tb.sides[1], tb.sides[2], tb.sides[3]
				once := func(f func(*side)) func(*side) {
					return func(s *side) {
						if now := f; now != nil {
							f = nil
							now(s)
						}
					}
				}
				var heard []error
				first.net.OnError(func(err error) { heard = append(heard, err) })
				tb.extend, tb.onInherit = once(c.extend), once(c.onInherit)
				tb.ended = func(s *side, err error) {
					assert.True(t, s == first && !c.stays)
					assert.ErrorContains(t, err, "forgot the deck")
				}
				if host.dead = true; quits {
					host.quit()
				}
				assert.Less(t, tb.goesOn(second, second, guest), 8*time.Second)
				tb.run(time.Second)
				require.Len(t, heard, 1)
				assert.ErrorContains(t, heard[0], "forgot the deck")
				assert.ErrorContains(t, heard[0], "OnInherit")
				assert.Equal(t, c.stays, !first.dead && first.net.State() == aether.Connected)
			})
		}
	}
}

func TestAMatchOutlivesAnHeirWhoQuitsBeforeItHasOne(t *testing.T) {
	tb, host := newTable(t, 3, aether.Migration{})
	first := tb.sides[1]
	host.quit()
	tb.until("it hosts", func() bool { return first.heirs.Server() != nil })
	first.quit()
	assert.Less(t, tb.goesOn(tb.sides[2], tb.sides[2:]...), 5*time.Second)
}

func TestThePlayerHearsTheErrorsOfItsInheritedServer(t *testing.T) {
	tb, host := newTable(t, 1, aether.Migration{})
	heir := tb.sides[1]
	var heard []error
	heir.net.OnError(func(err error) { heard = append(heard, err) })
	tb.extend = func(s *side) { s.points.OnServer(func(*aether.Client, Point) { panic("nil map") }) }
	host.quit()
	tb.goesOn(heir, heir)
	require.NoError(t, heir.points.Send(Point{}))
	tb.run(time.Second)
	require.Len(t, heard, 1)
	assert.Regexp(t, "host migration.*OnInherit.*nil map", heard[0].Error())
}

func TestMigrateOnOneSideOnlyIsAWarningOnBoth(t *testing.T) {
	for name, c := range map[string]struct {
		host, guest bool
		want        []string
	}{
		"both": {true, true, nil}, "neither": {false, false, nil},
		"host":  {true, false, []string{"this host has host migration and a guest does not", "the host has host migration and this guest does not"}},
		"guest": {false, true, []string{"this guest has host migration and the host does not", "a guest has host migration and this host does not"}},
	} {
		t.Run(name, func(t *testing.T) {
			var log strings.Builder
			config := aether.Config{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn}))}
			match := aethertest.New(t, aethertest.Options{Host: true, Clients: 1, Config: config, Link: sim.Link{Latency: 200 * time.Millisecond, Loss: 0.2}},
				func(_ *aether.App, net *aether.Plugin) *aether.Succession {
					if net.IsServer() && c.host || !net.IsServer() && c.guest {
						aether.Migrate(net, aether.Migration{Setup: func(*aether.App, *aether.Plugin) {}})
					}
					return nil
				})
			match.Run(20 * time.Second)
			assert.Equal(t, len(c.want), strings.Count(log.String(), "\n"), log.String())
			for _, text := range c.want {
				assert.Contains(t, log.String(), text)
			}
		})
	}
}
