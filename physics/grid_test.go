package physics

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/components"
)

func TestAGridFindsWhatTryingEveryBoxFinds(t *testing.T) {
	for _, depth := range []float64{0, 1} {
		random := rand.New(rand.NewPCG(1, 2))
		box := func() Box {
			at := components.Vec3{X: random.NormFloat64() * 30, Y: random.NormFloat64() * 30, Z: random.NormFloat64() * 5 * depth}
			size := math.Exp(random.NormFloat64() * 2)
			return Box{at, at.Add(components.Vec3{X: size, Y: size * random.Float64(), Z: size * depth})}
		}
		var g grid[int]
		places := make([]place[int], 500)
		for range 3000 {
			i := random.IntN(len(places))
			if places[i].value = i; random.IntN(4) == 0 {
				places[i].remove()
			} else {
				g.put(&places[i], box())
			}
			var want []int
			wanted := box()
			for _, p := range places {
				if p.in != nil && p.box.overlaps(&wanted) {
					want = append(want, p.value)
				}
			}
			require.ElementsMatch(t, want, g.search(nil, &wanted))
		}
	}
}
