//go:build !js

package webrtc_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/webrtc"
)

// The game's own HTTP server does the signalling.
func ExampleHandler() {
	var signalling webrtc.Handler
	mux := http.NewServeMux()
	mux.Handle("/signal", &signalling)
	over := webrtc.New(webrtc.Config{Handler: &signalling, HandlerURL: "https://game.example.com/signal"})

	listener, err := over.Listen(transport.ListenConfig{Addr: "127.0.0.1:0"})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	fmt.Println(listener.Addr())
	// Output: webrtc://game.example.com:443/signal
}

// A host that can open no port, such as a browser page, listens through a broker.
func ExampleBroker() {
	broker, err := webrtc.NewBroker(webrtc.BrokerConfig{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = broker.Close() }()
	web := httptest.NewServer(broker)
	defer web.Close()

	host, err := webrtc.New(webrtc.Config{BrokerURL: web.URL}).Listen(transport.ListenConfig{Addr: "127.0.0.1:0"})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = host.Close() }()

	guest, err := webrtc.New(webrtc.Config{}).Dial(transport.DialConfig{Addr: host.Addr(), Client: 7})
	if err != nil {
		log.Fatal(err)
	}
	// A game passes the transport to its plugin, which runs this loop for it.
	for start := time.Now(); guest.Poll(time.Since(start)) != transport.Disconnected; time.Sleep(time.Millisecond) {
		if player := host.Accept(time.Since(start)); player != nil {
			player.Close(transport.Reason{Cause: transport.CauseKicked, Text: fmt.Sprint("goodbye, player ", player.Info().Client)})
		}
	}
	fmt.Println(guest.Reason())
	// Output: kicked: goodbye, player 7
}
