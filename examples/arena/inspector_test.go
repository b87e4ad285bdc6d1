//go:build !js

package main

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestInspectorStaysOnLoopbackAndIsOfferedOnlyToThisMachine(t *testing.T) {
	s := start(t, options{lan: true})
	assert.Regexp(t, `^http://127\.0\.0\.1:\d+/$`, s.node.Status().AdminURL)
	assert.Regexp(t, `^http://127\.0\.0\.1:\d+/$`, s.main.inspector.URL())

	// These requests are only values. None is sent.
	for _, c := range []struct {
		host, from, to string
		offered        bool
	}{
		{"127.0.0.1:8080", "127.0.0.1:5000", "127.0.0.1:8080", true},
		{"localhost:8080", "127.0.0.1:5000", "127.0.0.1:8080", true},
		{"192.0.2.1:8080", "192.0.2.1:5000", "192.0.2.1:8080", true},
		{"192.0.2.1:8080", "192.0.2.2:5000", "192.0.2.1:8080", false},
		{"localhost:8080", "192.0.2.2:5000", "192.0.2.1:8080", false},
		{"proxy.test", "127.0.0.1:5000", "127.0.0.1:8080", false},
	} {
		ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, net.TCPAddrFromAddrPort(netip.MustParseAddrPort(c.to)))
		r := httptest.NewRequestWithContext(ctx, http.MethodGet, "/session", nil)
		r.Host, r.RemoteAddr = c.host, c.from
		assert.Equal(t, c.offered, s.session(r).Inspector != "", "%+v", c)
		assert.Equal(t, c.offered, s.session(r).Operator != "", "%+v", c)
	}
}
