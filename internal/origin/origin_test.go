package origin_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/origin"
)

func allowed(page string) bool {
	request := &http.Request{Host: "game.example:4433", Header: http.Header{"Origin": {page}}}
	return origin.Allowed(request, []string{"https://portal.example", "*.cdn.example"})
}

func TestOnlyTheServersOwnHostAndListedPagesAreAllowed(t *testing.T) {
	for _, page := range []string{"", "http://GAME.example:8080", "https://portal.example", "https://a.cdn.example"} {
		assert.True(t, allowed(page), page)
	}
	for _, page := range []string{"null", "http://portal.example", "https://game.example.org", "https://acdn.example", "http://localhost"} {
		assert.False(t, allowed(page), page)
	}
}

func FuzzAllowed(f *testing.F) {
	f.Add("https://a.cdn.example")
	f.Add("https://game.example@other.example/.cdn.example")
	f.Fuzz(func(t *testing.T, page string) {
		if page == "" || !allowed(page) {
			return
		}
		parsed, err := url.Parse(strings.ToLower(page))
		require.NoError(t, err)
		require.Regexp(t, `(^game|^portal|\.cdn)\.example$`, parsed.Hostname())
	})
}
