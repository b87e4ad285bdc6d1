//go:build !js

package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster/internal/protocol"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/record"
	"github.com/aethernet-go/aether/transport"
)

var errAbandoned = errors.New("it was stuck for too long")

// runner is a room's goroutine, and the protocol's World.
type runner struct {
	*services
	kind Kind
	info hubapi.Room
	log  *slog.Logger
	// listed is for the driver's goroutine alone.
	listed *protocol.Room

	// inbox runs between frames. outbox encodes saves off the tick, and keeps them in order with all else that the protocol is told.
	inbox, outbox    queue
	until, players   atomic.Int64
	turns            atomic.Uint64
	abandoned, ended atomic.Bool

	// The rest belongs to the room's goroutine.
	room     *Room
	guests   *guests
	mail     mail
	stopping bool
	// zone is nil unless the room is one.
	zone *zoneHost
}

func newRunner(shared *services, kind Kind, listed *protocol.Room) *runner {
	r := &runner{services: shared, kind: kind, info: listed.Info(), listed: listed}
	r.log = kind.Config.Logger.With("room", r.info.ID)
	return r
}

// report tells the protocol something, after all that was reported before.
func (r *runner) report(f func()) { r.outbox.background(func() { r.driver.post(f) }) }

// tell runs f between frames. Once the room has ended, the outbox does.
func (r *runner) tell(f func()) {
	r.inbox.push(f)
	if r.ended.Load() {
		r.outbox.background(func() { r.inbox.run() })
	}
}

func (r *runner) RunUntil(until time.Duration) { r.until.Store(int64(until)) }

func (r *runner) Stop() { r.tell(func() { r.stopping = true }) }

func (r *runner) Admit(seat *protocol.Seat) {
	character := seat.Character()
	r.tell(func() { r.guests.expect(seat, character) })
}

func (r *runner) Evict(seat *protocol.Seat) {
	r.tell(func() { r.guests.evict(seat, r.paused()) })
}

func (r *runner) connect(seat *protocol.Seat, conn transport.Conn) {
	if r.kind.Zones != nil {
		r.enter(conn)
		return
	}
	r.tell(func() { r.guests.connect(seat, conn) })
}

func (r *runner) abandon() {
	r.abandoned.Store(true)
	r.RunUntil(0)
	r.metrics.roomFailures.Inc()
	r.listed.End(protocol.Failed)
}

// paused reports whether another node might take the room, so that what happened here would be lost.
func (r *runner) paused() bool { return r.driver.now() >= time.Duration(r.until.Load()) }

func (r *runner) run(checkpoint []byte) protocol.Ending {
	// Columns start small and grow, so that many small rooms lie close together in memory.
	world, config := ecs.NewWorld(8), r.kind.Config
	entrance := &entrance{addr: r.addr}
	config.Transports, config.Logger = []transport.Transport{entrance}, r.log
	app, net := aether.NewApp(&world), aether.NewServer(config)
	app.AddPlugin(net)
	r.room = &Room{App: app, Net: net, Restored: checkpoint != nil, runner: r, info: publicRoom(r.info)}
	r.guests = newGuests(r.info.ID, r.kind.Characters, net, entrance, r.driver.now, &r.players, r.store)

	ending, text := protocol.Failed, "the room has failed; the server's log says why"
	err := contain(func() error {
		if r.kind.Zones != nil {
			return r.runZone(entrance, checkpoint)
		}
		if err := r.setUp(checkpoint); err != nil {
			return err
		}
		if err := r.play(); err != nil {
			return err
		}
		return r.finish()
	})
	switch {
	case err != nil:
		r.metrics.roomFailures.Inc()
		r.log.Error("aether: a room has failed", "error", err)
	case r.stopping:
		ending = protocol.Stopped
	default:
		ending = protocol.Finished
	}
	if r.info.Lasting && ending == protocol.Failed {
		text = hubapi.Moving + r.info.ID
	}
	if r.zone != nil {
		r.zone.close()
	}
	// After a failure the world may be half changed, so nothing more is saved.
	r.guests.close(transport.Reason{Cause: transport.CauseShutdown, Text: text})
	if err := contain(func() error { app.Close(); return nil }); err != nil {
		r.log.Error("aether: a room failed as it closed", "error", err)
	}
	r.ended.Store(true)
	r.tell(func() {})
	return ending
}

func contain(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return f()
}

func (r *runner) setUp(checkpoint []byte) error {
	net := r.room.Net
	net.OnJoin(r.guests.join)
	net.OnLeave(r.guests.beforeLeave)
	if err := r.kind.Setup(r.room); err != nil {
		return fmt.Errorf("its Setup: %w", err)
	}
	net.OnLeave(r.guests.afterLeave)
	if err := r.room.App.Start(); err != nil || checkpoint == nil {
		return err
	}
	if _, err := record.Load(net, bytes.NewReader(checkpoint)); err != nil {
		return fmt.Errorf("its checkpoint, which is kept as it is: %w", err)
	}
	return nil
}

// play runs frames. All rooms tick on the same instants, so that one waking of a core serves many.
func (r *runner) play() error {
	app := r.room.App
	last := r.driver.now()
	last -= last % app.Step()
	for saveAt := last + r.kind.SaveEvery; ; {
		time.Sleep(last + app.Step() - r.driver.now())
		r.turns.Add(1)
		r.inbox.run()
		now := r.driver.now()
		slot := max(now-now%app.Step(), last)
		switch {
		case r.abandoned.Load():
			return errAbandoned
		case r.stopping:
			return nil
		case now < time.Duration(r.until.Load()):
			if slot-last > app.Step() {
				r.metrics.lateFrames.Inc()
			}
			if err := app.Update(slot - last); err != nil || app.Stopped() {
				return err
			}
			r.guests.saveFresh()
			if now >= saveAt && r.outbox.length.Load() == 0 {
				saveAt = now + r.kind.SaveEvery
				r.checkpoint(r.guests.saveAll())
			}
		}
		r.guests.dropLate(now)
		last = slot
	}
}

// finish has every player leave as the game expects, and then takes the last checkpoint.
func (r *runner) finish() error {
	text := "the room has closed"
	if r.stopping && r.info.Lasting {
		text = hubapi.Moving + r.info.ID
		r.guests.moveAll()
	}
	if err := errors.Join(r.room.Net.Shutdown(text), r.room.App.Update(0)); err != nil {
		return err
	}
	if r.stopping {
		r.checkpoint(nil)
	}
	return nil
}
