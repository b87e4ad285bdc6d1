//go:build !js

package httplink

import (
	"net/http"

	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/certs"
)

// NewClient returns a client that trusts the server as certs.NewTrust does.
func NewClient(server address.Address, certPath string, insecure bool) (*http.Client, error) {
	trust, err := certs.NewTrust(server, certPath, insecure)
	if err != nil {
		return nil, err
	}
	return &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: trust.TLSConfig(), DisableKeepAlives: true, MaxResponseHeaderBytes: MaxHeaderBytes,
		},
		// A redirect would carry the token to a server that was never checked.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}
