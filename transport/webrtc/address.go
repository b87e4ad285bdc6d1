package webrtc

import (
	"fmt"
	"strings"

	"github.com/aethernet-go/aether/transport/internal/address"
)

const (
	secureScheme = "webrtc"
	plainScheme  = "webrtc+http"
)

// parseAddress returns the http or https address of the signalling server.
func parseAddress(text string) (address.Address, error) {
	scheme, rest, found := strings.Cut(strings.TrimSpace(text), "://")
	if web, ours := map[string]string{secureScheme: "https", plainScheme: "http"}[strings.ToLower(scheme)]; found && ours {
		if a, err := address.Parse(web+"://"+rest, web); err == nil {
			return a, nil
		}
	}
	a, err := address.Parse(text, secureScheme, plainScheme)
	// A bare host:port means a listener's own server, which has no HTTPS without a CA.
	if a.Scheme = "https"; a.Loopback() || a.Pin != nil {
		a.Scheme = "http"
	}
	return a, err
}

func formatAddress(signalling address.Address) string {
	if signalling.Scheme == "https" {
		signalling.Scheme = secureScheme
	} else {
		signalling.Scheme = plainScheme
	}
	return signalling.String()
}

func parseURL(field, text string) (address.Address, error) {
	a, err := address.Parse(text, "https", "http")
	if err != nil || !strings.Contains(text, "://") || strings.ContainsAny(text, "?#,") {
		return a, fmt.Errorf("aether: %s is %q; give a URL with no query, such as https://game.example/signal", field, text)
	}
	return a, nil
}

// vouchesFor is false when anyone on the path could answer in the signalling server's place unnoticed.
func (t *Transport) vouchesFor(a address.Address) bool {
	return a.Scheme == "https" || a.Loopback() || a.Pin != nil || t.cfg.InsecureSkipVerify
}
