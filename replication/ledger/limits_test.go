package ledger

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// The limit takes a million entities to reach, so the test starts just short of it.
func TestFullLedgerTakesNoMoreEntities(t *testing.T) {
	s := store.New(store.Config{})
	l := New(s, nil, nil)
	l.entries, l.details = make([]entry, wire.MaxVisible-1, wire.MaxVisible), make([]detail, wire.MaxVisible-1, wire.MaxVisible)
	l.slots = make([]store.Slot, wire.MaxVisible-1)
	assert.EqualValues(t, wire.MaxVisible-1, l.Add(s.Add().Index()))
	assert.EqualValues(t, uint32(None), l.Add(s.Add().Index()))
}
