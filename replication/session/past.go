package session

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/replication/wire"
)

// maxTerms bounds the hosts that a Past remembers, and maxScattered the numbers that it holds one by one.
const maxTerms, maxScattered = 8, 2 * (MaxUnreceipted + reserve)

// Past remembers which reliable messages arrived under earlier hosts. A new host's copy of a channel may be out of date, so both
// sides number afresh. Each sends again what had no receipt, wrapped with its old term and number, and the other drops what it has had.
type Past struct {
	terms []pastTerm
}

type pastTerm struct {
	term  uint64
	lanes [2]pastLane
}

type pastLane struct {
	received  uint64
	scattered map[uint64]bool
}

func (p *Past) of(term uint64) *pastTerm {
	at := slices.IndexFunc(p.terms, func(t pastTerm) bool { return t.term == term })
	if at < 0 {
		fresh := pastTerm{term, [2]pastLane{{scattered: map[uint64]bool{}}, {scattered: map[uint64]bool{}}}}
		p.terms = append(p.terms[max(0, len(p.terms)+1-maxTerms):], fresh)
		at = len(p.terms) - 1
	}
	return &p.terms[at]
}

// Retire ends the channel of a term, and queues its game's messages on the next.
func (p *Past) Retire(term uint64, old, next *Channel) {
	t := p.of(term)
	for i := range old.lanes {
		lane := &old.lanes[i]
		t.lanes[i].received = lane.received
		maps.Copy(t.lanes[i].scattered, lane.early)
		for at := range lane.kept.Len() {
			// The plugin's other messages are about a connection to the old host.
			payload := lane.kept.At(at).payload
			if _, _, code, _, ok := splitNumbered(payload); ok && (code >= wire.FirstGameCode || code == wire.CodeAfter || code == wire.CodeInherited) {
				next.Send(wire.KindOrdered+wire.Kind(i), append(binary.AppendUvarint([]byte{wire.CodeInherited}, term), payload...), nil)
			}
		}
	}
}

func splitNumbered(payload []byte) (lane int, number, code uint64, rest []byte, ok bool) {
	if len(payload) == 0 || wire.Kind(payload[0]) != wire.KindOrdered && wire.Kind(payload[0]) != wire.KindUnordered {
		return 0, 0, 0, nil, false
	}
	number, body, numbered := wire.SplitBody(payload[1:])
	code, rest, ok = wire.SplitBody(body)
	return int(wire.Kind(payload[0]) - wire.KindOrdered), number, code, rest, numbered && ok
}

// Unwrap hands over the message in the rest of a wire.CodeInherited, unless it has come before. It reports whether all was sound.
func (p *Past) Unwrap(wrapped []byte, handle func(code uint64, rest []byte) bool) bool {
	for {
		term, payload, hasTerm := wire.SplitBody(wrapped)
		i, number, code, rest, ok := splitNumbered(payload)
		if !hasTerm || !ok || p.scattered() >= maxScattered {
			return false
		}
		lane := &p.of(term).lanes[i]
		if number < lane.received || lane.scattered[number] {
			return true
		}
		// The ordered ones come in order, though with gaps.
		if i == 0 {
			lane.received = number + 1
		} else {
			lane.scattered[number] = true
		}
		if code != wire.CodeInherited {
			return handle(code, rest)
		}
		wrapped = rest
	}
}

func (p *Past) scattered() (count int) {
	for i := range p.terms {
		count += len(p.terms[i].lanes[1].scattered)
	}
	return count
}

// Write encodes the past for an heir.
func (p *Past) Write(w *bitio.Writer) {
	w.Sized(uint64(len(p.terms)))
	for _, t := range p.terms {
		w.Sized(t.term)
		w.Sized(t.lanes[0].received)
		w.Sized(t.lanes[1].received)
		w.Sized(uint64(len(t.lanes[1].scattered)))
		for _, number := range slices.Sorted(maps.Keys(t.lanes[1].scattered)) {
			w.Sized(number)
		}
	}
}

// Read undoes Write.
func (p *Past) Read(in *bitio.Reader) {
	for range in.Count(maxTerms, 1) {
		t := p.of(in.Sized())
		t.lanes[0].received, t.lanes[1].received = in.Sized(), in.Sized()
		for range in.Count(2*maxScattered, 1) {
			t.lanes[1].scattered[in.Sized()] = true
		}
	}
}
