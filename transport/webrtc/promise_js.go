package webrtc

import (
	"context"
	"errors"
	"syscall/js"
)

// object is what syscall/js turns into a JavaScript object.
type object = map[string]any

// catch returns what a JavaScript call throws.
func catch(call func()) (err error) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case js.Error:
			err = thrown
		default:
			panic(thrown)
		}
	}()
	call()
	return nil
}

func await(ctx context.Context, promise js.Value) (js.Value, error) {
	settled := make(chan js.Value, 1)
	var callback js.Func
	callback = js.FuncOf(func(_ js.Value, args []js.Value) any {
		callback.Release()
		settled <- args[0].Index(0)
		return nil
	})
	js.Global().Get("Promise").Call("allSettled", []any{promise}).Call("then", callback)
	select {
	case outcome := <-settled:
		if outcome.Get("status").String() == "rejected" {
			return js.Value{}, errors.New(js.Global().Call("String", outcome.Get("reason")).String())
		}
		return outcome.Get("value"), nil
	case <-ctx.Done():
		return js.Value{}, ctx.Err()
	}
}
