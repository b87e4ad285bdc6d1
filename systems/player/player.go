package player

import (
	"fmt"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

// Local is the player at this keyboard.
type Local struct {
	OnState            []func(transport.State, transport.Reason)
	OnLevel            []func(string)
	OnPause            []func(bool)
	OnSynced           []func()
	OnSpawn, OnDespawn []func(world.Entity)
	OnOwnership        []func(world.Entity, bool)

	// ID is zero on a dedicated server.
	ID netid.ClientID
	// Join is the join payload, if the game has one.
	Join unsafe.Pointer
	// Say sends one of the plugin's own messages to the server.
	Say func(code uint64, rest []byte)

	world         *world.World
	manualReady   bool
	state         transport.State
	reason        transport.Reason
	level, ended  uint64
	ready, synced bool
}

// New returns a player who is disconnected.
func New(w *world.World, id netid.ClientID, manualReady bool) *Local {
	return &Local{ID: id, world: w, manualReady: manualReady}
}

// State returns where the player's connection stands.
func (l *Local) State() transport.State { return l.state }

// Reason says why the last connection ended.
func (l *Local) Reason() transport.Reason { return l.reason }

// SetState tells the game of a new state.
func (l *Local) SetState(state transport.State, reason transport.Reason) {
	if l.state == state {
		return
	}
	l.state, l.reason = state, reason
	if state == transport.Disconnected {
		l.ended++
	}
	if state == transport.Disconnected && reason.Cause != transport.CauseLeft && len(l.OnState) == 0 {
		l.world.Log.Warn("aether: disconnected", "reason", reason.Error())
	}
	for _, callback := range l.OnState {
		callback(state, reason)
	}
}

// LoseMessages counts as the end of a session, for the requests that await an answer.
func (l *Local) LoseMessages() { l.ended++ }

// Ended counts the player's sessions that are over.
func (l *Local) Ended() uint64 { return l.ended }

// Loading reports whether the player gets no state until the game says that it is ready.
func (l *Local) Loading() bool { return l.manualReady && !l.ready }

// Close is for a host whose app runs no more frames. The game asked for that, and is not told.
func (l *Local) Close() {
	if l.state != transport.Disconnected {
		l.state, l.reason = transport.Disconnected, transport.Reason{Cause: transport.CauseShutdown}
	}
}

// Level returns the serial of the level that the player was told to load, or zero.
func (l *Local) Level() uint64 { return l.level }

// EnterLevel has the game load a level.
func (l *Local) EnterLevel(serial uint64, name string) {
	l.level, l.ready, l.synced = serial, false, false
	world.Emit(l.OnLevel, name)
	l.world.NoticeReset()
	if !l.manualReady {
		l.MarkReady()
	}
}

// Rejoin tells a new server that the player is in its level already.
func (l *Local) Rejoin(serial uint64) {
	was := l.ready
	if l.level, l.ready = serial, false; was {
		l.MarkReady()
	}
}

// LeaveLevel follows the end of a session.
func (l *Local) LeaveLevel() { l.level, l.ready, l.synced = 0, false, false }

// MarkReady says that the player has loaded the level.
func (l *Local) MarkReady() {
	if !l.ready && l.level != 0 {
		l.ready = true
		l.Say(wire.CodeReady, wire.WriteControl("", l.level))
	}
}

// Synced reports whether the player has the whole state.
func (l *Local) Synced() bool { return l.synced }

// BecomeSynced tells the game that it has the whole state.
func (l *Local) BecomeSynced() {
	l.synced = true
	for _, callback := range l.OnSynced {
		callback()
	}
}

// JoinPayload encodes what the player joins with.
func (l *Local) JoinPayload() (schema.Payload, error) {
	t := l.world.Types.Join
	if t == nil {
		return schema.Payload{}, nil
	}
	payload, err := (&schema.Encoder{Env: &schema.Env{Fault: l.world.Log.Fault}}).Value(t, l.Join, 0)
	if err == nil && len(payload.Data) > wire.MaxJoinBytes {
		err = fmt.Errorf("it takes %d bytes, and the limit is %d; send the rest as a message", len(payload.Data), wire.MaxJoinBytes)
	}
	if err != nil {
		return payload, fmt.Errorf("aether: %s: %w", t.Name, err)
	}
	return payload, nil
}
