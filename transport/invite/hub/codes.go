//go:build !js

package hub

import (
	"crypto/sha256"
	"errors"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/aethernet-go/aether/internal/ratelimit"
	"github.com/aethernet-go/aether/transport/internal/conduit"
	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
)

const (
	// grace is how long a code outlives its host's line, for that host or an heir.
	grace = time.Minute
	// codesPerHost bounds the codes of one line. Past it the line loses the oldest but its first.
	codesPerHost = 4
	// claimsPerMinute bounds the new codes of one address, since a claim also shows whether a code is in use.
	claimsPerMinute = 10
)

// codes says who holds each code. It does no I/O and reads no clock.
type codes struct {
	lifetime        time.Duration
	limit           int
	guesses, claims *ratelimit.Limiter[netip.Addr]

	mu      sync.Mutex
	entries map[string]*entry
	held    map[*host][]*entry
}

type entry struct {
	code           string
	secret         [sha256.Size]byte
	holder         string
	made, vacantAt time.Time
	void           bool
	listing
}

// listing is what a guest may know of a code. The epoch of an unknown one is zero, and host is nil while the holder is away.
type listing struct {
	epoch uint64
	host  *host
}

func newCodes(cfg Config) *codes {
	return &codes{
		lifetime: cfg.CodeLifetime, limit: 2 * codesPerHost * cfg.MaxHosts, entries: map[string]*entry{}, held: map[*host][]*entry{},
		guesses: ratelimit.New[netip.Addr](float64(cfg.Guesses)/60, time.Minute), claims: ratelimit.New[netip.Addr](claimsPerMinute/60.0, time.Minute),
	}
}

// claim grants each epoch of a code to one host, and never one below the newest.
func (c *codes) claim(now time.Time, h *host, claim protocol.Claim, from netip.Addr) protocol.Verdict {
	c.mu.Lock()
	defer c.mu.Unlock()
	v, secret := protocol.Verdict{Code: protocol.CodeOf(claim.Secret), Epoch: claim.Epoch}, sha256.Sum256([]byte(claim.Secret))
	e := c.entries[v.Code]
	stranger := e == nil || e.secret != secret
	switch {
	case stranger && (len(c.entries) >= c.limit || !from.IsLoopback() && !c.claims.Allow(from, 1, now)):
		v.Outcome = protocol.Busy
	case e != nil && (stranger || e.void):
		v.Outcome = protocol.Void
	case e != nil && (claim.Epoch < e.epoch || claim.Epoch == e.epoch && e.holder != h.id):
		if v.Outcome = protocol.Superseded; e.host == nil {
			v.Outcome = protocol.Vacant
		}
	default:
		if e == nil {
			e = &entry{code: v.Code, secret: secret, made: now}
			c.entries[v.Code] = e
		}
		c.grant(now, e, h, claim.Epoch)
		v.Outcome = protocol.Granted
	}
	return v
}

func (c *codes) grant(now time.Time, e *entry, h *host, epoch uint64) {
	if e.host != nil && e.holder != h.id {
		e.host.tell(protocol.Note{Verdict: &protocol.Verdict{Code: e.code, Epoch: e.epoch, Outcome: protocol.Superseded}})
	}
	c.vacate(now, e)
	if held := c.held[h]; len(held) >= codesPerHost {
		c.vacate(now, held[1])
	}
	e.holder, e.listing = h.id, listing{epoch, h}
	c.held[h] = append(c.held[h], e)
}

func (c *codes) vacate(now time.Time, e *entry) {
	if e.host != nil {
		c.held[e.host] = slices.DeleteFunc(c.held[e.host], func(other *entry) bool { return other == e })
		e.host, e.vacantAt = nil, now
	}
}

// leave says that a line has ended.
func (c *codes) leave(now time.Time, h *host) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.held[h] {
		e.host, e.vacantAt = nil, now
	}
	delete(c.held, h)
}

// guess is find for a caller. One who has guessed too often learns nothing, even of a code that is right.
func (c *codes) guess(now time.Time, code string, from netip.Addr) (listing, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.guesses.Spent(from, now) {
		return listing{}, conduit.Full(errors.New("too many wrong codes have come from here; wait a minute"))
	}
	found := c.listed(code)
	if found.epoch == 0 {
		c.guesses.Allow(from, 1, now)
	}
	return found, nil
}

func (c *codes) find(code string) listing {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.listed(code)
}

func (c *codes) listed(code string) listing {
	if e := c.entries[code]; e != nil && !e.void {
		return e.listing
	}
	return listing{}
}

func (c *codes) sweep(now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for code, e := range c.entries {
		e.void = now.Sub(e.made) >= c.lifetime
		switch {
		case e.host == nil && now.Sub(e.vacantAt) >= grace:
			delete(c.entries, code)
		case e.host != nil && e.void:
			e.host.tell(protocol.Note{Verdict: &protocol.Verdict{Code: code, Epoch: e.epoch, Outcome: protocol.Void}})
			c.vacate(now, e)
		}
	}
}
