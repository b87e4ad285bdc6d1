package lobby

import (
	"context"
	"errors"
	"io"
	"syscall/js"

	"github.com/aethernet-go/aether/internal/jscall"
)

// post uses fetch itself, since net/http would add megabytes to the page. A body of plain text needs no preflight.
func post(ctx context.Context, url string, body []byte) (status int, answer []byte, err error) {
	abort := js.Global().Get("AbortController").New()
	defer abort.Call("abort")
	response, err := jscall.Await(ctx, js.Global().Call("fetch", url, jscall.Object{
		"method": "POST", "body": string(body), "redirect": "error", "signal": abort.Get("signal"),
	}))
	if err != nil {
		return 0, nil, err
	}
	if stream := response.Get("body"); stream.Truthy() {
		for reader := stream.Call("getReader"); err == nil && len(answer) < maxAnswer; {
			answer, err = jscall.ReadChunk(ctx, reader, answer)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return response.Get("status").Int(), answer, err
}
