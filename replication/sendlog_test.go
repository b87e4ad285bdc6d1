package replication

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether/netid"
)

func TestBaselinesCountedInSendsOutlastALongFrame(t *testing.T) {
	var log sendLog
	for tick := range netid.Tick(20) {
		log.add(1 + tick)
	}
	ago := log.inSends(newBasis(4, 4, 4))
	assert.Equal(t, newBasis(4, 4, 4), log.inTicks(ago))
	log.add(23)
	assert.Equal(t, newBasis(6, 4, 4), log.inTicks(ago))
	assert.Equal(t, ago, log.inSends(newBasis(6, 4, 4)))
	assert.Zero(t, log.inTicks(newBasis(8, 8, 8)), "there were no sends so long ago")
}
