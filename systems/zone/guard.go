package zone

import (
	"fmt"
	"math/bits"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// guard notices a game's change to a ghost. It keeps a checksum of each component as it was written, and their total.
// One pass along the world's columns gives the same total, in whatever order the ghosts lie, unless something has changed.
type guard struct {
	*env
	// sums are by type, and then by holder.
	sums         [][]uint64
	total, found uint64
	filter       arche.Mask
	digester     schema.Digester
}

func newGuard(e *env) guard {
	return guard{env: e, sums: make([][]uint64, len(e.bodies.components)), filter: arche.All(e.members.tag, e.world.Tags.Network)}
}

// intact reports whether all ghosts are as they were written.
func (d *guard) intact() bool {
	d.found = 0
	d.world.Memory.Scan(&d.filter, d.scan)
	return d.found == d.total
}

func (d *guard) scan(t ecs.Table) {
	f := d.bodies.formFor(t.Mask(), true)
	found := uint64(len(t.Entities))
	for i, c := range f.components {
		column, index, size := t.Column(c.ID), f.Parts[i].Type, c.Size
		for row, e := range t.Entities {
			value := unsafe.Add(column, uintptr(row)*size)
			sum := checksum(e, index, value, size)
			if c.HasBlobs {
				sum = d.behind(sum, c, value)
			}
			found += sum
		}
	}
	d.found += found
}

// checksum is that of the bytes of an entity's component, whose type has an index.
func checksum(e world.Entity, index int, value unsafe.Pointer, size uintptr) uint64 {
	sum, at := fold(uint64(index+1)*0xd6e8feb86659fd93^uint64(e.ID())^uint64(e.Generation())<<32), uintptr(0)
	for ; at+8 <= size; at += 8 {
		sum = fold(sum ^ *(*uint64)(unsafe.Add(value, at)))
	}
	for ; at < size; at++ {
		sum = fold(sum ^ uint64(*(*byte)(unsafe.Add(value, at))))
	}
	return sum
}

// behind adds what is in a value's slices and maps.
func (d *guard) behind(sum uint64, c *registry.Component, value unsafe.Pointer) uint64 {
	for i := range c.Fields {
		sum = fold(sum ^ d.digester.Digest(&c.Fields[i], value))
	}
	return sum
}

func fold(v uint64) uint64 {
	high, low := bits.Mul64(v, 0x9e3779b97f4a7c15)
	return high ^ low
}

func (d *guard) sumOf(g *copied, part int) uint64 {
	c := g.form.components[part]
	value := d.world.Value(g.entity, c)
	if value == nil {
		return 0
	}
	sum := checksum(g.entity, g.form.Parts[part].Type, value, c.Size)
	if c.HasBlobs {
		sum = d.behind(sum, c, value)
	}
	return sum
}

func (d *guard) prefetch(holder uint32, f *form) {
	for i := range f.components {
		buffer.Prefetch(unsafe.Pointer(&d.sums[f.Parts[i].Type][holder]), 1)
	}
}

// remember starts to guard a ghost that has just been built.
func (d *guard) remember(g *copied) {
	d.total++
	for i := range g.form.components {
		sums := &d.sums[g.form.Parts[i].Type]
		*sums = buffer.Grow(*sums, int(g.track.Holder)+1)
		(*sums)[g.track.Holder] = d.sumOf(g, i)
		d.total += (*sums)[g.track.Holder]
	}
}

func (d *guard) forget(g *copied) {
	if g.form == nil {
		return
	}
	d.total--
	for i := range g.form.components {
		d.total -= d.sums[g.form.Parts[i].Type][g.track.Holder]
	}
}

// update follows a write to some parts of a ghost.
func (d *guard) update(g *copied, parts uint64) {
	for i := range g.form.components {
		if parts&border.PartBit(i) != 0 {
			d.set(g.form.Parts[i].Type, g.track.Holder, d.sumOf(g, i))
		}
	}
}

func (d *guard) set(index int, holder uint32, sum uint64) {
	kept := &d.sums[index][holder]
	*kept, d.total = sum, d.total+sum-*kept
}

// changed reports whether the game has changed a ghost, and unless excused tells it so.
func (d *guard) changed(g *copied, excused bool) bool {
	name := d.written(g)
	if name != "" && !excused {
		d.world.Log.ReportOnce("ghost "+name, fmt.Errorf("aether: the game has changed a ghost (%s), which is put back; "+
			"find entities through Each or Filter, and reach another zone's with aether.Mail", name))
	}
	return name != ""
}

// written names what the game has changed of a ghost, if anything.
func (d *guard) written(g *copied) string {
	w := d.world
	if w.Get(g.entity, w.Tags.Network) == nil {
		return "it was despawned"
	}
	if mask := w.Mask(g.entity); mask.And(&d.bodies.managed) != g.form.mask || !mask.Get(d.members.tag) {
		return "it gained or lost a component"
	}
	for i, c := range g.form.components {
		if d.sumOf(g, i) != d.sums[g.form.Parts[i].Type][g.track.Holder] {
			return c.Name
		}
	}
	return ""
}
