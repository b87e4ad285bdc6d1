//go:build !js

package webrtc

import (
	"errors"
	"net/http"
	"sync/atomic"

	"github.com/aethernet-go/aether/internal/origin"
)

// Handler takes clients' offers within the game's own HTTP server. Its zero
// value is ready: serve it at any path, and set it as [Config.Handler].
type Handler struct {
	current atomic.Pointer[endpoint]
}

// ServeHTTP answers a client's offer.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if e := h.current.Load(); e != nil {
		e.ServeHTTP(w, r)
		return
	}
	w.Header().Set("Access-Control-Allow-Origin", "*")
	http.Error(w, "no game is listening here now", http.StatusServiceUnavailable)
}

func (t *Transport) serveHandler(l *listener) error {
	signalling, err := parseURL("HandlerURL", t.cfg.HandlerURL)
	if err != nil {
		return err
	}
	if err := origin.Validate(t.cfg.Origins); err != nil {
		return err
	}
	l.invite, l.stopSignalling = l.inviteAt(signalling), func() { t.cfg.Handler.current.Store(nil) }
	if !t.cfg.Handler.current.CompareAndSwap(nil, &endpoint{l, t.cfg.Origins}) {
		return errors.New("aether: this webrtc.Handler already has a listener; close that one, or use a Handler for each")
	}
	return nil
}

// endpoint answers offers for one listener.
type endpoint struct {
	listener *listener
	origins  []string
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !admitPage(w, r, e.origins) {
		return
	}
	theirs, ok := readOffer(w, r)
	if !ok {
		return
	}
	replies := make(chan outcome, 1)
	e.listener.takeOffer(r.RemoteAddr, theirs, func(ours description, err error) { replies <- outcome{ours, err} })
	reply := <-replies
	respond(w, reply.answer, reply.err)
}
