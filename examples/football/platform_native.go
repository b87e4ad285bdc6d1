//go:build !js

package main

import (
	"fmt"
	"strings"

	"github.com/aethernet-go/aether/examples/football/match"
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

// invite tells the host how others join.
func invite(m *match.Match, web string) error {
	invites := m.Invites()
	fmt.Printf("Join with: go run ./examples/football -join '%s'\n", invites[0])
	if web == "" {
		return nil
	}
	fmt.Println("Building the game for browsers…")
	url, err := servePage(web, strings.Join(invites[1:], ","))
	if err == nil {
		fmt.Println("Or play at", url)
	}
	return err
}
