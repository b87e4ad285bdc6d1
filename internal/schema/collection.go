package schema

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// A map is a slice of entries in the order of their keys, so that equal maps give equal bytes and a change to one moves nothing else.

// KeyName ends the path of a map's key. No field of a struct can have it.
const KeyName = "[key]"

// collection compiles the elements of a slice, or the entries of a map.
func (c *compiler) collection(f *Field, at place, tag Tag) (err error) {
	f.blob(tag, MaxElements)
	inner, inside := tag.over(Tag{}), place{at.name + "[]", at.key, 0, at.depth + 1}
	delete(inner.Options, "maxlen")
	if f.GoType.Kind() == reflect.Slice {
		if f.Element, err = c.compile(f.GoType.Elem(), inside, "", inner); err == nil {
			f.Element.adoptGenerated() // it differs under an enclosing tag, and then the table serves
		}
		return err
	}
	// A key takes no tag and no codec, either of which could make two keys one.
	key := Field{GoType: f.GoType.Key(), Size: f.GoType.Key().Size()}
	switch kind := key.GoType.Kind(); {
	case kind == reflect.String:
		key.blob(Tag{}, MaxBytes)
	case kind < reflect.Int || kind > reflect.Uint64 || key.number(key.GoType, Tag{}) != nil:
		return c.refuse(at, errors.New("a map's keys must be integers or strings; use one of those, a slice, or implement Codec"))
	}
	pair := reflect.StructOf([]reflect.StructField{{Name: "Key", Type: key.GoType}, {Name: "Value", Type: f.GoType.Elem()}})
	defer c.enter(pair)()
	f.Element, f.Keyed, inside.offset = c.out, true, pair.Field(1).Offset
	if err := c.add(key, place{name: inside.name + KeyName}, Tag{}); err != nil {
		return err
	}
	return c.tagged(f.GoType.Elem(), inside, "", inner)
}

// OwnerInElement returns a field that is tagged owner inside a collection that is not, or nil. A collection is sent whole.
func (t *Type) OwnerInElement() *Field {
	for i := range t.Fields {
		element := t.Fields[i].Element
		if element == nil || t.Fields[i].Owner {
			continue
		}
		if at := slices.IndexFunc(element.Fields, func(f Field) bool { return f.Owner }); at >= 0 {
			return &element.Fields[at]
		}
		if f := element.OwnerInElement(); f != nil {
			return f
		}
	}
	return nil
}

// sliceHeader is how Go lays out a slice of any element type.
type sliceHeader struct {
	data        unsafe.Pointer
	length, cap int
}

// Len returns the number of a collection's elements.
func (f *Field) Len(value unsafe.Pointer) int {
	if f.Keyed {
		return f.Value(value).Len()
	}
	return (*sliceHeader)(f.In(value)).length
}

// memory returns what a collection of this length counts towards MaxDecoded. A map has a header, and room for eight.
func (f *Field) memory(length int) int {
	size := uint64(max(1, f.Element.Size))
	if f.Keyed {
		return int(min(48+uint64(max(length, 8*min(length, 1)))*size, MaxDecoded+1))
	}
	return int(min(uint64(length)*size, MaxDecoded+1))
}

// entry is memory for one entry of a map.
type entry struct {
	at         unsafe.Pointer
	key, value reflect.Value
}

// newEntry returns a zero entry of a Keyed field.
func (f *Field) newEntry() entry {
	pair := reflect.New(f.Element.GoType)
	return entry{pair.UnsafePointer(), pair.Elem().Field(0), pair.Elem().Field(1)}
}

func (e entry) put(m reflect.Value) { m.SetMapIndex(e.key, e.value) }

// Walker visits the elements of collections without allocating. The zero value is ready.
type Walker struct{ maps map[*Field]*entries }

// entries is a map's content, copied out.
type entries struct {
	one   entry
	all   reflect.Value // an array
	order []sortKey
}

type sortKey struct {
	number uint64
	index  uintptr
}

