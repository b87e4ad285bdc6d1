//go:build !js

package websocket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"

	ws "github.com/coder/websocket"

	"github.com/aethernet-go/aether/internal/origin"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/certs"
	"github.com/aethernet-go/aether/transport/internal/conduit"
	"github.com/aethernet-go/aether/transport/internal/httplink"
)

// mount holds the listener that ServeHTTP feeds.
type mount struct{ mounted atomic.Pointer[listener] }

type listener struct {
	*conduit.Listener
	origins []string
	addr    func() string
	release func() error
}

// Listen starts to accept clients, on a TCP port of its own unless the
// transport is mounted. A mounted transport has one listener at a time.
func (t *Transport) Listen(cfg transport.ListenConfig) (transport.Listener, error) {
	cfg.Addr = cmp.Or(t.cfg.Addr, cfg.Addr)
	core, err := conduit.NewListener(name, cfg)
	if err = errors.Join(err, origin.Validate(t.cfg.Origins)); err != nil {
		return nil, err
	}
	l := &listener{Listener: core, origins: t.cfg.Origins}
	if t.cfg.MountedAt == "" {
		err = l.bind(t.cfg)
	} else {
		err = t.attach(l)
	}
	if err != nil {
		return nil, err
	}
	return l, nil
}

// bind serves the listener on a TCP port of its own, at any path.
func (l *listener) bind(own Config) (err error) {
	var source *certs.Source
	if l.Config().CertPath != "" || own.SelfSigned {
		if source, err = certs.NewSource(l.Config(), certs.Lasting); err != nil {
			return err
		}
	}
	server, err := httplink.Listen(l.Config(), source, l)
	if err != nil {
		return err
	}
	l.addr, l.release = address.Bound("ws", server.Addr(), own.PublicHost).String, server.Close
	if source != nil {
		l.addr = func() string { return source.Invite("wss", server.Addr(), own.PublicHost).String() }
	}
	return nil
}

func (t *Transport) attach(l *listener) error {
	at, err := address.Parse(t.cfg.MountedAt, t.Schemes()...)
	if err != nil {
		return fmt.Errorf("%w (in MountedAt)", err)
	}
	l.addr = at.String
	l.release = func() error {
		t.mounted.CompareAndSwap(l, nil)
		return nil
	}
	if !t.mounted.CompareAndSwap(nil, l) {
		return errors.New("aether: this mounted WebSocket transport has a listener already; give each server its own transport and path")
	}
	return nil
}

// ServeHTTP takes a client for the listener of a transport that has MountedAt.
// Behind a proxy, set r.RemoteAddr to the client's address first, for MaxPerAddress.
func (t *Transport) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if l := t.mounted.Load(); l != nil {
		l.ServeHTTP(w, r)
	} else {
		refuse(w, http.StatusServiceUnavailable, transport.Reason{Cause: transport.CauseLost,
			Text: "no game listens here; start the server, with MountedAt set in its websocket.Config"})
	}
}

func (l *listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !origin.Allowed(r, l.origins) {
		l.Config().Logger.Debug(origin.Refusal, "origin", r.Header.Get("Origin"))
		refuse(w, http.StatusForbidden, transport.Reason{Cause: transport.CauseRejected, Text: origin.Refusal})
		return
	}
	upgraded := make(chan struct{})
	err := l.Serve(r.RemoteAddr, func(context.Context) (conduit.Link, error) {
		defer close(upgraded)
		// The library's own check of the origin is skipped, since ours is done.
		socket, err := ws.Accept(w, r, &ws.AcceptOptions{Subprotocols: []string{transport.ALPN}, InsecureSkipVerify: true})
		if err != nil {
			return conduit.Link{}, err
		}
		return newLink(socket), nil
	})
	if err != nil {
		refuse(w, http.StatusServiceUnavailable, conduit.Explain(err))
		return
	}
	<-upgraded
}

func refuse(w http.ResponseWriter, status int, reason transport.Reason) {
	w.Header().Set(causeHeader, strconv.Itoa(conduit.CloseCode(reason.Cause)))
	http.Error(w, reason.Text, status)
}

func (l *listener) Addr() string { return l.addr() }
func (l *listener) Close() error { return errors.Join(l.release(), l.Listener.Close()) }
