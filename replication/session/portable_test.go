package session

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/replication/wire"
)

// FuzzInheritedChannel reads a channel and its past as an heir does, and hands it a client's old message. What comes of that must do for the next heir.
func FuzzInheritedChannel(f *testing.F) {
	var old, next Channel
	var past Past
	var w bitio.Writer
	for _, kind := range []wire.Kind{wire.KindOrdered, wire.KindUnordered} {
		old.Send(kind, []byte{wire.FirstGameCode, 7}, nil)
	}
	past.Retire(0, &old, &next)
	_, err := next.Receive([]byte{byte(wire.KindUnordered), 3, wire.FirstGameCode})
	require.NoError(f, err)
	past.Write(&w)
	next.Write(&w)
	f.Add(w.Bytes(), []byte{4, byte(wire.KindUnordered), 5, wire.CodeInherited, 0, byte(wire.KindOrdered), 0, wire.FirstGameCode})
	f.Fuzz(func(t *testing.T, record, wrapped []byte) {
		inherit := func(record []byte) (past Past, next Channel, ok bool) {
			var in bitio.Reader
			var old Channel
			in.Reset(record)
			past.Read(&in)
			old.Read(&in)
			past.Retire(4, &old, &next)
			return past, next, in.Done()
		}
		past, next, ok := inherit(record)
		if !ok {
			return
		}
		past.Unwrap(wrapped, func(uint64, []byte) bool { return true })
		var w bitio.Writer
		past.Write(&w)
		next.Write(&w)
		_, _, ok = inherit(w.Bytes())
		require.True(t, ok)
	})
}
