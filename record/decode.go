package record

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/aethernet-go/aether"
)

var (
	errMalformed = errors.New("its frames are malformed")
	errTooLarge  = errors.New("its state takes more than 1 GiB of memory")
)

// What an entry, a layout and a blob take of memory, besides their lanes and bytes.
const entryCost, blobCost = 128, 80

// decoder reads what an encoder wrote. After its first error it reads zeros.
type decoder struct {
	in  []byte
	err error

	types   []*aether.StateType
	table   []entry
	living  map[aether.NetworkID]bool
	defined []*layout
	// layouts outlives key frames, so that the same types are always the same layout.
	layouts               map[string]*layout
	memory, layoutsMemory int
	effectTypes           []*layout

	tick    aether.Tick
	level   string
	paused  bool
	removed []aether.NetworkID
	changed []int32
	// effects are the last frame's, and effectsMemory is their part of memory.
	effects       []aether.EffectState
	effectsMemory int
	// listed has the frames' serial at which each handle was last in changed.
	listed []uint64
	serial uint64
	// made is scratch for a patch.
	made []byte
}

func newDecoder(info *Info) *decoder {
	d := &decoder{types: info.Types, living: map[aether.NetworkID]bool{}, layouts: map[string]*layout{}}
	for _, t := range info.EffectTypes {
		d.effectTypes = append(d.effectTypes, measureType(t))
	}
	return d
}

// reset is for a key frame.
func (d *decoder) reset() {
	clear(d.table)
	clear(d.living)
	d.table, d.listed, d.defined = d.table[:0], d.listed[:0], d.defined[:0]
	d.err, d.memory, d.effectsMemory, d.tick, d.level = nil, 0, 0, 0, ""
}

func (d *decoder) fail(err error) {
	if d.in = nil; d.err == nil {
		d.err = err
	}
}

func (d *decoder) unsigned() uint64 {
	v, n := binary.Uvarint(d.in)
	if n <= 0 {
		d.fail(errMalformed)
		return 0
	}
	d.in = d.in[n:]
	return v
}

func (d *decoder) signed() int64 {
	v := d.unsigned()
	return int64(v>>1) ^ -int64(v&1)
}

func (d *decoder) count(limit int) int {
	v := d.unsigned()
	if limit < 0 || v > uint64(limit) {
		d.fail(errMalformed)
		return 0
	}
	return int(v)
}

func (d *decoder) bytes(length int64) []byte {
	if length < 0 || length > int64(len(d.in)) {
		d.fail(errMalformed)
		return nil
	}
	data := d.in[:length]
	d.in = d.in[length:]
	return data
}

// spend reports whether there is room for more state.
func (d *decoder) spend(bytes int64) bool {
	if bytes > int64(maxMemory-d.memory-d.layoutsMemory) {
		d.fail(errTooLarge)
	}
	if d.err == nil {
		d.memory += int(bytes)
	}
	return d.err == nil
}

// peek returns the tick of the next frame in the block.
func (d *decoder) peek() aether.Tick {
	step, _ := binary.Uvarint(d.in)
	return d.tick + aether.Tick(min(step, maxTick))
}

func (d *decoder) frame() error {
	if step := d.unsigned(); step == 0 || step > maxTick {
		d.fail(errMalformed)
	} else {
		d.tick += aether.Tick(step)
	}
	flags := d.count(flagPaused | flagLevel | flagEffects)
	if d.paused = flags&flagPaused != 0; flags&flagLevel != 0 {
		d.level = string(d.bytes(int64(d.count(maxLevel))))
	}
	d.effects, d.memory, d.effectsMemory = nil, d.memory-d.effectsMemory, 0
	if flags&flagEffects != 0 {
		d.readEffects()
	}
	d.removed, d.changed, d.serial = d.removed[:0], d.changed[:0], d.serial+1
	for n := d.count(len(d.table)); n > 0 && d.err == nil; n-- {
		if en := &d.table[d.count(len(d.table)-1)]; en.layout == nil || en.id == 0 {
			d.fail(errMalformed)
		} else {
			d.removed = append(d.removed, en.id)
			d.vacate(en)
		}
	}
	handle := int64(-1)
	for n := d.count(len(d.in)); n > 0 && d.err == nil; n-- {
		jump := d.signed()
		isWhole := jump&1 != 0
		if handle += 1 + jump>>1; isWhole && handle == int64(len(d.table)) && d.spend(entryCost) {
			d.table, d.listed = append(d.table, entry{}), append(d.listed, 0)
		}
		switch {
		case handle < 0 || handle >= int64(len(d.table)) || d.listed[handle] == d.serial || !isWhole && d.table[handle].layout == nil:
			d.fail(errMalformed)
			return d.err
		case isWhole:
			d.whole(&d.table[handle])
		default:
			d.change(&d.table[handle])
		}
		d.listed[handle], d.changed = d.serial, append(d.changed, int32(handle))
	}
	return d.err
}

