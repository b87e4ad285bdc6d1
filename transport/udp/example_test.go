//go:build !js

package udp_test

import (
	"fmt"
	"strings"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/udp"
)

// A home host forwards a port on the router, and sends friends the listener's address.
func ExampleNew() {
	over := udp.New(udp.Config{Addr: "127.0.0.1:0", PublicHost: "home.example.com:4435"})
	listener, err := over.Listen(transport.ListenConfig{})
	if err != nil {
		panic(err)
	}
	defer func() { _ = listener.Close() }()
	where, fingerprint, _ := strings.Cut(listener.Addr(), "#sha256=")
	fmt.Println(where, len(fingerprint))
	// Output: udp://home.example.com:4435 64
}
