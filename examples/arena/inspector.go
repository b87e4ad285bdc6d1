//go:build !js

package main

import (
	"net"
	"net/http"
	"net/url"
	"strconv"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/inspect"
)

// addInspector gives the main room's inspector a loopback port of its own. It shows hidden
// state and has no login, so it is not among the routes, which -lan opens to others.
func addInspector(g *game.Game, port int) (*inspect.Inspector, error) {
	config := inspect.Config{Name: func(e ecs.Entity) string {
		if pilot := g.Pilots.Get(e); pilot != nil {
			return pilot.Name()
		}
		return ""
	}}
	if port != 0 {
		config.Addr = net.JoinHostPort(loopback, strconv.Itoa(port))
	}
	inspector := inspect.New(g.Net, config)
	// App.AddPlugin would keep the error until the room starts, and then only log it.
	return inspector, explainPort("-inspector-port", port, inspector.Build(g.App))
}

// isLocal reports whether a request's browser can reach this machine's loopback ports.
// This only spares the others a dead link: the loopback port is what keeps them out.
func isLocal(r *http.Request) bool {
	host := func(address string) string { return (&url.URL{Host: address}).Hostname() }
	local, ok := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	if !ok {
		return false
	}
	here := host(local.String())
	// Under another name, the request may have come through a proxy on this machine.
	name := host(r.Host)
	return host(r.RemoteAddr) == here && (name == here || name == "localhost")
}
