package aether

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
)

// Option adjusts a registration.
type Option struct{ apply func(*options) }

type options struct {
	schema.Options
	noPredict, noInterpolate, ownerOnly, independent, curved, coarse bool
	shared, required                                                 bool
}

// Codec is a type that turns itself into bytes, for what tags cannot describe.
// The bytes are sent as a patch to the last ones that the client has.
// DecodeNet gets bytes from the network, and must check them. No bytes stand for the zero value.
type Codec interface {
	EncodeNet(dst []byte) []byte
	DecodeNet(src []byte) error
}

// Name replaces the type's own name on the wire and in recordings.
func Name(name string) Option { return Option{func(o *options) { o.Name = name }} }

// Tag gives a field the options of a `net` struct tag, for a type that the game
// cannot edit. The path is as in "Position.X", and "" is the whole type.
func Tag(path, tag string) Option { return Option{func(o *options) { o.Tags[path] = tag }} }

// WithCodec gives a Codec's two functions for every field of type F, which may be the registered type itself.
func WithCodec[F any](encode func(dst []byte, value *F) []byte, decode func(value *F, src []byte) error) Option {
	return Option{func(o *options) {
		o.Codecs[reflect.TypeFor[F]()] = &schema.Codec{
			Encode: func(dst []byte, value unsafe.Pointer) []byte { return encode(dst, (*F)(value)) },
			Decode: func(value unsafe.Pointer, src []byte) error { return decode((*F)(value), src) },
		}
	}}
}

// NoPredict keeps a component at the server's newest value even on a predicted entity.
func NoPredict() Option { return Option{func(o *options) { o.noPredict = true }} }

// NoInterpolate steps a component from state to state on an interpolated entity.
func NoInterpolate() Option { return Option{func(o *options) { o.noInterpolate = true }} }

// Curved interpolates a component along a curve through its last three states, and not a straight line.
// That keeps an entity whose updates are rare nearer to its path.
func Curved() Option { return Option{func(o *options) { o.curved = true }} }

// CoarseWhenFar sends a component's quantized floats with 8, 16 or 32 times their step, and its rotations with half that,
// while the entity moves and is sent on every 2nd, 4th or 8th snapshot.
func CoarseWhenFar() Option { return Option{func(o *options) { o.coarse = true }} }

// OwnerOnly sends a component to the entity's owner and to nobody else.
func OwnerOnly() Option { return Option{func(o *options) { o.ownerOnly = true }} }

// Independent stops a relation from making an entity appear and update together with its target.
func Independent() Option { return Option{func(o *options) { o.independent = true }} }

// Shared sends a player's input on to the others who predict an entity that it drives, so that Inputs.For gives it there too.
func Shared() Option { return Option{func(o *options) { o.shared = true }} }

// compile builds the table of a type that is not an input.
func compile[T any](p *Plugin, given []Option, isComponent bool) (*schema.Type, options) {
	t, o := compileAny[T](p, given, isComponent)
	if o.shared {
		p.types.Refuse(fmt.Errorf("aether: %s is not an input; remove Shared", t.Name))
	}
	return t, o
}

func applied(given []Option) options {
	o := options{Options: schema.Options{Tags: map[string]string{}, Codecs: map[reflect.Type]*schema.Codec{}}}
	for _, option := range given {
		if option.apply != nil {
			option.apply(&o)
		}
	}
	return o
}

// compileAny builds a type's table. The options for components are refused for anything else.
func compileAny[T any](p *Plugin, given []Option, isComponent bool) (*schema.Type, options) {
	o := applied(given)
	t := p.types.Compile(reflect.TypeFor[T](), o.Options)
	switch {
	case !isComponent && (o.noPredict || o.noInterpolate || o.curved || o.coarse || o.ownerOnly || o.independent || t.HasOwnerFields || t.Relation):
		p.types.Refuse(fmt.Errorf("aether: %s is not a component, and so has no owner, relation, prediction or interpolation; remove that option or tag", t.Name))
	case o.independent && !t.Relation:
		p.types.Refuse(fmt.Errorf("aether: %s is not a relation; remove Independent", t.Name))
	}
	if o.required {
		p.types.Require(t)
	}
	if err := checkName(t.Name); err != nil && o.Name != "" {
		p.types.Refuse(err)
	}
	return t, o
}

func checkName(name string) error {
	for _, r := range name {
		if r <= ' ' {
			name = ""
		}
	}
	if name == "" || len(name) > 128 {
		return fmt.Errorf("aether: a registered name is empty, over 128 bytes or holds a space; use one word")
	}
	return nil
}
