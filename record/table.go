package record

import "github.com/aethernet-go/aether"

// Limits on what frames can make a reader hold.
const (
	maxLayouts  = 1 << 16
	maxElements = 1 << 16
	// maxPatched bounds the bytes of a blob that a patch makes.
	maxPatched = 64 << 20
	maxLevel   = 1 << 16
	maxMemory  = 1 << 30
)

// The flags of a frame.
const (
	flagPaused = 1 << iota
	flagLevel
	flagEffects
)

// entry is what the writer and the reader both remember of an entity. Its place in their table is its handle.
type entry struct {
	id aether.NetworkID
	// layout is nil for a vacant handle.
	layout *layout
	// lanes holds the lanes, and then the last change of each.
	lanes []int64
	blobs []aether.StateBlob
	// A reader has the memory of each blob in costs. Where patched has bytes, those stand for the blob.
	costs   []int32
	patched [][]byte
	// next is the writer's guess at the handle that follows in a frame, and memory the reader's count of bytes.
	next, memory int32
}

func (e *entry) split() (lanes, changes []int64) {
	return e.lanes[:e.layout.lanes], e.lanes[e.layout.lanes:]
}

// layout is a list of types, measured.
type layout struct {
	*aether.StateLayout
	lanes int
	blobs []blobField
	// number is its place among the layouts that the writer has defined since the key frame whose serial is key.
	number, key int
}

// blobField is a field with a blob, and its lane, which holds the length.
type blobField struct {
	lane int
	// element is nil unless it is a collection.
	element *layout
}

func measure(of *aether.StateLayout) *layout {
	l := &layout{StateLayout: of}
	for _, t := range of.Types {
		l.add(t.Fields)
	}
	return l
}

func measureType(t *aether.StateType) *layout {
	return measure(&aether.StateLayout{Types: []*aether.StateType{t}})
}

func (l *layout) add(fields []aether.StateField) {
	for i := range fields {
		if f := &fields[i]; f.Kind == aether.FieldSlice || f.Kind == aether.FieldMap {
			element := new(layout)
			element.add(f.Element)
			l.blobs = append(l.blobs, blobField{l.lanes, element})
		} else if f.HasBlob() {
			l.blobs = append(l.blobs, blobField{lane: l.lanes})
		}
		l.lanes += fields[i].Lanes()
	}
}
