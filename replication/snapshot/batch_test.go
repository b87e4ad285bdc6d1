package snapshot

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
)

func TestVectorPredictorAgreesWithThePlainOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var of trend
	of.set(wire.NewBasis(1, 1, 1))
	zero, served := []int64{0}, 0
	vectors := new(batch).fillFast(&of, zero, zero, zero, zero)

	for range 100_000 {
		gap1 := random.IntN(16)
		of.set(wire.NewBasis(netid.Tick(1+random.IntN(1+random.IntN(wire.MaxTrendAge))), gap1, min(gap1, 1)*random.IntN(16)))
		// Differences are of any size up to the edge of the reach, and now and then past it.
		difference := func() int64 {
			reach := max(of.narrow.reach, 1)
			switch kind := random.IntN(200); {
			case kind == 0:
				return int64(random.Uint64()) >> random.IntN(64)
			case kind < 40:
				return []int64{0, reach - 1, -reach}[kind%3]
			}
			return (random.Int64N(2*reach) - reach) >> random.IntN(14)
		}
		var rows [4][]int64
		for range 1 + random.IntN(batchLanes) {
			v := int64(random.Uint64()) >> random.IntN(80) * random.Int64N(2)
			for i := range rows {
				rows[i], v = append(rows[i], v), v+difference()
			}
		}
		var fast, plain batch
		if !fast.fillFast(&of, rows[0], rows[1], rows[2], rows[3]) {
			continue
		}
		served++
		require.True(t, plain.fill(&of, rows[0], rows[1], rows[2], rows[3]))
		clear(fast.rice[len(rows[0]):])
		if fast != plain {
			require.Equal(t, plain, fast, "%+v %v", of, rows)
		}
	}
	assert.Equal(t, vectors, served > 20_000, served)
}
