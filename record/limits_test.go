package record

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
)

func TestABlockOver256MiBIsNeitherWrittenNorRead(t *testing.T) {
	a := assembler{}
	_, err := a.add(nil, &aether.StateFrame{Tick: 1, TickRate: 60})
	require.NoError(t, err)
	a.encoder.out = make([]byte, 256<<20+1) // never touched, so it costs no memory
	out, err := a.finish(nil)
	require.ErrorContains(t, err, "tick 1 takes 268435457 bytes, and the limit is 268435456")
	assert.Empty(t, out)

	for size, want := range map[uint32]error{256 << 20: ErrCut, 256<<20 + 1: ErrCorrupt} {
		header := make([]byte, headerSize)
		header[0] = schemaBlock
		le.PutUint32(header[1:], 1)
		le.PutUint32(header[5:], size)
		le.PutUint32(header[29:], checksum(header[:29]))
		_, err := Open(bytes.NewReader(append(preamble(), header...)))
		assert.ErrorIs(t, err, want)
	}
}

func TestASchemaOver64MiBIsNeitherWrittenNorRead(t *testing.T) {
	name := strings.Repeat("x", 64<<20)
	out, err := new(assembler).add(nil, &aether.StateFrame{Tick: 1, TickRate: 60, Types: []*aether.StateType{{Name: name}}})
	require.ErrorContains(t, err, "the limit is 67108864")
	assert.Empty(t, out)

	text := bytes.Repeat([]byte(" "), 64<<20+1)
	copy(text, `{"tickRate":60}`)
	require.NoError(t, readSchema(text[:100], new(Info)))
	assert.Error(t, readSchema(text, new(Info)))
}

func firstFrame(file []byte) error {
	reader, err := Open(bytes.NewReader(file))
	if err == nil {
		_, err = reader.Next()
	}
	return err
}

// An element without fields counts as a byte and allocates none, so the limit is reached cheaply.
func TestAFileWhoseStateTakesOver1GiBIsRefused(t *testing.T) {
	const schema = `{"tickRate":60,"types":[{"name":"T","fields":[{"name":"F","kind":"slice","element":[{"name":"G","kind":"slice"}]}]}]}`
	file := func(rows int) []byte {
		// Tick 1, no flags, none removed; one whole entity, with ID 1 and a new layout of type 0.
		frame := binary.AppendVarint([]byte{1, 0, 0, 1, 2, 1, 0, 1, 0}, int64(rows))
		return Wrapper()([]byte(schema), append(frame, bytes.Repeat(binary.AppendVarint(nil, 1<<16), rows)...))
	}
	require.NoError(t, firstFrame(file(1<<14-32)))
	err := firstFrame(file(1 << 14))
	assert.ErrorIs(t, err, ErrCorrupt)
	assert.ErrorContains(t, err, "more than 1 GiB")
}

func TestAWorldWhoseStateTakesOver1GiBIsNotWritten(t *testing.T) {
	empty := aether.StateField{Name: "G", Kind: aether.FieldSlice}
	kind := &aether.StateType{Name: "T", Fields: []aether.StateField{{Name: "F", Kind: aether.FieldSlice, Element: []aether.StateField{empty}}}}
	write := func(rows int) error {
		elements := aether.StateValues{Lanes: slices.Repeat([]int64{1 << 16}, rows), Blobs: make([]aether.StateBlob, rows)}
		entity := aether.EntityState{ID: 1, Layout: &aether.StateLayout{Types: []*aether.StateType{kind}}}
		entity.Lanes, entity.Blobs = []int64{int64(rows)}, []aether.StateBlob{{Elements: elements}}
		_, err := new(assembler).add(nil, &aether.StateFrame{Tick: 1, TickRate: 60, Types: entity.Layout.Types, Entities: []aether.EntityState{entity}})
		return err
	}
	assert.NoError(t, write(1<<14-32))
	assert.ErrorContains(t, write(1<<14), "more than 1 GiB")
}

func TestAWorldWithMoreSetsOfComponentsThanAReaderTakesIsNotWritten(t *testing.T) {
	frame := &aether.StateFrame{Tick: 1, TickRate: 60}
	for range 17 {
		frame.Types = append(frame.Types, &aether.StateType{Name: "T"})
	}
	for set := range 1<<16 + 1 {
		layout := new(aether.StateLayout)
		for i, kind := range frame.Types {
			if set>>i&1 != 0 {
				layout.Types = append(layout.Types, kind)
			}
		}
		frame.Entities = append(frame.Entities, aether.EntityState{ID: aether.NetworkID(set + 1), Layout: layout})
	}
	write := func() ([]byte, error) {
		a := assembler{}
		file, err := a.add(nil, frame)
		if err != nil {
			return nil, err
		}
		return a.finish(file)
	}
	_, err := write()
	require.ErrorContains(t, err, "the limit is 65536")

	frame.Entities = slices.Delete(frame.Entities, 0, 1)
	file, err := write()
	require.NoError(t, err)
	assert.NoError(t, firstFrame(file))
}
