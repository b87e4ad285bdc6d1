package schema_test

import (
	"errors"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/schema"
)

type (
	Vec3 struct{ X, Y, Z float64 }
	Quat struct{ X, Y, Z, W float64 }
)

// note codes itself.
type note struct{ text string }

func (n *note) EncodeNet(dst []byte) []byte { return append(dst, n.text...) }

func (n *note) DecodeNet(src []byte) error {
	switch n.text += string(src); src[0] {
	case '!':
		panic("a careless codec")
	case '?':
		return errors.New("a careful codec")
	}
	return nil
}

// tagged compiles a type called Ship, whose one field F has a tag.
func tagged[F any](tag string) (*schema.Type, error) {
	return schema.Compile(reflect.TypeFor[struct{ F F }](), schema.Options{Name: "Ship", Tags: map[string]string{"F": tag}})
}

// wire carries values of one field's type.
type wire[F any] struct {
	*schema.Type
	t      testing.TB
	env    *schema.Env
	shift  uint
	faults int
}

func newWire[F any](t testing.TB, tag string) *wire[F] {
	table, err := tagged[F](tag)
	require.NoError(t, err)
	w := &wire[F]{Type: table, t: t, env: schema.NoEntities()}
	w.env.Fault = func(*schema.Field) { w.faults++ }
	return w
}

func (w *wire[F]) pack(v F) []int64 {
	lanes := make([]int64, w.Lanes)
	w.Rest(lanes, w.shift)
	w.Pack(lanes, unsafe.Pointer(&v), w.shift, w.env)
	return lanes
}

// quantize returns a value as a component arrives.
func (w *wire[F]) quantize(v F) (got F) {
	w.Unpack(unsafe.Pointer(&got), w.pack(v), w.shift, w.env)
	return got
}

func (w *wire[F]) encode(v F) (schema.Payload, error) {
	encoder := schema.Encoder{Env: w.env}
	payload, err := encoder.Value(w.Type, unsafe.Pointer(&v), w.shift)
	return schema.Payload{Data: slices.Clone(payload.Data), Refs: payload.Refs}, err
}

func (w *wire[F]) decode(payload schema.Payload) (got F, err error) {
	decoder := schema.Decoder{Env: w.env}
	err = decoder.Value(w.Type, unsafe.Pointer(&got), payload, w.shift)
	return got, err
}

// send returns a value as a message arrives.
func (w *wire[F]) send(v F) F {
	w.t.Helper()
	payload, err := w.encode(v)
	require.NoError(w.t, err)
	got, err := w.decode(payload)
	require.NoError(w.t, err)
	return got
}

// bitsOf measures a value on the wire: eight of them take as many bytes as one takes bits.
func bitsOf[F any](t *testing.T, tag string, v F) int {
	payload, err := newWire[[8]F](t, tag).encode([8]F{v, v, v, v, v, v, v, v})
	require.NoError(t, err)
	return len(payload.Data)
}
