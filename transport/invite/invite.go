package invite

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"sync/atomic"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
)

const scheme = "invite"

// ErrSuperseded says that the hub has granted the code to another host, for the same epoch or a later one.
var ErrSuperseded = transport.ErrSuperseded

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
	// Code is what to tell friends. It is empty until the hub has granted it, and once another host has taken it over.
	Code string
	// Epoch counts the hosts that the code has had, as far as this one knows.
	Epoch uint64
	// Err says why nobody can join now. Players who have joined are not affected. The host keeps trying, unless it is ErrSuperseded.
	Err error
}

// Status returns that of the transport's newest listener.
func (t *Transport) Status() Status {
	if l := t.listener.Load(); l != nil {
		return l.titles.status()
	}
	return Status{Err: errNoListener}
}

// Superseded reports whether Status has ErrSuperseded. A host that migrates asks it on each frame.
func (t *Transport) Superseded() bool { return errors.Is(t.Status().Err, ErrSuperseded) }

// Title is the right to a code. Whoever has it can take the code over, so give it only to an heir.
type Title = transport.Title

// Title returns the title to the host's code, or zero if the transport has never listened.
func (t *Transport) Title() Title {
	if l := t.listener.Load(); l != nil {
		return Title(l.titles.title())
	}
	return Title{}
}

// Inherit takes over another host's code, for the epoch after the title's. The hub grants each epoch once, and all other heirs get
// ErrSuperseded. The transport must be listening, and its own code stays good beside the new one. It waits for the hub, so call it off the
// game's goroutine. If ctx ends first the hub may have granted the epoch, and a second call says whether.
func (t *Transport) Inherit(ctx context.Context, title Title) error {
	l := t.listener.Load()
	if l == nil {
		return errNoListener
	}
	claim := protocol.Claim{Secret: title.Secret, Epoch: title.Epoch + 1}
	if title.Epoch == 0 || !claim.Valid() {
		return errors.New("aether: that is not a title; pass what the host's Transport.Title returned")
	}
	return l.titles.inherit(ctx, claim)
}

// Epoch asks the hub for the newest epoch of a code. It waits for the hub, so call it off the game's goroutine.
func (t *Transport) Epoch(ctx context.Context, code string) (uint64, error) {
	code, err := parseAddress(code)
	if err != nil {
		return 0, err
	}
	hub, err := t.hub("")
	if err != nil {
		return 0, err
	}
	_, pairing, err := hub.call(ctx, protocol.Call{Code: code, Peek: true})
	return pairing.Epoch, err
}
