package invite

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"

	"github.com/aethernet-go/aether/internal/title"
	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
)

var (
	errBusy = errors.New("the hub takes no more codes from here now; try again in a minute")
	errVoid = errors.New("aether: the invite code has expired; host under a new one")
)

// holding is a claim, and what the hub has made of it.
type holding struct {
	protocol.Claim
	outcome protocol.Outcome // empty until the first verdict
}

func freshHolding() *holding {
	return &holding{Claim: protocol.Claim{Secret: rand.Text(), Epoch: 1}}
}

// titles are a listener's claims on codes. It is safe on any goroutine.
type titles struct {
	mu sync.Mutex
	// heir says that the listener began as a guest's, and hidden that it still is. promised is the code that it is then to inherit.
	heir, hidden bool
	promised     string
	// own is the listener's first code. inherited, if there is one, is the code that it shows.
	own, inherited *holding
	// wanted is the claim of an Inherit that waits on settled.
	wanted  *holding
	settled chan error
	send    func(protocol.Claim) // nil while there is no line
	err     error
	closed  bool
}

func newTitles() *titles { return &titles{own: freshHolding()} }

func (t *titles) shown() *holding {
	if t.inherited != nil {
		return t.inherited
	}
	return t.own
}

func (t *titles) title() protocol.Claim {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.shown().Claim
}

func (t *titles) hide() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.heir, t.hidden = true, true
}

func (t *titles) show(secret string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.hidden = false; secret != "" {
		t.promised = protocol.CodeOf(secret)
	}
}

func (t *titles) code() string {
	if t.inherited == nil && t.promised != "" {
		return t.promised
	}
	return protocol.CodeOf(t.shown().Secret)
}

func (t *titles) addr() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.hidden {
		return Address(protocol.CodeOf(t.own.Secret)) + heirPath
	}
	return Address(t.code())
}

// role is what a listener is to its player.
type role uint8

const (
	hosting role = iota
	guesting
	retired
)

func (t *titles) status() (Status, role) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch h := t.shown(); {
	case h.outcome == protocol.Superseded:
		return Status{Err: title.ErrSuperseded}, retired
	case t.hidden || t.closed && t.heir:
		return Status{Err: errNoListener}, guesting
	case t.closed:
		return Status{Err: errNoListener}, retired
	case h.outcome == protocol.Granted || t.inherited == nil && t.promised != "":
		return Status{Code: t.code(), Err: t.err}, hosting
	}
	return Status{Err: t.err}, hosting
}

// connect makes each claim that still stands on a new line.
func (t *titles) connect(send func(protocol.Claim)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.send = send
	for _, h := range []*holding{t.wanted, t.inherited, t.own} {
		if h != nil && h.outcome != protocol.Superseded {
			t.claim(h)
		}
	}
}

// claim never waits, since the game's goroutine takes the same lock.
func (t *titles) claim(h *holding) {
	if t.send != nil {
		go t.send(h.Claim)
	}
}

// cutOff notes that the line has ended, and reports whether that is news.
func (t *titles) cutOff(err error) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	news := t.err == nil
	t.send, t.err = nil, err
	return news
}

func (t *titles) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.send, t.closed = nil, true
	t.settle(errNoListener)
}

func (t *titles) settle(err error) {
	if t.wanted != nil {
		t.wanted = nil
		t.settled <- err
	}
}

// judge takes a verdict. An error means that the claims must be made again later.
func (t *titles) judge(v protocol.Verdict) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	concerns := func(h *holding) bool { return h != nil && h.Epoch == v.Epoch && protocol.CodeOf(h.Secret) == v.Code }
	if concerns(t.wanted) {
		if v.Outcome == protocol.Granted {
			t.inherited = t.wanted
		}
		t.settle(refusalOf(v.Outcome))
	}
	h := t.own
	if concerns(t.inherited) {
		h = t.inherited
	}
	switch {
	case !concerns(h):
	case v.Outcome == protocol.Granted:
		h.outcome, t.err = protocol.Granted, nil
	case v.Outcome == protocol.Superseded || v.Outcome == protocol.Vacant:
		h.outcome, t.err = protocol.Superseded, nil
	case v.Outcome == protocol.Void:
		*h = *freshHolding()
		t.claim(h)
	default:
		return errBusy
	}
	return nil
}

func refusalOf(outcome protocol.Outcome) error {
	switch outcome {
	case protocol.Granted:
		return nil
	case protocol.Superseded:
		return title.ErrSuperseded
	case protocol.Vacant:
		return title.ErrVacant
	case protocol.Void:
		return errVoid
	}
	return fmt.Errorf("aether: %w", errBusy)
}

func (t *titles) inherit(ctx context.Context, claim protocol.Claim) error {
	wanted, settled := &holding{Claim: claim}, make(chan error, 1)
	t.mu.Lock()
	t.settle(errors.New("aether: a later call of Inherit took this one's place"))
	t.wanted, t.settled = wanted, settled
	t.claim(wanted)
	if t.closed {
		t.settle(errNoListener)
	}
	t.mu.Unlock()
	defer context.AfterFunc(ctx, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.wanted == wanted {
			t.settle(errors.Join(fmt.Errorf("aether: the hub has not answered: %w", ctx.Err()), t.err))
		}
	})()
	return <-settled
}
