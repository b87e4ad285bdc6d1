//go:build !js

package main

import (
	"net"
	"net/http"
	"net/url"
	"strconv"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/inspect"
)

// addInspector gives the inspector a loopback port of its own. It shows hidden
// state and has no login, so it is not among the routes, which -lan opens to others.
func (s *server) addInspector(port int) error {
	if err := checkPort("-inspector-port", port); err != nil {
		return err
	}
	config := inspect.Config{Name: s.nameOf}
	if port != 0 {
		config.Addr = net.JoinHostPort(loopback, strconv.Itoa(port))
	}
	s.inspector = inspect.New(s.game.Net, config)
	// App.AddPlugin would keep the error until Start, where it could be of either port.
	return explainPort("-inspector-port", port, s.inspector.Build(s.game.App))
}

func (s *server) nameOf(e ecs.Entity) string {
	if pilot := s.game.Pilots.Get(e); pilot != nil {
		return pilot.Name()
	}
	return ""
}

// inspectorFor returns the inspector's URL if a request's browser can reach it.
// This only spares the others a dead link: the loopback port is what keeps them out.
func (s *server) inspectorFor(r *http.Request) string {
	host := func(address string) string { return (&url.URL{Host: address}).Hostname() }
	local, ok := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	if !ok {
		return ""
	}
	here := host(local.String())
	// Under another name, the request may have come through a proxy on this machine.
	if name := host(r.Host); host(r.RemoteAddr) != here || name != here && name != "localhost" {
		return ""
	}
	return s.inspector.URL()
}
