//go:build !js

package webrtc

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/aethernet-go/aether/internal/address"
	"github.com/aethernet-go/aether/internal/conduit"
)

// origins are the sites whose pages may signal, beside the server's own.
type origins []string

func newOrigins(list []string) (origins, error) {
	for _, origin := range list {
		u, err := url.Parse(origin)
		if origin != "*" && (err != nil || u.Host == "" || !strings.EqualFold(origin, u.Scheme+"://"+u.Host) || strings.Contains(origin, "*")) {
			return nil, fmt.Errorf("aether: the origin %q is malformed; write it as https://host or http://host:port, with no path, or as *", origin)
		}
	}
	return slices.Clone(list), nil
}

// admit answers the request itself when its page may not signal.
func (o origins) admit(w http.ResponseWriter, r *http.Request) bool {
	// Any page may read the reply, so that a refused one can say why. This check is the guard.
	w.Header().Set("Access-Control-Allow-Origin", "*")
	origin := r.Header.Get("Origin")
	if origin == "" || sameHost(origin, r.Host) ||
		slices.ContainsFunc(o, func(allowed string) bool { return allowed == "*" || strings.EqualFold(allowed, origin) }) {
		return true
	}
	http.Error(w, fmt.Sprintf("pages from %q may not connect; add it to the server's Origins", conduit.Clip(origin, 100)), http.StatusForbidden)
	return false
}

// sameHost ignores ports, as the page and the signalling server seldom share one.
func sameHost(origin, host string) bool {
	u, err := url.Parse(origin)
	if err != nil || u.Host == "" {
		return false
	}
	page, server := address.Address{Host: u.Hostname()}, address.Address{Host: (&url.URL{Host: host}).Hostname()}
	return strings.EqualFold(page.Host, server.Host) || page.Loopback() && server.Loopback()
}
