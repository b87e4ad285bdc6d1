//go:build js

package main

import (
	"errors"
	"syscall/js"
	"time"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/lobby"
)

// failure is why no room was joined. Cause is that of a disconnect, or one of the hub's.
type failure struct{ Cause, Text string }

type listing struct {
	Rooms []lobby.Room
	Error string
}

// addLobby lets the page list rooms and join them, through the hub of the server that it came from.
func (c *client) addLobby(bridge js.Value) {
	// A slow machine can take longer over its first frames than a ticket lasts.
	// No room of the arena outlives its node, so a lost one is not worth a long wait.
	c.rooms = lobby.New(c.Net, lobby.Config{Hub: "/hub", Timeout: 30 * time.Second, ReturnTimeout: 3 * time.Second})
	c.App.AddPlugin(c.rooms)
	c.rooms.OnError(func(err error) { c.events.Failure = explain(err) })
	export(bridge, "join", c.join)
	export(bridge, "list", func(struct{}) bool {
		c.rooms.List(lobby.Request{Kind: game.Kind}, func(rooms []lobby.Room, err error) { c.events.Listing = &listing{rooms, textOf(err)} })
		return true
	})
}

func (c *client) join(in struct {
	Site string
	lobby.Request
	game.Hello
}) bool {
	if in.Room == "" {
		in.Kind = game.Kind
	}
	c.site.address = in.Site
	c.Hello.Set(in.Hello)
	c.rooms.Join(in.Request)
	return true
}

func (c *client) room() *lobby.Room {
	if room, in := c.rooms.Room(); in {
		return &room
	}
	return nil
}

func explain(err error) *failure {
	switch reason, disconnected := errors.AsType[aether.Reason](err); {
	case reason.Cause == aether.CauseRejected && errors.Is(err, lobby.ErrUnavailable): // The ticket ran out, and the name is fine.
	case disconnected:
		return &failure{reason.Cause.String(), reason.Text}
	case errors.Is(err, lobby.ErrFull):
		return &failure{aether.CauseFull.String(), err.Error()}
	case errors.Is(err, lobby.ErrNotFound):
		return &failure{"no room", err.Error()}
	}
	return &failure{"unavailable", err.Error()}
}
