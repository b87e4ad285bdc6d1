package webaudio

import "syscall/js"

// object is what syscall/js turns into a JavaScript object.
type object = map[string]any

// exception is what JavaScript threw.
type exception struct{ name, message string }

func (e exception) Error() string { return e.name + ": " + e.message }

func exceptionOf(thrown js.Value) exception {
	thrown = js.Global().Call("Object", thrown)
	return exception{thrown.Get("name").String(), thrown.Get("message").String()}
}

func callback(f func(js.Value)) js.Func {
	return js.FuncOf(func(_ js.Value, args []js.Value) any {
		f(args[0])
		return nil
	})
}

// attempt turns what a browser throws during f into an error.
func attempt(f func() error) (err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case js.Error:
			err = exceptionOf(fault.Value)
		case *js.ValueError:
			err = fault
		default:
			panic(fault)
		}
	}()
	return f()
}

// await blocks, and so must not be called from a callback.
func await(promise js.Value) (value js.Value, err error) {
	done := make(chan struct{})
	kept := callback(func(v js.Value) { value = v; close(done) })
	broken := callback(func(v js.Value) { err = exceptionOf(v); close(done) })
	defer kept.Release()
	defer broken.Release()
	promise.Call("then", kept, broken)
	<-done
	return value, err
}
