package schema_test

import (
	"reflect"
	"strings"
	"testing"
	"unsafe"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
)

type item struct {
	Name   string  `net:"maxlen=8"`
	Weight float32 `net:"step=0.5"`
	Marks  []int8
}

type everything struct {
	Flag   bool
	Kind   uint8 `net:"enum=5"`
	Count  int
	Exact  float32
	Speed  float64 `net:"min=-10,max=10,step=0.5"`
	Facing Quat
	Grid   [2][2]uint16
	Raw    []byte
	Items  []item
	Note   note
}

func example() everything {
	return everything{true, 4, -70000, 0.1, -9.5, Quat{W: 1}, [2][2]uint16{{1, 2}, {3, 4}}, []byte{0, 255}, []item{{"é", 1.5, []int8{-1}}, {}}, note{"hi"}}
}

func TestStringsSlicesArraysStructsAndCodecsArrive(t *testing.T) {
	w := newWire[everything](t, "")
	assert.Equal(t, example(), w.send(example()))
	assert.Equal(t, everything{Facing: Quat{W: 1}}, w.send(everything{}))

	sent, got := example(), everything{}
	encoder, decoder := schema.Encoder{Env: w.env}, schema.Decoder{Env: w.env}
	for _, f := range w.Fields {
		if f.Kind == schema.Blob {
			payload, err := encoder.Blob(&f, unsafe.Pointer(&sent))
			require.NoError(t, err)
			blob, err := decoder.Blob(&f, payload)
			require.NoError(t, err)
			f.Assign(unsafe.Pointer(&got), blob)
		}
	}
	assert.Equal(t, everything{Raw: sent.Raw, Items: sent.Items, Note: sent.Note}, got)
}

func TestEntitiesTravelAsNetworkIDs(t *testing.T) {
	world := ecs.NewWorld()
	here, there := world.NewEntity(), world.NewEntity()
	type squad struct {
		Leader  ecs.Entity
		Members []ecs.Entity
	}
	w := newWire[squad](t, "")
	w.env.ID = func(e ecs.Entity) netid.ID { return map[ecs.Entity]netid.ID{here: 7}[e] }
	w.env.Entity = func(id netid.ID) ecs.Entity { return map[netid.ID]ecs.Entity{7: there}[id] }
	assert.Equal(t, squad{there, []ecs.Entity{{}, there}}, w.send(squad{here, []ecs.Entity{{}, here}}))
	assert.Equal(t, there, w.quantize(squad{Leader: here}).Leader)

	payload, _ := w.encode(squad{})
	for _, refs := range [][]netid.ID{nil, {7, 7}} {
		_, err := w.decode(schema.Payload{Data: payload.Data, Refs: refs})
		assert.ErrorIs(t, err, schema.ErrMalformed)
	}
}

func TestCodecOptionCoversATypeThatTagsCannot(t *testing.T) {
	type bag struct{ Flags map[byte]bool }
	table, err := schema.Compile(reflect.TypeFor[bag](), schema.Options{Codecs: map[reflect.Type]*schema.Codec{
		reflect.TypeFor[map[byte]bool](): {
			Encode: func(dst []byte, value unsafe.Pointer) []byte {
				for flag := range *(*map[byte]bool)(value) {
					dst = append(dst, flag)
				}
				return dst
			},
			Decode: func(value unsafe.Pointer, src []byte) error {
				*(*map[byte]bool)(value) = map[byte]bool{src[0]: true}
				return nil
			},
		},
	}})
	require.NoError(t, err)
	w := &wire[bag]{Type: table, t: t, env: schema.NoEntities()}
	assert.Equal(t, bag{map[byte]bool{9: true}}, w.send(bag{map[byte]bool{9: true}}))
}

func TestCodecStartsFromZeroAndItsFailuresAreErrors(t *testing.T) {
	w := newWire[note](t, "")
	for text, want := range map[string]string{"!": "panicked: a careless codec", "?": "a careful codec"} {
		payload, _ := w.encode(note{text})
		_, err := w.decode(payload)
		assert.ErrorContains(t, err, want)
	}
	for _, text := range []string{"new", ""} {
		payload, _ := w.encode(note{text})
		reused, decoder := note{"old"}, schema.Decoder{Env: w.env}
		require.NoError(t, decoder.Value(w.Type, unsafe.Pointer(&reused), payload, 0))
		assert.Equal(t, text, reused.text)
	}
}

