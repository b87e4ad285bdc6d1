//go:build !js

package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// object is the JSON of a command's parameters.
type object = map[string]any

// bidi is a connection that speaks WebDriver BiDi.
type bidi struct {
	socket *websocket.Conn
	ctx    context.Context // ends with the socket

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan bidiMessage
}

// bidiMessage is a reply, which has an ID, or an event.
type bidiMessage struct {
	ID             int
	Error, Message string
	Result, Params json.RawMessage
}

func dialBidi(ctx context.Context, url string, onEvent func(params json.RawMessage)) (*bidi, error) {
	socket, _, err := websocket.Dial(ctx, url, nil)
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(-1)
	alive, end := context.WithCancelCause(context.Background())
	b := &bidi{socket: socket, ctx: alive, waiting: map[int]chan bidiMessage{}}
	go func() { end(b.read(onEvent)) }()
	return b, nil
}

func (b *bidi) read(onEvent func(json.RawMessage)) error {
	for {
		var message bidiMessage
		if err := wsjson.Read(b.ctx, b.socket, &message); err != nil {
			return err
		}
		b.mu.Lock()
		reply := b.waiting[message.ID]
		delete(b.waiting, message.ID)
		b.mu.Unlock()
		if reply != nil {
			reply <- message
		} else {
			onEvent(message.Params)
		}
	}
}

// call runs a command, and decodes its result as a T.
func call[T any](ctx context.Context, b *bidi, method string, params object) (result T, err error) {
	reply := make(chan bidiMessage, 1)
	b.mu.Lock()
	b.lastID++
	id := b.lastID
	b.waiting[id] = reply
	b.mu.Unlock()
	// A write whose context ends would close the socket, so it gets the socket's own.
	if err := wsjson.Write(b.ctx, b.socket, object{"id": id, "method": method, "params": params}); err != nil {
		return result, err
	}
	select {
	case message := <-reply:
		if message.Error != "" {
			return result, fmt.Errorf("%s: %s: %s", method, message.Error, message.Message)
		}
		return result, json.Unmarshal(message.Result, &result)
	case <-ctx.Done():
		return result, context.Cause(ctx)
	case <-b.ctx.Done():
		return result, context.Cause(b.ctx)
	}
}

// do runs a command whose result does not matter.
func (b *bidi) do(ctx context.Context, method string, params object) error {
	_, err := call[struct{}](ctx, b, method, params)
	return err
}
