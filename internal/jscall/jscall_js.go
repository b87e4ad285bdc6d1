package jscall

import (
	"context"
	"errors"
	"io"
	"syscall/js"
)

// Object is what syscall/js turns into a JavaScript object.
type Object = map[string]any

// Await blocks until the promise settles or ctx ends. Never call it inside a js.Func.
func Await(ctx context.Context, promise js.Value) (js.Value, error) {
	type outcome struct {
		value js.Value
		err   error
	}
	settled := make(chan outcome, 1)
	var resolve, reject js.Func
	settle := func(result outcome) { // It may outlast the caller.
		resolve.Release()
		reject.Release()
		settled <- result
	}
	resolve = Func(func(value js.Value) { settle(outcome{value: value}) })
	reject = Func(func(cause js.Value) { settle(outcome{err: errorOf(cause)}) })
	promise.Call("then", resolve, reject)
	select {
	case result := <-settled:
		return result.value, result.err
	case <-ctx.Done():
		return js.Value{}, ctx.Err()
	}
}

// ReadChunk appends the next chunk from a ReadableStream's reader, or returns io.EOF.
func ReadChunk(ctx context.Context, reader js.Value, b []byte) ([]byte, error) {
	result, err := Await(ctx, reader.Call("read"))
	if err != nil {
		return b, err
	}
	if result.Get("done").Bool() {
		return b, io.EOF
	}
	return Append(b, result.Get("value")), nil
}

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
