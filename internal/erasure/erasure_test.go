package erasure

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnyRowsRebuildAsManyBlocks(t *testing.T) {
	const size = 24
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		blocks := make([][]byte, 1+random.IntN(MaxBlocks))
		for i := range blocks {
			for range random.IntN(size + 1) {
				blocks[i] = append(blocks[i], byte(random.Uint32()))
			}
		}
		lost := 1 + random.IntN(min(len(blocks), MaxRows))
		rows, missing, parity := random.Perm(MaxRows)[:lost], random.Perm(len(blocks))[:lost], make([][]byte, lost)
		for i, row := range rows {
			parity[i] = make([]byte, size)
			for index, block := range blocks {
				Add(parity[i], row, block, index)
				if !slices.Contains(missing, index) {
					Add(parity[i], row, block, index)
				}
			}
		}
		Solve(parity, rows, missing)
		for i, index := range missing {
			require.Equal(t, append(blocks[index], make([]byte, size-len(blocks[index]))...), parity[i])
		}
	}
}
