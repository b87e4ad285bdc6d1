//go:build !js

package webrtc

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/coder/websocket"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/httplink"
)

func (t *Transport) newPoster(server address.Address, cfg transport.DialConfig) (poster, error) {
	client, err := httplink.NewClient(server, cfg.CertPath, t.cfg.InsecureSkipVerify)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, body string) (int, string, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL(), strings.NewReader(body))
		if err != nil {
			return 0, "", err
		}
		response, err := client.Do(request)
		if err != nil {
			return 0, "", err
		}
		defer func() { _ = response.Body.Close() }()
		reply, err := io.ReadAll(io.LimitReader(response.Body, maxDescription+1))
		return response.StatusCode, string(reply), err
	}, nil
}

func (t *Transport) brokerOptions(broker address.Address) (*websocket.DialOptions, error) {
	client, err := httplink.NewClient(broker, "", t.cfg.InsecureSkipVerify)
	return &websocket.DialOptions{HTTPClient: client}, err
}
