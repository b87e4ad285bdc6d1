package border

import (
	"encoding/binary"
	"hash/fnv"
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
)

const (
	maxTypes = 1 << 12
	// maxOutlined bounds the fields of a checkpoint's types.
	maxOutlined = 1 << 18
)

// Body is all that travels of one entity, resource or message: its values at the fine step, secrets and all.
type Body struct {
	ID netid.ID
	// Epoch rises with each hand-over. Of two copies of an entity, the lower is stale.
	Epoch  uint64
	Layout *Layout
	Lanes  []int64
	Blobs  []schema.Payload
}

// Layout is a list of types, and where a body has each one's values.
type Layout struct {
	Parts        []Part
	Lanes, Blobs int
	groups       []group
}

// group is a few lanes of one part.
type group struct {
	from, to int
	part     uint64
}

// Part is one type of a layout, by its index in the Types.
type Part struct{ Type, Lane, End, Blob int }

// Part returns the part of a type, or nil.
func (l *Layout) Part(index int) *Part {
	for i := range l.Parts {
		if l.Parts[i].Type == index {
			return &l.Parts[i]
		}
	}
	return nil
}

// Types is all that bodies can hold. Zones talk only if theirs are the same.
type Types struct {
	List []*schema.Type
	// Names tell apart a type's uses, such as a component and a message.
	Names   []string
	layouts map[string]*Layout
	key     []byte
	indices []int
}

// Add lists a type, and returns its index.
func (t *Types) Add(name string, added *schema.Type) int {
	t.List, t.Names = append(t.List, added), append(t.Names, name)
	return len(t.List) - 1
}

// Layout returns the one layout of some types.
func (t *Types) Layout(indices ...int) *Layout {
	t.key = t.key[:0]
	for _, i := range indices {
		t.key = binary.AppendUvarint(t.key, uint64(i))
	}
	if l := t.layouts[string(t.key)]; l != nil {
		return l
	}
	l := new(Layout)
	for _, i := range indices {
		l.Parts = append(l.Parts, Part{i, l.Lanes, l.Lanes + t.List[i].Lanes, l.Blobs})
		for end := l.Lanes + t.List[i].Lanes; l.Lanes < end; l.Lanes = min(l.Lanes+groupLanes, end) {
			l.groups = append(l.groups, group{l.Lanes, min(l.Lanes+groupLanes, end), PartBit(len(l.Parts) - 1)})
		}
		for _, f := range t.List[i].Fields {
			if f.Kind == schema.Blob {
				l.Blobs++
			}
		}
	}
	if t.layouts == nil {
		t.layouts = map[string]*Layout{}
	}
	t.layouts[string(t.key)] = l
	return l
}

func (t *Types) write(w *bitio.Writer) {
	w.Sized(uint64(len(t.List)))
	for i, each := range t.List {
		w.Block([]byte(t.Names[i]))
		each.WriteOutline(w)
	}
}

func readTypes(in *bitio.Reader) *Types {
	t, room := new(Types), maxOutlined
	for range in.Count(maxTypes, 8) {
		name := string(in.Block(nil, 2*schema.MaxName))
		outline, err := schema.ReadOutline(in, name, &room)
		if err != nil {
			in.Fail()
			break
		}
		t.Add(name, outline)
	}
	return t
}

func (t *Types) hash(more ...uint64) uint32 {
	var w bitio.Writer
	t.write(&w)
	writeNumbers(&w, more...)
	h := fnv.New32a()
	h.Write(w.Bytes())
	return h.Sum32()
}

func (b *Body) write(w *bitio.Writer) {
	wire.WriteID(w, b.ID, 0)
	w.Sized(b.Epoch)
	w.Small(uint64(len(b.Layout.Parts)))
	for _, p := range b.Layout.Parts {
		w.Small(uint64(p.Type))
	}
	writeLanes(w, b.Lanes)
	for _, blob := range b.Blobs {
		wire.WritePayload(w, blob, 0)
	}
}

func (b *Body) read(in *bitio.Reader, t *Types) {
	b.ID, b.Epoch, t.indices = wire.ReadID(in, 0), in.Sized(), t.indices[:0]
	for count := in.Small(); count > 0 && !in.Failed(); count-- {
		index := in.Small()
		if index >= uint64(len(t.List)) || len(t.indices) > 0 && int(index) <= t.indices[len(t.indices)-1] {
			in.Fail()
		}
		t.indices = append(t.indices, int(index))
	}
	if in.Failed() {
		t.indices = t.indices[:0]
	}
	b.Layout = t.Layout(t.indices...)
	b.Lanes, b.Blobs = make([]int64, b.Layout.Lanes), make([]schema.Payload, b.Layout.Blobs)
	readLanes(in, b.Lanes)
	for i := range b.Blobs {
		wire.ReadPayload(in, &b.Blobs[i], 0)
	}
}

func writeLanes(w *bitio.Writer, lanes []int64) {
	for _, lane := range lanes {
		if w.Bool(lane != 0) {
			w.Sized(bitio.Zigzag(lane))
		}
	}
}

// readLanes adds what it reads.
func readLanes(in *bitio.Reader, lanes []int64) {
	for i := range lanes {
		if in.Bool() {
			lanes[i] += bitio.Unzigzag(in.Sized())
		}
	}
}

// converter turns bodies of another build's types into this one's, by name. What has no match is dropped.
type converter struct {
	from, to    *Types
	conversions map[int]*schema.Conversion
	blobs       schema.Converter
}

func (c *converter) convert(b *Body) {
	var indices []int
	sources := map[int]Part{}
	for _, p := range b.Layout.Parts {
		if at := slices.Index(c.to.Names, c.from.Names[p.Type]); at >= 0 {
			indices, sources[at] = append(indices, at), p
		}
	}
	slices.Sort(indices)
	old := *b
	b.Layout = c.to.Layout(slices.Compact(indices)...)
	b.Lanes, b.Blobs = make([]int64, b.Layout.Lanes), make([]schema.Payload, 0, b.Layout.Blobs)
	for _, p := range b.Layout.Parts {
		source := sources[p.Type]
		from, to := c.from.List[source.Type], c.to.List[p.Type]
		if c.conversions[source.Type] == nil {
			c.conversions[source.Type] = schema.NewConversion(from, to)
		}
		conversion := c.conversions[source.Type]
		conversion.Lanes(b.Lanes[p.Lane:p.End], old.Lanes[source.Lane:source.End], schema.FineBits, true)
		for i := range to.Fields {
			if to.Fields[i].Kind == schema.Blob {
				b.Blobs = append(b.Blobs, c.blob(conversion, i, old.Blobs[source.Blob:]))
			}
		}
	}
}

func (c *converter) blob(conversion *schema.Conversion, field int, blobs []schema.Payload) schema.Payload {
	source, at := conversion.Source(field)
	if source == nil {
		return schema.Payload{}
	}
	for _, f := range conversion.From.Fields[:at] {
		if f.Kind == schema.Blob {
			blobs = blobs[1:]
		}
	}
	payload, _ := c.blobs.Blob(conversion, field, blobs[0]) // what no longer fits is the zero value
	return payload.Clone()
}
