package webrtc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall/js"

	"github.com/coder/websocket"

	"github.com/aethernet-go/aether/internal/jscall"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
)

// newPoster leaves certificates to the browser.
func (*Transport) newPoster(server address.Address, _ transport.DialConfig) (poster, error) {
	return func(ctx context.Context, body string) (int, string, error) {
		abort := js.Global().Get("AbortController").New()
		defer abort.Call("abort")
		response, err := jscall.Await(ctx, js.Global().Call("fetch", server.URL(),
			jscall.Object{"method": "POST", "body": body, "redirect": "error", "signal": abort.Get("signal")}))
		if err != nil {
			return 0, "", fmt.Errorf("the browser could not reach the signalling server (%w)", err)
		}
		reply, err := readBody(ctx, response.Get("body"))
		return response.Get("status").Int(), string(reply), err
	}, nil
}

// readBody stops once the body is too long.
func readBody(ctx context.Context, stream js.Value) (body []byte, err error) {
	if !stream.Truthy() {
		return nil, nil
	}
	for reader := stream.Call("getReader"); err == nil && len(body) <= maxDescription; {
		body, err = jscall.ReadChunk(ctx, reader, body)
	}
	if errors.Is(err, io.EOF) {
		return body, nil
	}
	return body, err
}

func (*Transport) brokerOptions(address.Address) (*websocket.DialOptions, error) { return nil, nil }
