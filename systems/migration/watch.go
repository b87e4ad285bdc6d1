package migration

import (
	"bytes"
	"slices"
	"time"

	"github.com/aethernet-go/aether/replication/handover"
	"github.com/aethernet-go/aether/transport"
)

const (
	firstRedial, lastRedial = 250 * time.Millisecond, 4 * time.Second
	// maxAnswers bounds the payloads that one frame takes from an heir or a caller.
	maxAnswers = 32
)

// watch is a connection to an heir, made before it is needed.
type watch struct {
	handover.Heir
	conn transport.Conn
	// answer is the heir's last, which came at heardAt.
	answer                            *handover.Note
	heardAt, votedAt, redialAt, pause time.Duration
	// level is that of the last vote.
	level uint64
	// early is the state that has overtaken a summons, and refusal why an heir who hosts will not have this player.
	early   [][]byte
	refusal transport.Reason
}

// watches are in the order of the heirs.
type watches []*watch

// set keeps the connections to those who are still heirs.
func (ws *watches) set(heirs []handover.Heir) {
	old := *ws
	*ws = nil
	for _, heir := range heirs {
		if at := slices.IndexFunc(old, func(w *watch) bool { return w.Heir == heir }); at >= 0 {
			*ws, old = append(*ws, old[at]), slices.Delete(old, at, at+1)
		} else {
			*ws = append(*ws, &watch{Heir: heir})
		}
	}
	for _, w := range old {
		if w.conn != nil {
			w.conn.Close(transport.Reason{Cause: transport.CauseLeft})
		}
	}
}

func (w *watch) alive(now time.Duration) bool { return w.answer != nil && now-w.heardAt < lately }

// hosts reports whether the heir has taken over from the host that a vote is about.
func (w *watch) hosts(vote handover.Note) bool {
	return w.conn != nil && w.answer != nil && w.answer.Term != 0 && w.answer.Term.Succeeds(vote.Term, vote.Lost)
}

func (w *watch) summoned() bool { return w.answer != nil && len(w.answer.Data) > 0 }

// take gives up the connection. The watch goes on with another.
func (w *watch) take(now time.Duration) transport.Conn {
	conn := w.conn
	if w.summoned() {
		conn = &primed{conn, append([][]byte{w.answer.Data}, w.early...)}
	}
	w.conn, w.answer, w.early, w.redialAt = nil, nil, nil, now+w.pause
	w.pause = min(max(2*w.pause, firstRedial), lastRedial)
	return conn
}

func (w *watch) poll(now time.Duration, config *Config, vote handover.Note) {
	if w.conn == nil {
		if now >= w.redialAt {
			w.dial(now, config)
		}
		return
	}
	state := w.conn.Poll(now)
	for i := 0; i < maxAnswers && !w.summoned(); i++ {
		payload, _, ok := w.conn.Receive()
		if !ok {
			break
		}
		// Answers may overtake each other, and an heir who hosts does not go back.
		if n, ok := handover.Parse(payload); ok && n.Kind == handover.Answer && n.From == w.ID {
			if w.heardAt, w.pause = now, 0; w.answer == nil || n.Term >= w.answer.Term {
				w.answer = &n
			}
		} else if !ok && len(w.early) < maxAnswers && len(payload) <= transport.MaxDatagram {
			w.early = append(w.early, bytes.Clone(payload))
		}
	}
	switch {
	case w.summoned():
	case state == transport.Disconnected:
		if reason := w.conn.Reason(); reason.Cause == transport.CauseRejected && w.hosts(vote) {
			w.refusal = reason
		}
		w.take(now)
	case state == transport.Connected && (now-w.votedAt >= beat || vote.Lost && now-w.votedAt >= hurried || vote.Serial != w.level):
		w.votedAt, w.level = now, vote.Serial
		_ = w.conn.Send(transport.Unreliable, vote.Bytes()) // the next is not far off
		w.conn.Flush()
	}
}

func (w *watch) dial(now time.Duration, config *Config) {
	dial := *config.Dial
	dial.Addr = w.Addr
	conn, err := transport.Dial(config.Transports, dial)
	if w.conn, w.votedAt = conn, now-beat; err != nil {
		w.conn, w.redialAt = nil, now+lastRedial
	}
}

// primed is a connection, and the payloads that were taken from it too soon.
type primed struct {
	transport.Conn
	first [][]byte
}

func (p *primed) Receive() ([]byte, transport.Mode, bool) {
	if len(p.first) == 0 {
		return p.Conn.Receive()
	}
	payload := p.first[0]
	p.first = p.first[1:]
	return payload, transport.ReliableOrdered, true
}
