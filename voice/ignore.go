package voice

import (
	"fmt"
	"slices"

	"github.com/aethernet-go/aether"
)

// maxIgnored bounds each of a player's lists, here and in their tags.
const maxIgnored = 256

// voicePreferences is a player's whole lists, sorted.
type voicePreferences struct {
	Muted   []aether.ClientID `net:"maxlen=256"`
	Blocked []aether.ClientID `net:"maxlen=256"`
}

func (p *voicePreferences) sorted() voicePreferences {
	return voicePreferences{slices.Sorted(slices.Values(p.Muted)), slices.Sorted(slices.Values(p.Blocked))}
}

func (p *voicePreferences) blocks(id aether.ClientID) bool {
	_, found := slices.BinarySearch(p.Blocked, id)
	return found
}

func (p *voicePreferences) ignores(id aether.ClientID) bool {
	_, found := slices.BinarySearch(p.Muted, id)
	return found || p.blocks(id)
}

// ignored is the local player's lists, which outlast a match.
type ignored struct {
	voicePreferences
	unsent bool
}

// Mute stops the local player from hearing another, and the server from sending that voice.
func (c *Chat) Mute(player aether.ClientID, muted bool) error {
	return c.ignore(&c.ignored.Muted, "muted", player, muted)
}

// Block is Mute in both directions: the other player does not hear the local one either.
func (c *Chat) Block(player aether.ClientID, blocked bool) error {
	return c.ignore(&c.ignored.Blocked, "blocked", player, blocked)
}

func (c *Chat) ignore(list *[]aether.ClientID, what string, player aether.ClientID, on bool) error {
	switch at, found := slices.BinarySearch(*list, player); {
	case !c.net.HasPlayer():
		return errNoPlayer
	case found == on:
		return nil
	case !on:
		*list = slices.Delete(*list, at, at+1)
	case len(*list) == maxIgnored:
		return fmt.Errorf("voice: %d players are %s, which is the limit; undo one first", maxIgnored, what)
	default:
		*list = slices.Insert(*list, at, player)
	}
	c.ignored.unsent = true
	return nil
}

// sendPreferences tries again on the next frame if the queue is full.
func (c *Chat) sendPreferences() {
	if c.ignored.unsent && c.net.State() == aether.Connected {
		c.ignored.unsent = c.preferences.Send(c.ignored.voicePreferences) != nil
	}
}
