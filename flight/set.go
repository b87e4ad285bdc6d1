package flight

import (
	"cmp"
	"fmt"
	"slices"
)

// Set is many colliders that do not move. It keeps the Bounded ones in a tree of
// boxes, so a trace costs about the logarithm of their number. It is safe for
// concurrent use if its colliders are.
type Set struct {
	colliders []Collider
	unbounded []int
	// tree is in depth-first order, so a search needs no stack.
	tree []node
}

type node struct {
	low, high vec3
	collider  int // for a leaf
	size      int // of the subtree; 1 for a leaf
}

// boundsSlack covers rounding in the box test, out to 10^9 m and beyond.
const boundsSlack = 1e-3

// NewSet returns the colliders as one. The server and its clients must list them
// in the same order, which settles ties.
func NewSet(colliders ...Collider) (*Set, error) {
	s := &Set{colliders: slices.Clone(colliders)}
	var leaves []node
	for index, collider := range colliders {
		err := checkIfReady(collider)
		switch bounded := collider.(type) {
		case nil:
			err = errNil
		case Bounded:
			low, high := bounded.Bounds()
			err = cmp.Or(err, point("the size of its Bounds", high.Sub(low)))
			leaves = append(leaves, node{low, high, index, 1})
		default:
			s.unbounded = append(s.unbounded, index)
		}
		if err != nil {
			return nil, fmt.Errorf("flight: collider %d: %w", index, err)
		}
	}
	if len(leaves) > 0 {
		s.grow(leaves)
	}
	return s, nil
}

// grow appends the subtree of leaves, halved along their longest side.
func (s *Set) grow(leaves []node) {
	root := leaves[0]
	root.size = 2*len(leaves) - 1
	for _, leaf := range leaves {
		root.low, root.high = minVec(root.low, leaf.low), maxVec(root.high, leaf.high)
	}
	s.tree = append(s.tree, root)
	if len(leaves) == 1 {
		return
	}
	side, extent := vec3{Z: 1}, root.high.Sub(root.low)
	switch max(extent.X, extent.Y, extent.Z) {
	case extent.X:
		side = vec3{X: 1}
	case extent.Y:
		side = vec3{Y: 1}
	}
	slices.SortFunc(leaves, func(a, b node) int {
		return cmp.Compare(a.low.Add(a.high).Dot(side), b.low.Add(b.high).Dot(side))
	})
	s.grow(leaves[:len(leaves)/2])
	s.grow(leaves[len(leaves)/2:])
}

// Trace implements Collider. Of several hits at once it returns the deepest, and
// then the first listed.
func (s *Set) Trace(sweep Sweep) (Hit, bool) {
	if s == nil {
		return Hit{}, false
	}
	var first Hit
	found, reach := false, 1.0
	try := func(index int) {
		hit, ok := s.colliders[index].Trace(sweep)
		if hit.Index = index; ok && (!found || hit.before(first)) {
			first, found, reach = hit, true, hit.Fraction
		}
	}
	for _, index := range s.unbounded {
		try(index)
	}
	for i := 0; i < len(s.tree); {
		n := &s.tree[i]
		if !n.crossedBy(&sweep, reach) {
			i += n.size
			continue
		}
		if n.size == 1 {
			try(n.collider)
		}
		i++
	}
	return first, found
}

func (h Hit) before(o Hit) bool {
	return cmp.Or(cmp.Compare(h.Fraction, o.Fraction), cmp.Compare(o.Depth, h.Depth), cmp.Compare(h.Index, o.Index)) < 0
}

// crossedBy reports whether the sweep meets the node's box by the fraction reach.
func (n *node) crossedBy(sweep *Sweep, reach float64) bool {
	pad := sweep.Radius + boundsSlack
	low, high := n.low.Sub(sweep.From), n.high.Sub(sweep.From)
	inside := span{0, reach}
	return inside.clip(low.X-pad, high.X+pad, sweep.Move.X) &&
		inside.clip(low.Y-pad, high.Y+pad, sweep.Move.Y) &&
		inside.clip(low.Z-pad, high.Z+pad, sweep.Move.Z)
}

type span struct{ enter, exit float64 }

// clip narrows the span to where a move from 0 is between low and high, and
// reports whether any of it is left.
func (s *span) clip(low, high, move float64) bool {
	if move == 0 {
		return low <= 0 && high >= 0
	}
	if move < 0 {
		low, high = high, low
	}
	s.enter, s.exit = max(s.enter, low/move), min(s.exit, high/move)
	return s.enter <= s.exit
}
