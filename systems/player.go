package systems

import (
	"encoding/binary"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/transport"
)

// player is what the local player knows, on a client and on a host alike.
type player struct {
	state  transport.State
	reason transport.Reason
	level  uint64 // the serial of the level to report ready for
	ready  bool
	synced bool
	inbox  inbox
}

// State returns the local player's state, and why its last connection ended.
func (c *Core) State() (transport.State, transport.Reason) { return c.player.state, c.player.reason }

// Synced reports whether the local player has the whole state.
func (c *Core) Synced() bool { return c.player.synced }

func (c *Core) setState(state transport.State, reason transport.Reason) {
	if c.player.state == state {
		return
	}
	c.player.state, c.player.reason = state, reason
	if state == transport.Disconnected && reason.Cause != transport.CauseLeft && len(c.Events.State) == 0 {
		c.Logger.Warn("aether: disconnected", "reason", reason.Error())
	}
	for _, callback := range c.Events.State {
		callback(state, reason)
	}
}

func (c *Core) enterLevel(serial uint64, name string) {
	c.level, c.player.level, c.player.ready, c.player.synced = name, serial, false, false
	emit(c.Events.Level, name)
	if c.noticeReset(); !c.ManualReady {
		c.Ready()
	}
}

// Ready says that the local player has loaded the level.
func (c *Core) Ready() {
	if c.player.ready || c.player.level == 0 {
		return
	}
	c.player.ready = true
	if rest := WriteControl("", c.player.level); c.Client != nil {
		c.Client.post(transport.ReliableOrdered, CodeReady, rest, nil)
	} else {
		c.Server.fromHost.push(CodeReady, rest)
	}
}

func (c *Core) becomeSynced() {
	c.player.synced = true
	for _, callback := range c.Events.Synced {
		callback()
	}
}

// pause is the latest span of ticks in which the game's fixed systems did not run.
type pause struct {
	on          bool
	from, until netid.Tick
}

func (p pause) covers(tick netid.Tick) bool { return tick >= p.from && (p.on || tick < p.until) }

// Paused reports whether the match is paused.
func (c *Core) Paused() bool { return c.pause.on }

func (c *Core) setPaused(on bool, from netid.Tick) bool {
	if c.pause.on == on {
		return false
	}
	if c.pause.on, c.pause.until = on, from; on {
		c.pause.from = from
	}
	ecs.ClockOf(c.App).SetPaused(on)
	return true
}

// maxInbox bounds the bytes of messages that wait to be handled in one frame.
const maxInbox = 4 << 20

// inbox holds messages until the frame is ready for them, in memory that it reuses.
type inbox struct{ waiting, spare []byte }

func (b *inbox) fits(size int) bool { return len(b.waiting)+size <= maxInbox }

func (b *inbox) push(code uint64, rest []byte) {
	b.waiting = append(binary.AppendUvarint(binary.AppendUvarint(b.waiting, code), uint64(len(rest))), rest...)
}

// drain hands over what waits now. What handle pushes waits for the next call.
func (b *inbox) drain(handle func(code uint64, rest []byte)) {
	all := b.waiting
	b.waiting, b.spare = b.spare[:0], all
	for len(all) > 0 {
		code, rest, _ := SplitBody(all)
		size, rest, _ := SplitBody(rest)
		handle(code, rest[:size:size])
		all = rest[size:]
	}
}
