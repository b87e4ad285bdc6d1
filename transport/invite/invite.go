package invite

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"sync/atomic"

	"github.com/aethernet-go/aether/internal/title"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
)

const scheme = title.Scheme

// heirPath ends the address of an heir, whose code is not the match's.
const heirPath = "/heir"

var errNoListener = errors.New("aether: this invite transport is not listening, and has dialled no code; host or join with it first")

// Config holds the settings of a Transport.
type Config struct {
	// Hub is the hub's URL, such as https://hub.example.com:4400, or else AETHER_HUB_URL. There is no default.
	Hub string
	// Client and Token are a host's claim, for a hub that checks who may host. A guest needs only the code.
	Client netid.ClientID
	Token  []byte
	// Addr is the host and port that a host binds for QUIC: by default a free port on the server's host. A page ignores it.
	Addr string
	// InsecureSkipVerify allows a hub that nothing vouches for. Whoever is on the path can then pose as the host.
	InsecureSkipVerify bool
}

// Transport hosts under a code, and dials one. It is safe on any goroutine.
type Transport struct {
	cfg      Config
	listener atomic.Pointer[listener] // the newest
	joined   atomic.Pointer[joined]
	visits   visits
}

var _ transport.Transport = (*Transport)(nil)

// New returns a transport that uses a hub.
func New(cfg Config) *Transport {
	cfg.Hub = cmp.Or(cfg.Hub, os.Getenv("AETHER_HUB_URL"))
	return &Transport{cfg: cfg}
}

// Schemes returns "invite".
func (*Transport) Schemes() []string { return []string{scheme} }

// Address returns what a guest dials for a code, as a player typed it. Case, spaces and dashes do not matter.
func Address(code string) string {
	code, _ = protocol.ParseCode(code)
	return scheme + "://" + url.QueryEscape(code)
}

// Status is a match's code, and how its host stands with the hub.
type Status struct {
	// Code is what to tell friends. A host's is empty until the hub has granted it, and once another host has taken it over.
	// A guest's is the one that it joined with, until it dials another or hosts.
	Code string
	// Err says why nobody can join now. Players who have joined are not affected. The host keeps trying, unless another has taken the code over.
	// A guest cannot know, and has none.
	Err error
}

// Status returns that of the match which the transport hosts, or else has last joined or hosted.
func (t *Transport) Status() Status {
	l, status, role := t.listener.Load(), Status{Err: errNoListener}, guesting
	if l != nil {
		status, role = l.titles.status()
	}
	if j := t.joined.Load(); j != nil && (role == guesting || role == retired && j.after == l) {
		return Status{Code: j.code}
	}
	return status
}

// joined is a guest's code, which is empty until it has led to a host. after was the newest listener at the time.
type joined struct {
	code  string
	after *listener
}

// join notes a dial of a match's code, and returns what to call once that has connected.
func (t *Transport) join(code string) (connected func()) {
	attempt := &joined{after: t.listener.Load()}
	if last := t.joined.Load(); last != nil && last.code == code {
		attempt.code = code
	}
	t.joined.Store(attempt)
	return func() { t.joined.CompareAndSwap(attempt, &joined{code, attempt.after}) }
}
