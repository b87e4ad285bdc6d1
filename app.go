package aether

import (
	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/transport"
)

type (
	// App runs systems over a world, in its own loop or stepped by an engine's.
	App = ecs.App
	// Phase is a part of a frame.
	Phase = ecs.Phase
	// System has the shape of arche-model's systems.
	System = ecs.System
	// SystemFunc is a System with nothing to set up.
	SystemFunc = ecs.SystemFunc
	// Order names a system or places it in its phase.
	Order = ecs.Order
	// Hook is called around each system.
	Hook = ecs.Hook
	// SystemInfo names a system to a Hook.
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
	// Reason says why a connection ended.
	Reason = transport.Reason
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
	Unreliable          = transport.Unreliable
	UnreliableSequenced = transport.UnreliableSequenced
	ReliableUnordered   = transport.ReliableUnordered
	ReliableOrdered     = transport.ReliableOrdered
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

// NewApp returns an app for a world, which stays the game's own.
func NewApp(world *arche.World) *App { return ecs.NewApp(world) }

// Named replaces the name that a system takes from its type or function.
func Named(name string) Order { return ecs.Named(name) }

// Before runs a system before those of that name.
func Before(name string) Order { return ecs.Before(name) }

// After runs a system after those of that name.
func After(name string) Order { return ecs.After(name) }
