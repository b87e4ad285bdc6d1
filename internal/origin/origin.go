package origin

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/aethernet-go/aether/internal/hostname"
)

// Refusal is the text for a page that is not allowed.
const Refusal = "this page's origin is not allowed; add it to Origins in the server's transport"

// Validate says which pattern can never match, if one cannot.
func Validate(patterns []string) error {
	for _, pattern := range patterns {
		host := pattern
		if _, rest, found := strings.Cut(pattern, "://"); found {
			host = rest
		}
		if _, err := path.Match(pattern, ""); err != nil || host == "" || strings.Contains(host, "/") {
			return fmt.Errorf("aether: %q in Origins is not an origin; write it like https://game.example.com or *.example.com, with no path", pattern)
		}
	}
	return nil
}

// Allowed accepts a request that comes from no page, from a page on the
// server's own host at any port, or from one that a pattern matches. A pattern
// is matched against the origin's host and port, and its scheme if it has one.
func Allowed(r *http.Request, patterns []string) bool {
	header := strings.ToLower(r.Header.Get("Origin"))
	if header == "" || slices.Contains(patterns, "*") {
		return true
	}
	page, err := url.Parse(header)
	if err != nil || page.Hostname() == "" {
		return false
	}
	from, to := page.Hostname(), (&url.URL{Host: r.Host}).Hostname()
	if strings.EqualFold(from, to) || hostname.Loopback(from) && hostname.Loopback(to) {
		return true
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		subject := page.Host
		if strings.Contains(pattern, "://") {
			subject = page.Scheme + "://" + page.Host
		}
		matched, _ := path.Match(strings.ToLower(pattern), subject)
		return matched
	})
}
