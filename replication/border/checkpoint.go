package border

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
)

// A checkpoint describes its own types, so that a later build opens it. Its format may only ever gain new versions.
const magic, format = "AEZN", 1

var errDamaged = errors.New("it is damaged, or is no zone's checkpoint")

// WantsCheckpoint reports whether a zone is waiting for one of this zone's to be stored.
func (z *Zone) WantsCheckpoint() bool {
	for _, i := range z.listBusy() {
		if q := &z.peers[i].question; q.open && z.receipts.stored < q.needs {
			return true
		}
	}
	return false
}

// Checkpoint encodes the zone with its entities and players. Call stored once the bytes are safe.
func (z *Zone) Checkpoint(world *Letter) (data []byte, stored func()) {
	w, tick := new(bitio.Writer), z.tick
	if z.restored && z.phase != running {
		tick = z.storedTick // the world is still as it was then
	}
	writeNumbers(w, format, uint64(z.Self), uint64(len(z.peers)), uint64(z.Map.Columns), uint64(z.Map.Rows), z.Incarnation(z.Self), uint64(tick))
	z.Types.write(w)
	z.Map.write(w)
	receipts, received := z.receipts.count(), make([]uint64, len(z.peers))
	z.receipts.write(w, receipts)
	for i := range z.peers {
		p := &z.peers[i].post
		received[i] = p.received
		writeNumbers(w, p.received, p.last, uint64(p.kept.Len()))
		for at := range p.kept.Len() {
			l := p.kept.At(at)
			writeNumbers(w, l.number, l.after, uint64(l.tick))
			w.Block(l.data)
		}
	}
	world.write(w)
	data = append([]byte(magic), w.Bytes()...)
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), func() { z.stored(tick, receipts, received) }
}

func (z *Zone) stored(tick netid.Tick, receipts int, received []uint64) {
	z.storedTick, z.receipts.stored = max(z.storedTick, tick), max(z.receipts.stored, receipts)
	for i, number := range received {
		p := &z.stir(i).post
		p.owed, p.covered = p.owed || number > p.covered, max(p.covered, number)
	}
	switch {
	case z.phase != storing:
	case z.restored:
		z.phase = settling
		z.askAgain()
	default:
		// With no checkpoint before this one, the zone has never sent or taken anything.
		z.phase, z.runningSince = running, z.tick
	}
}

// Restore makes a new zone the next incarnation of the one that stored a checkpoint, and returns its entities and players.
func (z *Zone) Restore(data []byte) (*Letter, error) {
	end := len(data) - crc32.Size
	if end < len(magic) || !bytes.HasPrefix(data, []byte(magic)) || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, errDamaged
	}
	in := new(bitio.Reader)
	in.Reset(data[len(magic):end])
	if version := in.Sized(); version != format {
		return nil, fmt.Errorf("it has format %d, from a later release; upgrade", version)
	}
	self, zones, columns, rows := in.Sized(), in.Sized(), in.Sized(), in.Sized()
	if self != uint64(z.Self) || zones != uint64(len(z.peers)) || columns != uint64(z.Map.Columns) || rows != uint64(z.Map.Rows) {
		return nil, fmt.Errorf("it is of zone %d of %d on a grid of %d by %d, and the map now has %d on %d by %d; keep a world's map as it was, or start a new world under another name",
			self, zones, columns, rows, len(z.peers), z.Map.Columns, z.Map.Rows)
	}
	z.restored, z.peers[z.Self].incarnation, z.storedTick = true, in.Sized()+1, netid.Tick(in.Sized())
	c := &converter{from: readTypes(in), to: z.Types, conversions: map[int]*schema.Conversion{}}
	if c.from.hash() == z.Types.hash() {
		c = &converter{from: z.Types}
	}
	z.Map.read(in)
	readReceipts(in, z.receipts.list.Push)
	for i := range z.peers {
		p := &z.peers[i].post
		p.received, p.last = in.Sized(), in.Sized()
		for count := in.Count(math.MaxInt32, 4); count > 0 && !in.Failed(); count-- {
			p.keep(keptLetter{in.Sized(), in.Sized(), netid.Tick(in.Sized()), c.letter(in)})
		}
	}
	world := new(Letter)
	if world.read(in, c.from); !in.Done() {
		return nil, errDamaged
	}
	if world.For == z.Incarnation(z.Self) {
		z.resumes = world.Hops + 1
	}
	if c.to != nil {
		world.convert(c)
	}
	return world, nil
}

// letter reads a kept letter, in this build's types.
func (c *converter) letter(in *bitio.Reader) []byte {
	data := in.Block(nil, math.MaxInt32)
	if c.to == nil {
		return data
	}
	var l Letter
	var w bitio.Writer
	if !l.parse(data, c.from) {
		in.Fail()
		return nil
	}
	l.convert(c)
	l.write(&w)
	return w.Bytes()
}
