package replica

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether/replication/store"
)

// The limit takes a gigabyte to reach, so the test starts just short of it.
func TestClientRefusesMoreStateThanItHolds(t *testing.T) {
	set, shape := NewSet(1), &store.Shape{Lanes: 100}
	set.pool.bytes = MaxMemory - 1000
	assert.True(t, set.Hold(set.NewState(shape)))
	assert.False(t, set.Hold(set.NewState(shape)))
}
