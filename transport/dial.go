package transport

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxAddresses bounds the entries of one address list.
const maxAddresses = 16

// Dial connects through the transport that the scheme of cfg.Addr names. A bare
// host:port takes the first transport.
//
// The address may be a comma-separated list in order of preference. Entries
// whose scheme no transport has are skipped. The next entry is tried when one
// fails or has had no answer for 1.5 s, and the first to connect wins. An https
// entry falls back to wss on the same port, unless the list names a WebSocket.
// A refusal by the server ends the search. If all fail, the first one's cause stands.
func Dial(transports []Transport, cfg DialConfig) (Conn, error) {
	cfg, err := cfg.WithDefaults()
	if err != nil {
		return nil, err
	}
	routes, err := findRoutes(transports, cfg.Addr)
	if err != nil {
		return nil, err
	}
	if len(routes) == 1 {
		cfg.Addr = routes[0].addr
		return routes[0].transport.Dial(cfg)
	}
	return startFallback(routes, cfg)
}

// route is one address and the transport that takes it.
type route struct {
	transport Transport
	addr      string
}

func findRoutes(transports []Transport, list string) ([]route, error) {
	if len(transports) == 0 || slices.Contains(transports, nil) {
		return nil, errors.New("aether: a transport is missing; pass at least one, and none that is nil")
	}
	addrs := strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
	if len(addrs) > maxAddresses {
		return nil, fmt.Errorf("aether: the address lists %d entries and the limit is %d", len(addrs), maxAddresses)
	}
	var routes []route
	add := func(scheme, rest string) {
		for _, t := range transports {
			if slices.Contains(t.Schemes(), scheme) {
				routes = append(routes, route{t, scheme + "://" + rest})
				return
			}
		}
	}
	var implied string
	var namesWebSocket bool
	for _, addr := range addrs {
		addr = strings.TrimSpace(addr)
		scheme, rest, found := strings.Cut(addr, "://")
		scheme = strings.ToLower(scheme)
		if found {
			add(scheme, rest)
		} else if addr != "" {
			routes = append(routes, route{transports[0], addr})
		}
		if found && scheme == "https" && implied == "" {
			implied = rest
		}
		namesWebSocket = namesWebSocket || scheme == "ws" || scheme == "wss"
	}
	if implied != "" && !namesWebSocket {
		add("wss", implied)
	}
	if len(routes) == 0 {
		var schemes []string
		for _, t := range transports {
			schemes = append(schemes, t.Schemes()...)
		}
		return nil, fmt.Errorf("aether: no transport takes the address %q; the schemes available are %s; use one of them, or pass in the transport that it needs",
			list, strings.Join(schemes, ", "))
	}
	return routes, nil
}
