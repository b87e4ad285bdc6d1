//go:build !js

package cluster

import (
	"errors"
	"fmt"
	"time"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster/internal/engine"
	"github.com/aethernet-go/aether/cluster/internal/protocol"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/transport"
)

// worldTime is the clock that zones share: the machines' own, from the start of 2025. Checkpoints rely on it, so it is for good.
func worldTime() time.Duration { return time.Since(time.Unix(1735689600, 0)) }

func (k Kind) withZones(name string) (Kind, error) {
	if k.Zones == nil {
		return k, nil
	}
	layout := *k.Zones
	if k.Zones, k.Lasting, k.EmptyFor = &layout, true, -1; k.MaxPlayers == 0 {
		k.MaxPlayers = 1000
	}
	switch {
	case k.Characters:
		return k, errors.New("a kind with Zones has no Characters; save them in OnLeave with record.SaveEntity")
	case k.MaxRooms != 0:
		return k, errors.New("a kind with Zones has a room for each zone; leave MaxRooms out")
	case len(hubapi.ZoneRoom(name, layout.Count())) > hubapi.MaxText:
		return k, errors.New("its zones' names would be too long; shorten its name")
	}
	return k, layout.Validate()
}

// zoneHost runs a room as a zone. A seat there is only the way in: from then on a player has passes, to each zone in turn.
type zoneHost struct {
	runner   *runner
	zone     *aether.Zone
	entrance *entrance
	border   *engine.Border
	rooms    []string
}

func newZoneHost(r *runner, e *entrance, checkpoint []byte) (h *zoneHost, err error) {
	h = &zoneHost{runner: r, entrance: e}
	count := r.kind.Zones.Count()
	number, ok := hubapi.ZoneNumber(r.info.Kind, r.info.ID, count)
	if !ok {
		return nil, fmt.Errorf("it is none of the %d zones of its kind; keep a world's map as it was", count)
	}
	for i := range count {
		h.rooms = append(h.rooms, hubapi.ZoneRoom(r.info.Kind, i))
	}
	h.zone, err = aether.NewZone(r.room.Net, aether.ZoneConfig{Map: *r.kind.Zones, Number: number, Host: h, Checkpoint: checkpoint, SaveEvery: r.kind.SaveEvery})
	if err == nil {
		h.border, err = r.engine.Border(r.info.ID, func(packet []byte) { r.tell(func() { h.zone.Receive(packet) }) })
	}
	if err != nil {
		return nil, err
	}
	return h, nil
}

func (h *zoneHost) Send(zone int, packet []byte) { h.border.Send(h.rooms[zone], packet) }

func (h *zoneHost) Store(checkpoint []byte, stored func()) {
	r := h.runner
	r.report(func() { r.listed.CheckpointThen(checkpoint, func() { r.tell(stored) }) })
}

func (h *zoneHost) Pass(player aether.ClientID) (string, []byte) {
	return h.runner.addr(), h.runner.tickets.Pass(protocol.ZoneKey(h.runner.info.ID), player)
}

func (h *zoneHost) Admits(player aether.ClientID) bool { return h.runner.guests.byID[player] != nil }

// enter takes a connection to a zone, on any goroutine. With nil the zone is not on this node.
func (r *runner) enter(conn transport.Conn) {
	away := transport.Reason{Cause: transport.CauseFull, Text: "the zone is not running here; try again shortly"}
	if r == nil {
		conn.Close(away)
		return
	}
	r.tell(func() {
		if r.zone == nil || r.guests.closed != nil || r.zone.entrance.waiting.Len() >= maxHandshakes {
			conn.Close(away)
		} else {
			r.zone.entrance.waiting.Push(conn)
		}
	})
}

// play runs frames on the instants at which every other zone does, until the zone is to stop.
func (h *zoneHost) play() error {
	r, app := h.runner, h.runner.room.App
	for !app.Stopped() && !r.stopping {
		time.Sleep(app.Step() - worldTime()%app.Step())
		r.turns.Add(1)
		r.inbox.run()
		if r.abandoned.Load() {
			return errAbandoned
		}
		if before := app.Tick(); !r.paused() {
			if err := h.zone.Update(worldTime()); err != nil {
				return err
			}
			if app.Tick() > before+1 {
				r.metrics.lateFrames.Inc()
			}
			r.players.Store(int64(h.zone.Stats().Players))
		}
		r.guests.dropLate(r.driver.now())
	}
	// A world cannot do without one of its zones, so one that the game stops starts again.
	r.stopping = true
	h.zone.Close(true)
	return nil
}

func (h *zoneHost) close() {
	h.zone.Close(false)
	h.border.Close()
	for h.entrance.waiting.Len() > 0 {
		h.entrance.waiting.Pop().Close(transport.Reason{Cause: transport.CauseFull, Text: "the zone is moving; try again shortly"})
	}
}

func (r *runner) runZone(e *entrance, checkpoint []byte) (err error) {
	if r.zone, err = newZoneHost(r, e, checkpoint); err != nil {
		return err
	}
	if err := r.kind.Setup(r.room); err != nil {
		return fmt.Errorf("its Setup: %w", err)
	}
	if err := r.room.App.Start(); err != nil {
		return err
	}
	return r.zone.play()
}
