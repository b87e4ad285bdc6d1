package idmap

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/netid"
)

func TestHandlesAgreeWithGosMap(t *testing.T) {
	random, model := rand.New(rand.NewPCG(1, 1)), map[netid.ID]uint32{}
	var handles Handles
	for step := range uint32(50000) {
		id := netid.New(0, random.Uint32N(3), 1+random.Uint32N(1+step/100))
		want, held := model[id]
		got, ok := handles.Get(id)
		require.Equal(t, held, ok)
		require.Equal(t, want, got)
		if held && random.IntN(3) > 0 {
			handles.Remove(id)
			delete(model, id)
		} else {
			handles.Put(id, step)
			model[id] = step
		}
		require.Equal(t, len(model), handles.count)
	}
}
