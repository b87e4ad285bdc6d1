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

var errNoListener = errors.New("aether: this invite transport is not listening; start a host with it first")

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

// Status is how a host stands with its hub.
type Status struct {
	// Code is what to tell friends. It is empty until the hub has granted it, once another host has taken it over,
	// and on a guest until that has taken over itself.
	Code string
	// Err says why nobody can join now. Players who have joined are not affected. The host keeps trying, unless another has taken the code over.
	Err error
}

// Status returns that of the transport's newest listener.
func (t *Transport) Status() Status {
	if l := t.listener.Load(); l != nil {
		return l.titles.status()
	}
	return Status{Err: errNoListener}
}