func failure[F any](t *testing.T, tag string, v F) error {
	_, err := newWire[F](t, tag).encode(v)
	return err
}

func TestValuePastALimitIsRefusedByTheSender(t *testing.T) {
	newWire[string](t, "maxlen=3").send("abc")
	assert.ErrorContains(t, failure(t, "maxlen=3", "abcd"), "F has length 4, and the limit is 3")

	newWire[[]bool](t, "").send(make([]bool, schema.MaxElements))
	assert.ErrorContains(t, failure(t, "", make([]bool, schema.MaxElements+1)), "the limit is 65536")

	half := strings.Repeat("x", schema.MaxBytes/2)
	newWire[[2]string](t, "").send([2]string{half, half[10:]})
	assert.ErrorContains(t, failure(t, "", [2]string{half, half}), "the limit is 524288")
	assert.ErrorContains(t, failure(t, "", half+half+"x"), "the limit is 524288")

	type padded struct {
		Unsent [1024]byte `net:"-"`
	}
	most := make([]padded, schema.MaxDecoded/1024)
	newWire[[2][]padded](t, "").send([2][]padded{most})
	assert.ErrorContains(t, failure(t, "", [2][]padded{most, most[:1]}), "more than 4194304 bytes of memory")
}

func malformed[F any](t *testing.T, tag string, write func(*bitio.Writer)) {
	t.Helper()
	var out bitio.Writer
	write(&out)
	_, err := newWire[F](t, tag).decode(schema.Payload{Data: out.Bytes()})
	assert.ErrorIs(t, err, schema.ErrMalformed, "%T %s", *new(F), tag)
}

func TestBytesThatNoEncoderWroteAreRefused(t *testing.T) {
	malformed[uint8](t, "enum=5", func(w *bitio.Writer) { w.Write(5, 3) })
	malformed[int16](t, "", func(w *bitio.Writer) { schema.WriteLane(w, 1<<15, 0, 0) })
	malformed[float32](t, "", func(w *bitio.Writer) { w.Write(1<<32-1, 32) })
	malformed[bool](t, "", func(w *bitio.Writer) { w.Write(1, 9) })
	malformed[string](t, "maxlen=1", func(w *bitio.Writer) { w.Block([]byte("ab")) })
	malformed[Quat](t, "", func(w *bitio.Writer) { w.Write(0, 32) })
	malformed[[]struct {
		Unsent [1024]byte `net:"-"`
	}](t, "", func(w *bitio.Writer) { w.Sized(schema.MaxElements) })

	short := newWire[string](t, "maxlen=1")
	_, err := new(schema.Decoder).Blob(&short.Fields[0], schema.Payload{Data: []byte("ab")})
	assert.ErrorIs(t, err, schema.ErrMalformed)

	w := newWire[everything](t, "")
	payload, _ := w.encode(example())
	for cut := range payload.Data {
		_, err := w.decode(schema.Payload{Data: payload.Data[:cut]})
		assert.Error(t, err, cut)
	}
}

func TestShortPayloadCannotClaimALongSlice(t *testing.T) {
	var out bitio.Writer
	out.Sized(schema.MaxElements)
	got, err := newWire[[]Vec3](t, "").decode(schema.Payload{Data: out.Bytes()})
	assert.ErrorIs(t, err, schema.ErrMalformed)
	assert.Zero(t, cap(got))
}

func TestNumbersAreEncodedAndDecodedWithoutAllocating(t *testing.T) {
	w, value := newWire[struct {
		Vec3
		Quat
	}](t, ""), new([7]float64)
	encoder, decoder, lanes := schema.Encoder{Env: w.env}, schema.Decoder{Env: w.env}, make([]int64, w.Lanes)
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		w.Pack(lanes, unsafe.Pointer(value), 0, w.env)
		w.Unpack(unsafe.Pointer(value), lanes, 0, w.env)
		payload, _ := encoder.Value(w.Type, unsafe.Pointer(value), 0)
		_ = decoder.Value(w.Type, unsafe.Pointer(value), payload, 0)
	}))
}
