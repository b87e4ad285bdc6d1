//go:build !js

package websocket

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	ws "github.com/coder/websocket"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/conduit"
	"github.com/aethernet-go/aether/transport/internal/httplink"
)

// causeHeader marks a refusal as ours, and not a proxy's. Its value is a close code.
const causeHeader = "Aether-Close-Code"

// closeGrace is how long a close frame gets to cross before the socket is dropped.
const closeGrace = 300 * time.Millisecond

func servedThePage(address.Address) bool { return false }

func (t *Transport) opener(server address.Address, cfg transport.DialConfig) (conduit.Opener, error) {
	client, err := httplink.NewClient(server, cfg.CertPath, t.cfg.InsecureSkipVerify)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (conduit.Link, error) {
		socket, response, err := ws.Dial(ctx, server.URL(), &ws.DialOptions{HTTPClient: client, Subprotocols: []string{transport.ALPN}})
		if err != nil {
			return conduit.Link{}, refusal(response, err)
		}
		return newLink(socket), nil
	}, nil
}

func refusal(response *http.Response, err error) error {
	if response == nil || response.Body == nil {
		return err
	}
	code, _ := strconv.ParseUint(response.Header.Get(causeHeader), 10, 16)
	text, _ := io.ReadAll(io.LimitReader(response.Body, transport.MaxReasonText))
	if reason, ok := conduit.FromCloseCode(code, strings.TrimSpace(string(text))); ok {
		return reason
	}
	return err
}

func newLink(socket *ws.Conn) conduit.Link {
	ctx, drop := context.WithCancel(context.Background())
	return conduit.Link{
		Stream:  ws.NetConn(ctx, socket, ws.MessageBinary),
		Explain: explain,
		Close: func(reason transport.Reason) {
			defer drop()
			go func() {
				defer drop()
				_ = socket.Close(ws.StatusCode(conduit.CloseCode(reason.Cause)), conduit.Clip(reason.Text, maxCloseText))
			}()
			select {
			case <-ctx.Done():
			case <-time.After(closeGrace):
			}
		},
	}
}

func explain(err error) transport.Reason {
	if closed, ok := errors.AsType[ws.CloseError](err); ok {
		if reason, ok := conduit.FromCloseCode(uint64(closed.Code), closed.Reason); ok {
			return reason
		}
	}
	return conduit.Explain(err)
}
