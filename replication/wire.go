package replication

import (
	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
)

// Revision rises with any change to what the bits mean, the predictor included.
const Revision = 1

// Kind is the first byte of every payload.
type Kind uint8

// The kinds of payload.
const (
	KindState     Kind = iota // server to client: a snapshot
	KindFeedback              // client to server: acknowledgements and inputs
	KindLoose                 // an unreliable message
	KindOrdered               // a numbered reliable message
	KindUnordered             // the same, delivered as it arrives
	KindReceipt               // how many of those have arrived
	KindHello
	KindWelcome
)

const (
	tickBits     = 24
	sequenceBits = 16
	// stateHeader is the bytes of kind, sequence number, tick and input lead.
	stateHeader = 7
	// MaxLarge bounds a snapshot of one entity or group that no datagram holds.
	MaxLarge = 4 << 20
	// maxDespawns bounds a run of despawns. They take no bits, and a few bytes must not cost their reader much.
	maxDespawns = 64
	// maxBases is how many bases one snapshot can refer back to.
	maxBases = 63
	// NoInput is the lead of a client whose inputs have not arrived for a long time.
	NoInput = -128
)

// unwrap returns the number nearest to near whose low bits are low.
func unwrap(low, near uint64, width int) uint64 {
	spare := 64 - width
	offset := int64((low-near)<<spare) >> spare
	if offset < 0 && uint64(-offset) > near {
		return low
	}
	return near + uint64(offset)
}

func writeID(w *bitio.Writer, id netid.ID, server uint16) {
	if w.Sized(uint64(id.Index())); id == 0 {
		return
	}
	w.Sized(uint64(id.Generation()))
	if w.Bool(id.Server() != server) {
		w.Write(uint64(id.Server()), 16)
	}
}

func readID(r *bitio.Reader, server uint16) netid.ID {
	index := r.Sized()
	if index == 0 {
		return 0
	}
	generation := r.Sized()
	if r.Bool() {
		server = uint16(r.Read(16))
	}
	if index > netid.MaxIndex || generation > netid.MaxGeneration {
		r.Fail()
		return 0
	}
	return netid.New(server, uint32(generation), uint32(index))
}

func writeIDs(w *bitio.Writer, ids []netid.ID, server uint16) {
	w.Sized(uint64(len(ids)))
	for _, id := range ids {
		writeID(w, id, server)
	}
}

func readIDs(r *bitio.Reader, ids []netid.ID, server uint16) []netid.ID {
	for range r.Count(schema.MaxElements, 1) {
		ids = append(ids, readID(r, server))
	}
	return ids
}

// WritePayload writes an encoded value with the entities that it names.
func WritePayload(w *bitio.Writer, p schema.Payload, server uint16) {
	writeIDs(w, p.Refs, server)
	w.Block(p.Data)
}

// ReadPayload undoes WritePayload, into the memory of p where that is enough.
func ReadPayload(r *bitio.Reader, p *schema.Payload, server uint16) {
	p.Refs = readIDs(r, p.Refs[:0], server)
	p.Data = r.Block(p.Data, schema.MaxBytes)
}

// xorGap is how many equal bytes end a run of differing ones; fewer cost less than a new run.
const xorGap = 3

func byteAt(data []byte, i int) byte {
	if i < len(data) {
		return data[i]
	}
	return 0
}

// writeXOR writes data as runs of bytes that equal old's and runs that are XORed with them.
func writeXOR(w *bitio.Writer, data, old []byte) {
	w.Sized(uint64(len(data)))
	for at := 0; at < len(data); {
		start := at
		for at < len(data) && data[at] == byteAt(old, at) {
			at++
		}
		if w.Sized(uint64(at - start)); at == len(data) {
			return
		}
		end := at + 1
		for i := end; i < len(data) && i < end+xorGap; i++ {
			if data[i] != byteAt(old, i) {
				end = i + 1
			}
		}
		for w.Sized(uint64(end - at - 1)); at < end; at++ {
			w.Write(uint64(data[at]^byteAt(old, at)), 8)
		}
	}
}

// readXOR undoes writeXOR, into the memory of data where that is enough.
func readXOR(r *bitio.Reader, data, old []byte, limit int) []byte {
	data = grow(data[:0], r.Count(limit, 0))
	copy(data, old)
	for at := 0; at < len(data) && !r.Failed(); {
		if at += r.Count(len(data)-at, 0); at == len(data) {
			break
		}
		for end := at + 1 + r.Count(len(data)-at-1, 8); at < end; at++ {
			data[at] ^= byte(r.Read(8))
		}
	}
	return data
}
