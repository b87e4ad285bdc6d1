package aether

import (
	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/transport"
)

type (
	// App runs systems over a world, in its own loop or stepped by an engine's.
	// Its methods are documented at [github.com/aethernet-go/aether/ecs.App]:
	//
	//	Set up: AddPlugin, AddSystem, AddFunc, AddHook, OnStart, OnClose, SetTickRate, SetCatchUp
	//	Run:    Start, Update, Run, Stop, Stopped, Close
	//	Read:   World, Tick, TickRate, Step, Delta, Now, Fraction, Replaying
	//	Change: Defer
	App = ecs.App
	// Phase is a part of a frame.
	Phase = ecs.Phase
	// System has Initialize, Update and Finalize, each given the world, as in arche-model.
	System = ecs.System
	// SystemFunc is a System with nothing to set up.
	SystemFunc = ecs.SystemFunc
	// Order names a system or places it in its phase.
	Order = ecs.Order
	// Hook holds two functions, Before and After, that are called around each system.
	Hook = ecs.Hook
	// SystemInfo gives a Hook a system's Name and Phase, and whether it is Replaying.
	SystemInfo = ecs.SystemInfo

	// Tick counts fixed steps since the server started.
	Tick = netid.Tick
	// ClientID names a player. Zero is the server.
	ClientID = netid.ClientID
	// NetworkID names a replicated entity on every machine.
	NetworkID = netid.ID

	// Mode says what a message is promised.
	Mode = transport.Mode
	// State is where a player's connection is in its life.
	State = transport.State
	// Reason says why a connection ended, with a Cause and a Text. It is an error.
	// The text may come from the peer, so show it as text only.
	Reason = transport.Reason
	// Cause is the kind of a disconnect.
	Cause = transport.Cause
)

// The phases of a frame, in order. FixedUpdate runs once per tick.
const (
	EarlyUpdate = ecs.EarlyUpdate
	FixedUpdate = ecs.FixedUpdate
	Update      = ecs.Update
	LateUpdate  = ecs.LateUpdate
)

// The delivery modes.
const (
	Unreliable          = transport.Unreliable          // may be lost, doubled or reordered
	UnreliableSequenced = transport.UnreliableSequenced // may be lost, but never arrives twice or after a later one
	ReliableUnordered   = transport.ReliableUnordered   // arrives once, in any order
	ReliableOrdered     = transport.ReliableOrdered     // arrives once, in the order sent
)

// The connection states.
const (
	Disconnected  = transport.Disconnected
	Connecting    = transport.Connecting
	Handshaking   = transport.Handshaking
	Connected     = transport.Connected
	Reconnecting  = transport.Reconnecting
	Disconnecting = transport.Disconnecting
)

// The causes of a disconnect.
const (
	CauseNone      = transport.CauseNone      // still connected
	CauseLeft      = transport.CauseLeft      // the client closed the connection
	CauseLost      = transport.CauseLost      // the network failed, or nobody answered
	CauseTimeout   = transport.CauseTimeout   // the peer was silent for too long
	CauseRejected  = transport.CauseRejected  // the authenticator or the game refused the client
	CauseVersion   = transport.CauseVersion   // the peers speak different protocols or schemas
	CauseKicked    = transport.CauseKicked    // the game removed the client
	CauseShutdown  = transport.CauseShutdown  // the server stopped
	CauseProtocol  = transport.CauseProtocol  // the peer broke the protocol or a limit
	CauseUntrusted = transport.CauseUntrusted // the server's certificate failed its check
	CauseReplaced  = transport.CauseReplaced  // a newer connection took over the player
	CauseFull      = transport.CauseFull      // the server has no room
)

// NewApp returns an app for a world, which stays the game's own.
func NewApp(world *arche.World) *App { return ecs.NewApp(world) }

// Named replaces the name that a system takes from its type or function.
func Named(name string) Order { return ecs.Named(name) }

// Before runs a system before those of that name.
func Before(name string) Order { return ecs.Before(name) }

// After runs a system after those of that name.
func After(name string) Order { return ecs.After(name) }
