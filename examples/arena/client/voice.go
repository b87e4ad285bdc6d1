//go:build js

package main

import "github.com/aethernet-go/aether/voice/webaudio"

// startVoice plays the others' voices, and sends the microphone while V is held.
func (c *client) startVoice() {
	c.audio = webaudio.Start(c.Voice, webaudio.Config{TalkKey: "KeyV"})
	c.App.OnClose(c.audio.Close)
}

// voiceTrouble says why the player cannot speak or hear, if that is so.
func (c *client) voiceTrouble() string {
	if c.audio == nil {
		return ""
	}
	return textOf(c.audio.Err())
}
