//go:build !js

package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/aethernet-go/aether/cluster/internal/protocol"
	"github.com/aethernet-go/aether/inspect"
)

// inspectLetter carries a request to a room's inspector through NATS. No Go type can have this name.
const inspectLetter = "aether inspect"

type inspectRequest struct{ File, Query string }

// inspectReply is the inspector's answer, and the writer that it is made with.
type inspectReply struct {
	Status  int
	Headers http.Header
	Text    string
	body    bytes.Buffer
}

func (r *inspectReply) Header() http.Header         { return r.Headers }
func (r *inspectReply) Write(b []byte) (int, error) { return r.body.Write(b) }
func (r *inspectReply) WriteHeader(status int)      { r.Status = status }

// inspect adds the inspector on its first use, so that other rooms pay nothing for it.
func (r *runner) inspect(body []byte, answer func(protocol.Receipt)) {
	if r.mail.inspector == nil {
		r.mail.inspector = inspect.New(r.room.Net, inspect.Config{NoListen: true})
		r.room.App.AddPlugin(r.mail.inspector)
	}
	var asked inspectRequest
	_ = json.Unmarshal(body, &asked) // what cannot be read asks for the page
	go func(inspector http.Handler) {
		ctx, cancel := context.WithTimeout(context.Background(), protocol.Timeout)
		defer cancel()
		request := &http.Request{Method: http.MethodGet, Host: "localhost", URL: &url.URL{Path: "/" + asked.File, RawQuery: asked.Query}}
		reply := &inspectReply{Status: http.StatusOK, Headers: http.Header{}}
		inspector.ServeHTTP(reply, request.WithContext(ctx))
		reply.Text = reply.body.String()
		body, _ := json.Marshal(reply) // it cannot fail
		answer(protocol.Receipt{Body: body})
	}(r.mail.inspector)
}