func (w *Walker) entriesOf(f *Field) *entries {
	if w.maps[f] == nil {
		if w.maps == nil {
			w.maps = map[*Field]*entries{}
		}
		w.maps[f] = &entries{one: f.newEntry(), all: reflect.Zero(reflect.SliceOf(f.Element.GoType))}
	}
	return w.maps[f]
}

// Each visits a collection's elements in any order. A map's entry is a copy, which it stores if visit returns true.
func (w *Walker) Each(f *Field, value unsafe.Pointer, visit func(element unsafe.Pointer) (changed bool)) {
	if !f.Keyed {
		slice := (*sliceHeader)(f.In(value))
		for i := range uintptr(slice.length) {
			visit(unsafe.Add(slice.data, i*f.Element.Size))
		}
		return
	}
	m, one := f.Value(value), w.entriesOf(f).one
	for next := m.MapRange(); next.Next(); {
		one.key.SetIterKey(next)
		one.value.SetIterValue(next)
		if visit(one.at) {
			one.put(m)
		}
	}
}

// Elements is a collection in its order. A map's is valid until the walker next orders that field.
type Elements struct {
	Len   int
	first unsafe.Pointer
	size  uintptr
	order []sortKey
}

// At returns an element.
func (e *Elements) At(i int) unsafe.Pointer {
	if e.order != nil {
		return unsafe.Add(e.first, e.order[i].index*e.size)
	}
	return unsafe.Add(e.first, uintptr(i)*e.size)
}

// InOrder returns a collection's elements.
func (w *Walker) InOrder(f *Field, value unsafe.Pointer) Elements {
	list := Elements{Len: f.Len(value), size: f.Element.Size}
	if !f.Keyed {
		list.first = (*sliceHeader)(f.In(value)).data
		return list
	}
	s, key := w.entriesOf(f), &f.Element.Fields[0]
	if s.all.Len() < list.Len {
		s.all = reflect.MakeSlice(s.all.Type(), list.Len+list.Len/4, list.Len+list.Len/4)
	}
	list.first, s.order = s.all.UnsafePointer(), s.order[:0]
	w.Each(f, value, func(entry unsafe.Pointer) bool {
		index := uintptr(len(s.order))
		f.Element.Copy(unsafe.Add(list.first, index*list.size), entry)
		s.order = append(s.order, sortKey{key.rank(entry), index})
		return false
	})
	slices.SortFunc(s.order, func(a, b sortKey) int {
		if a.number != b.number || key.Kind != Blob {
			return cmp.Compare(a.number, b.number)
		}
		return strings.Compare(*(*string)(unsafe.Add(list.first, a.index*list.size)), *(*string)(unsafe.Add(list.first, b.index*list.size)))
	})
	list.order = s.order
	return list
}

// rank returns a number that orders integer keys, and strings by their first eight bytes.
func (f *Field) rank(entry unsafe.Pointer) (rank uint64) {
	switch {
	case f.Kind == Blob:
		text := *(*string)(entry)
		for i := range min(len(text), 8) {
			rank |= uint64(text[i]) << (56 - 8*i)
		}
		return rank
	case f.Signed:
		return uint64(f.loadInteger(entry, true)) ^ 1<<63
	}
	return uint64(f.loadInteger(entry, false))
}

// keyOrder checks that a map's keys rise.
type keyOrder struct {
	started bool
	rank    uint64
	text    string
}

func (o *keyOrder) rises(key *Field, entry unsafe.Pointer) bool {
	last := *o
	if *o = (keyOrder{started: true, rank: key.rank(entry)}); key.Kind == Blob {
		o.text = *(*string)(entry)
	}
	return !last.started || cmp.Or(cmp.Compare(o.rank, last.rank), strings.Compare(o.text, last.text)) > 0
}

// entries reads a map's, and puts them in m unless it is only checking.
func (d *Decoder) entries(f *Field, m reflect.Value, length int) error {
	var order keyOrder
	for entry := d.walker.entriesOf(f).one; length > 0; length-- {
		if err := d.value(f.Element, entry.at); err != nil {
			return err
		}
		if !order.rises(&f.Element.Fields[0], entry.at) {
			return ErrMalformed
		}
		if !d.checking {
			entry.put(m)
		}
	}
	return nil
}
