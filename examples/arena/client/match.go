//go:build js

package main

import (
	"syscall/js"
	"time"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/transport/sim"
)

// settings are the network panel's. Times are in milliseconds, there and back.
type settings struct {
	game.Switches
	NoSmoothing           bool
	Latency, Jitter, Loss float64
}

// play gives the page what it needs for a live match.
func (c *client) play(bridge js.Value) error {
	export(bridge, "checkName", func(name string) string { return textOf(game.CheckName(name)) })
	export(bridge, "leave", c.leave)
	export(bridge, "configure", c.configure)
	export(bridge, "say", func(text string) bool { return c.Chat.Send(game.Line{Text: text}) == nil })
	export(bridge, "cut", c.cut)
	// A new session starts with the switches on.
	c.Net.OnState(func(state aether.State, _ aether.Reason) {
		if state == aether.Connected {
			_ = c.Switches.Send(c.settings.Switches) // The queue of a new connection has room.
		}
	})
	c.addLobby(bridge)
	c.startVoice()
	return c.App.Start()
}

func textOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// leave is a page's last call, so it lets a second pass at once: the farewell must cross the simulated link.
func (c *client) leave(struct{}) bool {
	c.rooms.Leave()
	return c.App.Update(time.Second) == nil
}

func (c *client) configure(s settings) bool {
	oneWay := func(ms float64) time.Duration { return time.Duration(ms * float64(time.Millisecond) / 2) }
	for _, link := range c.links {
		link.SetLink(sim.Link{Latency: oneWay(s.Latency), Jitter: oneWay(s.Jitter), Loss: s.Loss / 100})
	}
	changed := s.Switches != c.settings.Switches
	c.settings = s
	return !changed || c.Switches.Send(s.Switches) == nil
}

// cut breaks the connection as a network failure would. The plugin resumes by itself.
func (c *client) cut(struct{}) bool {
	for _, link := range c.links {
		link.Cut()
	}
	return true
}
