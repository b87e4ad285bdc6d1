//go:build js

package main

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/lobby"
)

type vec = components.Vec3

// scene is all that the page draws in a frame.
type scene struct {
	// Cause and Reason say why the state is not Connected.
	State, Cause, Reason string
	Stats                aether.Stats
	Ships                []ship    `json:",omitempty"`
	Bolts                []bolt    `json:",omitempty"`
	Crate                *crate    `json:",omitempty"`
	Cockpit              *cockpit  `json:",omitempty"`
	Timeline             *timeline `json:",omitempty"`
	VoiceTrouble         string    `json:",omitempty"`
	// Room is the one that the player is in, and Joining says that another is being sought.
	Room    *lobby.Room `json:",omitempty"`
	Joining bool
	events
}

type ship struct {
	components.Transform
	ID, Name                      string
	Velocity, Lead                vec
	Hue, Score, Deaths            uint16
	Health                        uint8
	Gear                          float64
	Bot, Away, Boosting, Speaking bool
	// Mine marks the ship that the camera follows: the player's, or in a replay any.
	Mine bool
}

type bolt struct {
	Position, Velocity vec
	Hue                uint16
}

type crate struct {
	Position vec
	Carrier  string
}

// cockpit is what only the ship's own pilot sees.
type cockpit struct {
	// Ghost is the server's newest word on where the ship is.
	Ghost                    components.Transform
	Gravity                  vec
	Air, GForce, Boost, Beam float64
	OnPad                    bool
}

type events struct {
	Lines  []game.Line `json:",omitempty"`
	Beams  []beam      `json:",omitempty"`
	Blasts []blast     `json:",omitempty"`
	// Failure ends a search for a room, and Listing answers a call of "list".
	Failure *failure `json:",omitempty"`
	Listing *listing `json:",omitempty"`
}

type beam struct {
	From, To vec
	Hue      uint16
}

type blast struct {
	At                     vec
	Fatal, Hit, ByMe, OnMe bool
}

func (c *client) collectEvents() {
	c.Chat.OnClient(func(line game.Line) { c.events.Lines = append(c.events.Lines, line) })
	c.Beams.OnPlay(func(b game.Beam) { c.events.Beams = append(c.events.Beams, beam{b.From, b.To, c.hue(b.Shooter)}) })
	c.Blasts.OnPlay(func(b game.Blast) {
		c.events.Blasts = append(c.events.Blasts, blast{b.At, b.Fatal, !b.Victim.IsZero(), c.Net.Owns(b.Shooter), c.Net.Owns(b.Victim)})
	})
}

func (c *client) scene() scene {
	s := scene{State: c.Net.State().String(), Cause: c.Net.Reason().Cause.String(), Reason: c.Net.Reason().Text, Stats: c.Net.Stats(), events: c.events}
	c.events = events{}
	s.VoiceTrouble = c.voiceTrouble()
	mine := c.MyShip()
	if c.replay != nil {
		mine, s.Timeline = c.replay.followed(), c.replay.timeline()
	} else {
		s.Room, s.Joining = c.room(), c.rooms.Joining()
	}
	me := shown(c, c.Ships.Sync, mine)

	game.All(c.Game, c.Pilots, func(e ecs.Entity, pilot *game.Pilot) {
		body := shown(c, c.Ships.Sync, e)
		s.Ships = append(s.Ships, ship{
			Transform: components.Transform{Position: body.Position, Rotation: body.Rotation.Normalize()},
			ID:        c.Net.ID(e).String(), Name: pilot.Name(), Velocity: body.Velocity, Lead: game.Lead(me.Position, &body),
			Hue: pilot.Hue, Score: pilot.Score, Deaths: pilot.Deaths, Health: pilot.Health, Gear: body.Gear.Extension,
			Mine: e == mine, Bot: pilot.Bot, Away: pilot.Away, Boosting: c.Power.Get(e).Boosting, Speaking: c.Speaking(e),
		})
	})
	game.All(c.Game, c.Bolts, func(e ecs.Entity, b *game.Bolt) {
		s.Bolts = append(s.Bolts, bolt{shown(c, c.Bolts, e).Position, b.Velocity, c.hue(b.Shooter)})
	})
	game.All(c.Game, c.Crates, func(e ecs.Entity, towed *game.Crate) {
		s.Crate = &crate{shown(c, c.Crates, e).Position, c.Net.ID(towed.Carrier).String()}
	})
	if power := c.Power.Get(mine); power != nil {
		ghost, _ := c.Ships.Sync.Confirmed(mine)
		around := c.Level.Field.At(me.Position)
		s.Cockpit = &cockpit{
			Ghost:   components.Transform{Position: ghost.Position, Rotation: ghost.Rotation.Normalize()},
			Gravity: around.Gravity, Air: around.AirDensity, GForce: me.GForce, OnPad: c.Level.OnPad(c.Ships.Sync.Get(mine)),
			Boost: 1 - float64(power.Burnt)/game.FullBoost, Beam: 1 - float64(power.Recharge)/game.BeamRecharge,
		}
	}
	return s
}

// shown returns the value to draw: smoothed, unless the player has turned that off.
func shown[T any](c *client, component *aether.Component[T], e ecs.Entity) T {
	if raw := component.Get(e); raw != nil && c.settings.NoSmoothing {
		return *raw
	}
	smoothed, _ := component.Visual(e)
	return smoothed
}

func (c *client) hue(ship ecs.Entity) uint16 {
	if pilot := c.Pilots.Get(ship); pilot != nil {
		return pilot.Hue
	}
	return 0
}
