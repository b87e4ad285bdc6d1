package migration

import "github.com/aethernet-go/aether/replication/handover"

// maxUnreceipted is how many copies may be on their way to one heir, unless together they are shorter than a whole one.
const maxUnreceipted = 4

// supply is what a host has sent to one heir.
type supply struct {
	// inStep says that it has been sent the last copy, and so needs only the next change.
	inStep, hasCopy bool
	unreceipted     []shipment
	// pieces are those that the connection has not taken.
	pieces [][]byte
}

type shipment struct {
	serial        uint64
	pieces, bytes int
}

// cut makes the notes that carry a copy.
func cut(serial uint64, change []byte) (pieces [][]byte) {
	for len(change) > 0 {
		size := min(len(change), handover.MaxPiece)
		pieces = append(pieces, (&handover.Note{Kind: handover.Piece, Serial: serial, Data: change[:size], Last: size == len(change)}).Bytes())
		change = change[size:]
	}
	return pieces
}

func (s *supply) queue(serial uint64, pieces [][]byte) {
	sent := shipment{serial: serial, pieces: len(pieces)}
	for _, piece := range pieces {
		sent.bytes += len(piece)
	}
	s.inStep, s.unreceipted, s.pieces = true, append(s.unreceipted, sent), append(s.pieces, pieces...)
}

// swamped reports whether the heir is so far behind that it had better catch up, and then be sent a whole copy of some size.
// The oldest copy does not count, since that may be a whole one.
func (s *supply) swamped(whole int) bool {
	if !s.inStep {
		return len(s.unreceipted) > 1 || len(s.pieces) > 0
	}
	if len(s.unreceipted) < maxUnreceipted && len(s.pieces) == 0 {
		return false
	}
	for _, sent := range s.unreceipted[1:] {
		whole -= sent.bytes
	}
	return whole < 0
}

// receipt reports whether a receipt is for the oldest copy on its way, and the connection has taken all of that.
func (s *supply) receipt(serial uint64) bool {
	if len(s.unreceipted) == 0 || s.unreceipted[0].serial != serial {
		return false
	}
	later := 0
	for _, sent := range s.unreceipted[1:] {
		later += sent.pieces
	}
	if len(s.pieces) > later {
		return false
	}
	s.unreceipted, s.hasCopy = s.unreceipted[1:], true
	return true
}
