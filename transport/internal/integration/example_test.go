//go:build !js

package integration

import (
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/quic"
	"github.com/aethernet-go/aether/transport/udp"
	"github.com/aethernet-go/aether/transport/webrtc"
	"github.com/aethernet-go/aether/transport/websocket"
	"github.com/aethernet-go/aether/transport/webtransport"
)

// One server listens on every transport, and one address serves every client.
// A game passes the transports to its plugin, which runs these loops for it.
func Example() {
	// Free ports here. A real server might use :4433, :4434 and :4435.
	const serverAddr, webrtcAddr, udpAddr = "127.0.0.1:0", "127.0.0.1:0", "127.0.0.1:0"

	native := quic.New(quic.Config{})
	transports := []transport.Transport{
		native,
		webtransport.New(webtransport.Config{QUIC: native}),
		websocket.New(websocket.Config{}),
		webrtc.New(webrtc.Config{Addr: webrtcAddr, UDPAddr: webrtcAddr}),
		udp.New(udp.Config{Addr: udpAddr}),
	}
	var addrs []string
	for _, t := range transports {
		listener, err := t.Listen(transport.ListenConfig{Addr: serverAddr})
		if err != nil {
			log.Fatal(err)
		}
		defer func() { _ = listener.Close() }()
		addrs = append(addrs, listener.Addr())
	}
	invite := strings.Join(addrs, ",")

	// Each client takes the first entry that it has a transport for.
	for _, t := range transports {
		client, err := transport.Dial([]transport.Transport{t}, transport.DialConfig{Addr: invite, Client: 7})
		if err != nil {
			log.Fatal(err)
		}
		start, state := time.Now(), transport.Connecting
		for state == transport.Connecting || state == transport.Handshaking {
			time.Sleep(time.Millisecond) // a game's frame
			state = client.Poll(time.Since(start))
		}
		fmt.Println(state, "over", client.Info().Transport)
	}
	// Output:
	// Connected over quic
	// Connected over webtransport
	// Connected over websocket
	// Connected over webrtc
	// Connected over udp
}
