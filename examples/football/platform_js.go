package main

import (
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/websocket"
	"github.com/aethernet-go/aether/transport/webtransport"
	"github.com/aethernet-go/aether/voice"
	"github.com/aethernet-go/aether/voice/webaudio"
)

// transports has none for a page that hosts, which without a hub plays with its bots alone.
func transports(hosting bool) []transport.Transport {
	if hosting {
		return nil
	}
	return []transport.Transport{webtransport.New(webtransport.Config{}), websocket.New(websocket.Config{})}
}

func startAudio(chat *voice.Chat) audio { return webaudio.Start(chat, webaudio.Config{}) }

// A page has no network to announce on, no terminal and no port.
func (*session) announce()            {}
func (*session) tellInvites()         {}
func (*session) serveBrowsers() error { return nil }
