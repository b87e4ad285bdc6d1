//go:build !js

package webrtc

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/coder/websocket"

	"github.com/aethernet-go/aether/internal/address"
	"github.com/aethernet-go/aether/internal/certs"
	"github.com/aethernet-go/aether/transport"
)

const maxHeaderBytes = 16 << 10

func (t *Transport) httpClient(server address.Address, certPath string) (*http.Client, error) {
	trust, err := certs.NewTrust(server, certPath, t.cfg.InsecureSkipVerify)
	if err != nil {
		return nil, err
	}
	return &http.Client{
		Transport: &http.Transport{TLSClientConfig: trust.TLSConfig(), DisableKeepAlives: true, MaxResponseHeaderBytes: maxHeaderBytes},
		// Trust is for this server alone.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

func (t *Transport) newPoster(server address.Address, cfg transport.DialConfig) (poster, error) {
	client, err := t.httpClient(server, cfg.CertPath)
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
	client, err := t.httpClient(broker, "")
	return &websocket.DialOptions{HTTPClient: client}, err
}
