package input

import (
	"unsafe"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication/compat"
	"github.com/aethernet-go/aether/replication/wire"
)

// eachKind has read take each type of input from a client's frame, in the client's order, until it returns false.
// It reports whether all were sound.
func (s *Set) eachKind(from *Remote, frame *wire.InputFrame, read func(kind, *bitio.Reader) bool) bool {
	s.in.Reset(frame.Data)
	s.side.conversion = nil
	for i := 0; from.Schema == nil && i < len(s.kinds); i++ {
		if !read(s.kinds[i], &s.in) {
			return false
		}
	}
	for i := uint64(0); from.Schema != nil; i++ {
		pair, listed := from.Schema.OfClient(i)
		if !listed || s.in.Failed() {
			return !listed && !s.in.Failed()
		}
		for pair == nil && s.in.Bool() {
			s.side.codec.ReadFor(&s.in)
		}
		if pair != nil {
			if s.side.conversion = pair.In; !read(s.kinds[pair.Server], &s.in) {
				return false
			}
		}
	}
	return true
}

// decode reads an input of the type that eachKind has come to.
func (s *side) decode(t *schema.Type, value unsafe.Pointer, payload schema.Payload) error {
	if s.conversion == nil {
		return s.codec.Decoder.Value(t, value, payload, 0)
	}
	return s.converter.Decode(&s.codec.Decoder, s.conversion, value, payload, 0)
}

// theirs returns a client's index for one of the server's types of input, and what converts to its own if anything must.
func theirs(of *compat.List, index int) (_ int, out *schema.Conversion, known bool) {
	if of == nil {
		return index, nil, true
	} else if pair := of.OfServer(index); pair != nil {
		return pair.Client, pair.Out, true
	}
	return 0, nil, false
}
