package mailbox_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/mailbox"
)

func TestNewestUnreliablePayloadsAreKeptWithinCountAndBytes(t *testing.T) {
	const sent = 300
	for size, kept := range map[int]int{1: transport.MaxQueuedDatagrams, 64 << 10: transport.MaxQueuedBytes / (64 << 10)} {
		var box mailbox.Mailbox
		for n := range sent {
			require.True(t, box.Put(transport.Unreliable, bytes.Repeat([]byte{byte(n)}, size)))
		}
		assert.Equal(t, kept, box.Len())
		assert.EqualValues(t, sent-kept, box.Dropped)
		oldest, _, _ := box.Take()
		assert.Equal(t, byte(sent-kept), oldest[0])
	}
}
