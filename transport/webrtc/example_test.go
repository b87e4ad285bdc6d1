//go:build !js

package webrtc_test

import (
	"fmt"
	"log"
	"time"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/webrtc"
)

// A game passes the transport to its plugin, which runs this loop for it.
func ExampleNew() {
	over := webrtc.New(webrtc.Config{})
	listener, err := over.Listen(transport.ListenConfig{Addr: "127.0.0.1:0"})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = listener.Close() }()

	client, err := over.Dial(transport.DialConfig{Addr: listener.Addr(), Client: 7})
	if err != nil {
		log.Fatal(err)
	}
	for start := time.Now(); client.Poll(time.Since(start)) != transport.Disconnected; time.Sleep(time.Millisecond) {
		if player := listener.Accept(time.Since(start)); player != nil {
			player.Close(transport.Reason{Cause: transport.CauseKicked, Text: fmt.Sprint("goodbye, player ", player.Info().Client)})
		}
	}
	fmt.Println(client.Reason())
	// Output: kicked: goodbye, player 7
}
