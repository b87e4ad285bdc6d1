package session

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/replication/wire"
)

func wrappedShout(term, number uint64) []byte {
	return append(binary.AppendUvarint(append(binary.AppendUvarint(nil, term), byte(wire.KindUnordered)), number), wire.FirstGameCode)
}

func TestAPastRemembersOnlySoMuch(t *testing.T) {
	var past Past
	handled := 0
	handle := func(uint64, []byte) bool { handled++; return true }
	for number := range uint64(maxScattered) {
		require.True(t, past.Unwrap(wrappedShout(0, number), handle))
	}
	assert.False(t, past.Unwrap(wrappedShout(0, maxScattered), handle))
	assert.Equal(t, maxScattered, handled)

	past, handled = Past{}, 0
	for term := range uint64(100) {
		for range 2 {
			require.True(t, past.Unwrap(wrappedShout(term, 0), handle))
		}
	}
	assert.Equal(t, 100, handled)
	assert.Len(t, past.terms, maxTerms)
}

func FuzzPast(f *testing.F) {
	f.Add([]byte{}, wrappedShout(4, 2))
	f.Fuzz(func(t *testing.T, stored, wrapped []byte) {
		var past Past
		var in bitio.Reader
		in.Reset(stored)
		past.Read(&in)
		handled := 0
		for range 2 {
			past.Unwrap(wrapped, func(uint64, []byte) bool { handled++; return true })
		}
		require.LessOrEqual(t, len(past.terms), maxTerms)
		require.True(t, handled <= 1 || len(past.terms) == maxTerms)
	})
}
