package transport

import (
	"errors"
	"slices"
	"strings"
	"time"
)

// fallbackDelay is how long an unanswered attempt runs alone.
const fallbackDelay = 1500 * time.Millisecond

// fallback races routes. The embedded Conn is the winner once there is one,
// and until then an attempt, which carries nothing yet.
type fallback struct {
	Conn
	cfg       DialConfig
	preferred Conn // the first attempt, whose cause stands if all fail
	untried   []route
	attempts  []Conn
	failures  []error
	next      time.Duration // when the next route starts
	polled    bool
	settled   bool
	failed    Reason
}

func startFallback(routes []route, cfg DialConfig) (Conn, error) {
	cfg.Token = slices.Clone(cfg.Token)
	f := &fallback{cfg: cfg, untried: routes}
	if !f.startNext() {
		return nil, errors.Join(f.failures...)
	}
	f.preferred = f.Conn
	return f, nil
}

func (f *fallback) startNext() bool {
	for len(f.untried) > 0 {
		r, cfg := f.untried[0], f.cfg
		f.untried, cfg.Addr = f.untried[1:], r.addr
		conn, err := r.transport.Dial(cfg)
		if err == nil {
			f.Conn, f.attempts = conn, append(f.attempts, conn)
			return true
		}
		cfg.Logger.Debug("skipping an address", "address", r.addr, "error", err)
		f.failures = append(f.failures, err)
	}
	return false
}

func (f *fallback) Poll(now time.Duration) State {
	if f.settled {
		// A loser may need time to deliver its goodbye.
		f.attempts = slices.DeleteFunc(f.attempts, func(c Conn) bool { return c.Poll(now) == Disconnected })
		return f.Conn.Poll(now)
	}
	if !f.polled {
		f.polled, f.next = true, now+fallbackDelay
	}
	progress := Connecting
	for i := 0; i < len(f.attempts); i++ {
		conn := f.attempts[i]
		switch state := conn.Poll(now); {
		case state == Connecting:
		case state == Handshaking:
			progress = Handshaking
		case state == Disconnected && concernsOneRoute(conn.Reason().Cause):
			f.next = now
			f.failures = append(f.failures, conn.Reason())
			f.attempts = slices.Delete(f.attempts, i, i+1)
			i--
		default: // Connected, or refused, which another route would not change.
			f.settle(conn)
			return state
		}
	}
	// A server that has answered may just have a slow authenticator.
	if progress == Connecting && now >= f.next && f.startNext() {
		f.next = now + fallbackDelay
	}
	if len(f.attempts) > 0 {
		return progress
	}
	texts := make([]string, len(f.failures))
	for i, err := range f.failures {
		texts[i] = err.Error()
	}
	f.settled, f.failed = true, Reason{f.preferred.Reason().Cause, "every address failed: " + strings.Join(texts, "; ")}
	return Disconnected
}

// concernsOneRoute is true of a failure that may come from something other than
// the server, such as a proxy or another service at that address.
func concernsOneRoute(c Cause) bool {
	return c.Retryable() || c == CauseUntrusted || c == CauseProtocol
}

func (f *fallback) settle(winner Conn) {
	f.Conn, f.settled = winner, true
	f.attempts = slices.DeleteFunc(f.attempts, func(c Conn) bool { return c == winner })
	for _, loser := range f.attempts {
		loser.Close(Reason{CauseLeft, "connected by another route"})
	}
}

func (f *fallback) Send(mode Mode, payload []byte) error {
	if !f.settled {
		return ErrNotConnected
	}
	return f.Conn.Send(mode, payload)
}

func (f *fallback) Receive() ([]byte, Mode, bool) {
	if !f.settled {
		return nil, 0, false
	}
	return f.Conn.Receive()
}

func (f *fallback) Close(reason Reason) {
	if !f.settled {
		f.settle(f.attempts[0])
	}
	f.Conn.Close(reason)
}

func (f *fallback) Reason() Reason {
	if !f.settled || f.failed.Cause != CauseNone {
		return f.failed
	}
	return f.Conn.Reason()
}
