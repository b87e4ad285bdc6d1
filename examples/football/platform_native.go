//go:build !js

package main

import (
	"fmt"
	"strings"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/quic"
	"github.com/aethernet-go/aether/transport/websocket"
	"github.com/aethernet-go/aether/transport/webtransport"
	"github.com/aethernet-go/aether/voice"
	"github.com/aethernet-go/aether/voice/device"
)

func transports(hosting bool) []transport.Transport {
	native := quic.New(quic.Config{})
	if !hosting {
		return []transport.Transport{native}
	}
	return []transport.Transport{native, webtransport.New(webtransport.Config{QUIC: native}), websocket.New(websocket.Config{})}
}

// startAudio gives silence and a notice in a build without cgo.
func startAudio(chat *voice.Chat) audio { return device.Start(chat, device.Config{}) }

func (s *session) announce() {
	if err := s.match.Announce(s.options.name); err != nil {
		s.notice = err.Error()
	}
}

// tellInvites says how others join without a code.
func (s *session) tellInvites() {
	invites := s.match.Invites()
	fmt.Printf("Join with: go run ./examples/football -join '%s'\n", invites[0])
	s.forPages.Store(new(strings.Join(invites[1:], ",")))
}

func (s *session) serveBrowsers() error {
	if s.options.web == "" {
		return nil
	}
	fmt.Println("Building the game for browsers…")
	url, err := servePage(s.options.web, func() []string { return []string{"football", "-hub", s.options.hub, "-join", *s.forPages.Load()} })
	if err == nil {
		fmt.Println("Or play at", url)
	}
	return err
}
