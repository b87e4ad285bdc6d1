package handover

import (
	"math"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
)

const (
	// MaxHeirs bounds the heirs of one host.
	MaxHeirs = 4
	// MaxAddr bounds the list of addresses at which an heir listens, and MaxPiece one piece of a copy.
	MaxAddr, MaxPiece = 2 << 10, 16 << 10
)

// Term names one host's time with a match. The first host's is zero. Rivals for one epoch have different terms.
type Term uint32

// Epoch counts the hosts before this one.
func (t Term) Epoch() uint64 { return uint64(t / MaxHeirs) }

// Next returns the term of the heir who has a rank.
func (t Term) Next(rank int) Term { return (t/MaxHeirs+1)*MaxHeirs + Term(min(rank, MaxHeirs-1)) }

// Succeeds reports whether a guest should leave the host of another term for this one's: for a later epoch, or for a rival if it has lost its own.
func (t Term) Succeeds(other Term, lost bool) bool {
	return t.Epoch() > other.Epoch() || lost && t != other && t.Epoch() == other.Epoch()
}

// Kind says what a note is, and so which of its fields count.
type Kind uint8

// The kinds of note.
const (
	Enrol    Kind = iota // guest to host, on each connection: it takes part
	Will                 // host to guest: Term, Heirs, Titled, and whether it is Appointed
	Offer                // heir to host: Data is where it listens, or empty if it cannot
	Piece                // host to heir: Data is part of the copy Serial, and Last says whether it ends that
	Receipt              // heir to host: it has the copy Serial
	Farewell             // host to guest: it has quit, and its heirs have been sent all
	Vote                 // guest to heir: its Secret, its host's Term, whether it has Lost that host, and as Serial the level that it is ready in
	Answer               // heir to guest: who it is From, its Term if it hosts, and whether that is Titled by a hub. A summons has a welcome as Data, for the level Serial if that is not zero.
)

// Heir is a guest who listens, and has a copy of the match.
type Heir struct {
	ID   netid.ClientID
	Addr string
}

// Note is one payload of wire.KindHandover.
type Note struct {
	Kind                          Kind
	Appointed, Titled, Last, Lost bool
	Term                          Term
	Serial                        uint64
	From                          netid.ClientID
	Secret                        wire.Secret
	Heirs                         []Heir
	Data                          []byte
}

// Bytes encodes the note.
func (n *Note) Bytes() []byte {
	var w bitio.Writer
	w.Write(uint64(wire.KindHandover), 8)
	w.Write(uint64(n.Kind), 4)
	for _, flag := range [...]bool{n.Appointed, n.Titled, n.Last, n.Lost} {
		w.Bool(flag)
	}
	w.Sized(uint64(n.Term))
	w.Sized(n.Serial)
	w.Sized(uint64(n.From))
	if n.Kind == Vote {
		w.Append(n.Secret[:], 8*len(n.Secret))
	}
	w.Sized(uint64(len(n.Heirs)))
	for _, heir := range n.Heirs {
		w.Sized(uint64(heir.ID))
		w.Block([]byte(heir.Addr))
	}
	w.Block(n.Data)
	return w.Bytes()
}

// Parse decodes a note, and reports whether the payload was a sound one.
func Parse(payload []byte) (n Note, ok bool) {
	var in bitio.Reader
	in.Reset(payload)
	if wire.Kind(in.Read(8)) != wire.KindHandover {
		return n, false
	}
	n = Note{Kind: Kind(in.Read(4)), Appointed: in.Bool(), Titled: in.Bool(), Last: in.Bool(), Lost: in.Bool(),
		Term: Term(in.Count(math.MaxInt32, 0)), Serial: in.Sized(), From: netid.ClientID(in.Sized())}
	if n.Kind == Vote {
		in.Fill(n.Secret[:])
	}
	for range in.Count(MaxHeirs, 1) {
		n.Heirs = append(n.Heirs, Heir{netid.ClientID(in.Sized()), string(in.Block(nil, MaxAddr))})
	}
	n.Data = in.Block(nil, MaxPiece)
	return n, in.Done() && n.Kind <= Answer && (n.Kind != Offer || len(n.Data) <= MaxAddr)
}
