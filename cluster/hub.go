//go:build !js

package cluster

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/netip"
	"path"
	"sync/atomic"
	"time"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster/internal/protocol"
	"github.com/aethernet-go/aether/cluster/internal/task"
	"github.com/aethernet-go/aether/internal/gate"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/internal/origin"
	"github.com/aethernet-go/aether/internal/ratelimit"
	"github.com/aethernet-go/aether/lobby"
	"github.com/aethernet-go/aether/transport"
)

const (
	// maxCalls bounds the calls that a hub works on at once, and callTimeout each of them.
	maxCalls    = 1024
	callTimeout = 8 * time.Second
	// burst is how long a caller may save up its rate. A party must fit in that.
	burst = 10 * time.Second
)

// hub answers lobbies. It holds nothing but the rates, so any number may serve one cluster.
type hub struct {
	config  *Config
	driver  *driver
	peer    *protocol.Peer
	metrics *metrics

	calls     atomic.Int64
	addresses *ratelimit.Limiter[netip.Addr]
	players   *ratelimit.Limiter[claimant]
}

// claimant has an address only where IDs are mere claims, so that nobody can spend another's rate.
type claimant struct {
	client  aether.ClientID
	address netip.Addr
}

func newHub(config *Config, d *driver, peer *protocol.Peer, m *metrics) *hub {
	h := &hub{config: config, driver: d, peer: peer, metrics: m}
	h.addresses, h.players = ratelimit.New[netip.Addr](10*config.HubRate, burst), ratelimit.New[claimant](config.HubRate, burst)
	return h
}

func (h *hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header, action := w.Header(), path.Base(r.URL.Path)
	known := action == "join" || action == "rooms"
	if !known && h.config.HubRoutes != nil {
		h.config.HubRoutes.ServeHTTP(w, r)
		return
	}
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	// Any page may read an answer, since one that is not allowed is told only that. No call rests on a cookie.
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Access-Control-Allow-Headers", "Content-Type")
	switch {
	case !known:
		http.Error(w, "This is an Aether hub. Give its URL to a lobby.", http.StatusNotFound)
		return
	case r.Method == http.MethodOptions:
		return
	case r.Method != http.MethodPost:
		header.Set("Allow", "POST")
		http.Error(w, "The hub takes POST.", http.StatusMethodNotAllowed)
		return
	}
	a, status, outcome := h.answer(r, action), http.StatusOK, "ok"
	if a.Error != nil {
		status, outcome = statusOf(a.Error), string(a.Error.Code)
	}
	h.metrics.hubCalls.WithLabelValues(outcome).Inc()
	header.Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(a) // it fails only if the caller has gone
}

const tooFast = "too many calls have come from here; wait a few seconds"

func statusOf(failure *hubapi.Error) int {
	switch failure.Code {
	case hubapi.Invalid:
		return http.StatusBadRequest
	case hubapi.Refused:
		return http.StatusForbidden
	case hubapi.NotFound:
		return http.StatusNotFound
	case hubapi.Full, hubapi.Version:
		return http.StatusConflict
	}
	if failure.Text == tooFast {
		return http.StatusTooManyRequests
	}
	return http.StatusServiceUnavailable
}

func (h *hub) answer(r *http.Request, action string) hubapi.Answer {
	call, failure := h.read(r)
	if failure != nil {
		return hubapi.Answer{Error: failure}
	}
	defer h.calls.Add(-1)
	if h.calls.Add(1) > maxCalls {
		return hubapi.Answer{Error: hubapi.Unavailable.Errorf("the hub is busy; try again shortly")}
	}
	ctx, cancel := context.WithTimeout(r.Context(), callTimeout)
	defer cancel()
	if failure := h.admit(ctx, &call, r.RemoteAddr); failure != nil {
		return hubapi.Answer{Error: failure}
	}
	q := h.query(&call)
	a, err := await(ctx, h.driver, func(t *task.Task) hubapi.Answer {
		if action == "rooms" {
			return h.peer.List(q)
		}
		return h.peer.Find(t, q)
	})
	if err != nil {
		a.Error = hubapi.Unavailable.Errorf("the hub is stopping, or the cluster is slow; try again shortly")
	}
	return a
}

func (h *hub) read(r *http.Request) (call hubapi.Call, _ *hubapi.Error) {
	if !origin.Allowed(r, h.config.Origins) {
		return call, hubapi.Refused.Errorf("this page's origin is not allowed; add it to the hub's Origins")
	}
	if !h.charge(r.RemoteAddr, 1) {
		return call, hubapi.Unavailable.Errorf(tooFast)
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, hubapi.MaxCall+1))
	switch {
	case err != nil || len(body) > hubapi.MaxCall || json.Unmarshal(body, &call) != nil:
		return call, hubapi.Invalid.Errorf("a call to the hub is a JSON object of at most %d bytes; use package lobby", hubapi.MaxCall)
	case call.Client == 0:
		return call, hubapi.Invalid.Errorf("client ID zero is the server's; choose another")
	case len(call.Token) > transport.MaxToken || len(call.Version) > hubapi.MaxText:
		return call, hubapi.Invalid.Errorf("a token has at most %d bytes, and a version %d; shorten it", transport.MaxToken, hubapi.MaxText)
	}
	return call, call.Check()
}

// charge spends an address's rate. Loopback is exempt, as it is from MaxPerAddress.
func (h *hub) charge(remote string, cost int) bool {
	address, _ := gate.Subscriber(remote)
	return address.IsLoopback() || h.addresses.Allow(address, cost, time.Now())
}

// admit checks the token, and charges for each seat that is asked for.
func (h *hub) admit(ctx context.Context, call *hubapi.Call, remote string) *hubapi.Error {
	who := claimant{client: call.Client}
	if h.config.Authenticate == nil {
		who.address, _ = gate.Subscriber(remote)
	} else if err := h.guard("Authenticate", func() error {
		return h.config.Authenticate(ctx, transport.Credentials{Client: call.Client, Token: call.Token, RemoteAddr: remote})
	}); err != nil {
		return hubapi.Refused.Errorf("%v", err)
	}
	if !h.players.Allow(who, 1+len(call.Party), time.Now()) || !h.charge(remote, len(call.Party)) {
		return hubapi.Unavailable.Errorf(tooFast)
	}
	return nil
}

// guard returns the error of one of the game's functions, and keeps a panic from the player.
func (h *hub) guard(name string, f func() error) (err error) {
	if panicked := contain(func() error { err = f(); return nil }); panicked != nil {
		h.config.Logger.Error("aether: cluster.Config."+name+" failed", "error", panicked)
		return errors.New("the hub failed to check the request")
	}
	return err
}

func (h *hub) query(call *hubapi.Call) protocol.Query {
	q := protocol.Query{Request: call.Request, Player: call.Client, Version: call.Version, From: call.From}
	if call.Key != "" {
		sum := sha256.Sum256([]byte(call.Key))
		q.Proof = base64.RawStdEncoding.EncodeToString(sum[:15])
	}
	if h.config.Authenticate != nil && !call.Auto {
		q.Proof = protocol.Vouched + q.Proof
	}
	if h.config.Choose == nil {
		return q
	}
	q.Choose = func(rooms iter.Seq[hubapi.Room]) (id string, err error) {
		err = h.guard("Choose", func() (err error) {
			id, err = h.config.Choose(call.Client, lobby.Request(plainRequest(lobby.Request(call.Request))), func(yield func(lobby.Room) bool) {
				rooms(func(room hubapi.Room) bool { return yield(publicRoom(room)) })
			})
			return err
		})
		return id, err
	}
	return q
}
