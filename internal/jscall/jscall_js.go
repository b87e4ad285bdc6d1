package jscall

import (
	"errors"
	"syscall/js"
)

// Await blocks until the promise settles. Never call it inside a js.Func.
func Await(promise js.Value) (js.Value, error) {
	type outcome struct {
		value js.Value
		err   error
	}
	settled := make(chan outcome, 1)
	resolve := Func(func(value js.Value) { settled <- outcome{value: value} })
	defer resolve.Release()
	reject := Func(func(cause js.Value) { settled <- outcome{err: errorOf(cause)} })
	defer reject.Release()
	promise.Call("then", resolve, reject)
	result := <-settled
	return result.value, result.err
}

// Ignore keeps a promise that fails from being reported as uncaught.
func Ignore(promise js.Value) { promise.Call("catch", js.Global().Get("Boolean")) }

// Func returns a callback of one argument, for the caller to release.
func Func(f func(js.Value)) js.Func {
	return js.FuncOf(func(_ js.Value, args []js.Value) any {
		f(args[0])
		return nil
	})
}

// Try returns the exception that f throws.
func Try(f func()) (err error) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case js.Error:
			err = errorOf(thrown.Value)
		default:
			panic(thrown)
		}
	}()
	f()
	return nil
}

// Array returns a copy of b as a Uint8Array.
func Array(b []byte) js.Value {
	array := js.Global().Get("Uint8Array").New(len(b))
	js.CopyBytesToJS(array, b)
	return array
}

// Append appends the bytes of a Uint8Array.
func Append(b []byte, array js.Value) []byte {
	start := len(b)
	b = append(b, make([]byte, array.Length())...)
	js.CopyBytesToGo(b[start:], array)
	return b
}

func errorOf(thrown js.Value) error { return errors.New(js.Global().Call("String", thrown).String()) }
