package border

import (
	"math"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
)

// MaxWords bounds the bytes of words in one packet, but for the last.
const MaxWords = 256 << 10

// maxSearch bounds the cells in which zones are looked for.
const maxSearch = 1024

// Word is an unreliable message of a player's, which one zone passes on to another.
type Word struct {
	From    netid.ClientID
	Code    uint64
	Payload schema.Payload
	// Edition names the state of the player that the word is to be judged by. Card, if there is one, holds that state.
	Edition uint64
	Card    []Player
}

// Words sends and receives words. They have packets of their own, so as not to wait for a send.
// Those start like any other, with zero for the incarnation.
type Words struct {
	zone *Zone
	out  []bitio.Writer
	// due are the zones for which words wait.
	due  []int
	in   bitio.Reader
	word Word
}

// NewWords returns a zone's words.
func NewWords(z *Zone) *Words { return &Words{zone: z, out: make([]bitio.Writer, len(z.peers))} }

// Say adds a word to the next packet for a zone, and reports whether there was room.
func (ws *Words) Say(zone int, word *Word) bool {
	w, z := &ws.out[zone], ws.zone
	if w.Len() >= 8*MaxWords {
		return false
	}
	if w.Len() == 0 {
		ws.due = append(ws.due, zone)
		w.Write(uint64(z.hash), 32)
		writeNumbers(w, uint64(z.Self), uint64(z.tick), 0)
	}
	w.Bool(true)
	writeNumbers(w, uint64(word.From), word.Code, word.Edition)
	writePlayers(w, word.Card)
	wire.WritePayload(w, word.Payload, 0)
	return true
}

// Flush hands over the packets. Each is valid until the next call of Say.
func (ws *Words) Flush(send func(zone int, packet []byte)) {
	for _, zone := range ws.due {
		w := &ws.out[zone]
		w.Bool(false)
		ws.zone.Sent += uint64(len(w.Bytes()))
		send(zone, w.Bytes())
		w.Reset()
	}
	ws.due = ws.due[:0]
}

// Receive reports whether a packet is one of words, and hands hear each that is sound. A word is valid until hear returns.
func (ws *Words) Receive(packet []byte, hear func(zone int, word *Word)) bool {
	in, z, word := &ws.in, ws.zone, &ws.word
	in.Reset(packet)
	hash, from := uint32(in.Read(32)), in.Count(len(z.peers)-1, 0)
	in.Sized()
	if in.Sized() != 0 || in.Failed() || hash != z.hash || from == z.Self {
		return false
	}
	for in.Bool() {
		word.From, word.Code, word.Edition = netid.ClientID(in.Sized()), in.Sized(), in.Sized()
		word.Card = readPlayers(in, z.Types)
		if wire.ReadPayload(in, &word.Payload, 0); !in.Failed() {
			hear(from, word)
		}
	}
	return true
}

// Within marks the zones that have a cell within a distance of a point, along each axis. For a very long one it marks all.
func (m *Map) Within(zones []bool, x, y, distance float64) {
	low, high := m.Index(x-distance, y-distance), m.Index(x+distance, y+distance)
	first, last := low%m.Columns, high%m.Columns
	all := math.IsNaN(x+y+distance) || (last-first+1)*(high/m.Columns-low/m.Columns+1) > maxSearch
	for i := range zones {
		zones[i] = all
	}
	for row := low - first; !all && row <= high; row += m.Columns {
		for cell := row + first; cell <= row+last; cell++ {
			zones[m.owners[cell]] = true
			if g, given := m.gifts[cell]; given && m.tick < g.tick+ghostsFor {
				zones[g.from] = true
			}
		}
	}
}
