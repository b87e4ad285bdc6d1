package aethergen

import (
	"reflect"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
)

type (
	// Code is what a type's AetherCode method gives to registration.
	Code = schema.Generated
	// Writer takes the bits of a whole value.
	Writer = schema.Writer
	// Reader gives the bits of a whole value.
	Reader = schema.Reader
)

// Funcs is the generated code for T.
type Funcs[T any] struct {
	Fingerprint string
	Pack        func(lanes []int64, v *T, shift uint) bool
	Write       func(w Writer, v *T, shift uint) bool
	Read        func(r Reader, v *T, shift uint)
	Diff        func(a, b []int64) uint64
	Apply       func(v *T, lanes []int64, shift uint, changed uint64)
	Blend       func(v, a, b *T, fraction float64)
	Compare     func(a, b []int64, shift uint, owner bool) (int, float64)
}

// Code erases the type.
func (f Funcs[T]) Code() Code {
	code := Code{For: reflect.TypeFor[T](), Fingerprint: f.Fingerprint, Diff: f.Diff, Compare: f.Compare}
	erase(&code.Pack, f.Pack)
	erase(&code.Write, f.Write)
	erase(&code.Read, f.Read)
	erase(&code.Apply, f.Apply)
	erase(&code.Blend, f.Blend)
	return code
}

// erase spares a call through a wrapper: a function is called alike with a *T and with an unsafe.Pointer.
func erase[Erased, Typed any](dst *Erased, f Typed) { *dst = *(*Erased)(unsafe.Pointer(&f)) }
