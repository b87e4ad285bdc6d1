//go:build js

package main

import (
	"net"
	"net/url"
	"syscall/js"

	"github.com/aethernet-go/aether/transport"
)

// site is the server that the page came from. The hub names it by an address that it guessed,
// while the page may know it by another, as behind a proxy or on a second network.
type site struct{ address string }

// translate returns a node's address as the page can reach it.
func (s *site) translate(address string) string {
	node, err := url.Parse(address)
	host, port, _ := net.SplitHostPort(s.address)
	if err != nil || node.Hostname() != host {
		return address
	}
	page := js.Global().Get("location")
	if node.Port() == port {
		node.Host = page.Get("host").String()
	} else {
		node.Host = page.Get("hostname").String() + ":" + node.Port()
	}
	if node.Scheme == "ws" && page.Get("protocol").String() == "https:" {
		node.Scheme = "wss"
	}
	return node.String()
}

// viaSite is a transport that dials translated addresses.
type viaSite struct {
	transport.Transport
	site *site
}

func (t viaSite) Dial(config transport.DialConfig) (transport.Conn, error) {
	config.Addr = t.site.translate(config.Addr)
	return t.Transport.Dial(config)
}