func (d *decoder) readEffects() {
	before := d.memory
	for n := d.count(len(d.in)); n > 0; n-- {
		number := d.count(len(d.effectTypes) - 1)
		if d.err != nil {
			break
		}
		l := d.effectTypes[number]
		if !d.spend(int64(entryCost + 8*l.lanes + blobCost*len(l.blobs))) {
			break
		}
		values := aether.StateValues{Lanes: make([]int64, l.lanes), Blobs: make([]aether.StateBlob, len(l.blobs))}
		d.values(l, values.Lanes, values.Blobs)
		d.effects = append(d.effects, aether.EffectState{Type: l.Types[0], StateValues: values})
	}
	d.effectsMemory = d.memory - before
}

func (d *decoder) vacate(en *entry) {
	delete(d.living, en.id)
	d.memory, *en = d.memory-int(en.memory), entry{}
}

func (d *decoder) whole(en *entry) {
	id := aether.NetworkID(d.unsigned())
	if en.layout != nil && en.id == id {
		d.vacate(en)
	}
	l, before := d.layout(), d.memory
	if en.layout != nil || d.living[id] || l == nil || slices.ContainsFunc(l.Types, func(t *aether.StateType) bool { return t.Resource != (id == 0) }) {
		d.fail(errMalformed)
		return
	}
	if !d.spend(int64(16*l.lanes + blobCost*len(l.blobs))) {
		return
	}
	*en, d.living[id] = entry{id: id, layout: l, lanes: make([]int64, 2*l.lanes), blobs: make([]aether.StateBlob, len(l.blobs))}, true
	d.values(l, en.lanes, en.blobs)
	for i := 0; i < len(l.blobs) && d.err == nil; i++ {
		en.costs = append(en.costs, int32(l.blobs[i].cost(&en.blobs[i], en.lanes[l.blobs[i].lane])))
	}
	en.memory = int32(d.memory - before)
}

func (d *decoder) layout() *layout {
	number := d.count(min(len(d.defined), maxLayouts-1))
	if number < len(d.defined) {
		return d.defined[number]
	}
	from, of := d.in, new(aether.StateLayout)
	for n := d.count(len(d.types)); n > 0; n-- {
		t := d.types[d.count(len(d.types)-1)]
		if slices.Contains(of.Types, t) {
			d.fail(errMalformed)
		}
		of.Types = append(of.Types, t)
	}
	if d.err != nil {
		return nil
	}
	key := string(from[:len(from)-len(d.in)])
	if d.layouts[key] == nil {
		l := measure(of)
		if d.layoutsMemory += l.cost() + 8*len(of.Types); !d.spend(0) {
			return nil
		}
		d.layouts[key] = l
	}
	d.defined = append(d.defined, d.layouts[key])
	return d.layouts[key]
}

func (l *layout) cost() int {
	cost := entryCost + 16*len(l.blobs)
	for _, field := range l.blobs {
		if field.element != nil {
			cost += field.element.cost()
		}
	}
	return cost
}

func (d *decoder) values(l *layout, lanes []int64, blobs []aether.StateBlob) {
	for i := range l.lanes {
		lanes[i] = d.signed()
	}
	for i, field := range l.blobs {
		blobs[i] = d.blob(field, lanes[field.lane])
	}
}

func (d *decoder) blob(field blobField, length int64) (blob aether.StateBlob) {
	l := field.element
	if l == nil {
		if data := d.bytes(length); d.spend(int64(len(data))) {
			blob.Bytes = slices.Clone(data)
		}
		return blob
	}
	if length < 0 || length > maxElements || length*int64(l.lanes) > int64(len(d.in)) {
		d.fail(errMalformed)
	}
	// An element without fields takes no bytes, but it does take a reader's time.
	if !d.spend(length * int64(1+8*l.lanes+blobCost*len(l.blobs))) {
		return blob
	}
	blob.Elements = aether.StateValues{Lanes: make([]int64, int(length)*l.lanes), Blobs: make([]aether.StateBlob, int(length)*len(l.blobs))}
	for i := 0; i < int(length) && l.lanes > 0 && d.err == nil; i++ {
		d.values(l, blob.Elements.Lanes[i*l.lanes:], blob.Elements.Blobs[i*len(l.blobs):])
	}
	return blob
}

func (d *decoder) change(en *entry) {
	lanes, changes := en.split()
	for i := range lanes {
		changes[i] += d.signed()
		lanes[i] += changes[i]
	}
	for i, field := range en.layout.blobs {
		switch d.count(blobPatched) {
		case blobWhole:
			d.replaceBlob(en, i)
		case blobPatched:
			d.patch(en, i)
		default:
			if changes[field.lane] != 0 {
				d.fail(errMalformed)
			}
		}
	}
}

// cost returns what reading a blob spent.
func (f blobField) cost(blob *aether.StateBlob, length int64) int {
	l := f.element
	if l == nil {
		return len(blob.Bytes)
	}
	cost := int(length) + 8*len(blob.Elements.Lanes) + blobCost*len(blob.Elements.Blobs)
	for i := range blob.Elements.Blobs {
		inner := l.blobs[i%len(l.blobs)]
		cost += inner.cost(&blob.Elements.Blobs[i], blob.Elements.Lanes[i/len(l.blobs)*l.lanes+inner.lane])
	}
	return cost
}
