package address_test

import (
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport/internal/address"
)

func TestAddressesAreReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		" game.example:4433\n":       "quic://game.example:4433",
		":4433":                      "quic://127.0.0.1:4433",
		"QUIC://0.0.0.0:4433":        "quic://127.0.0.1:4433",
		"[::1]:4433":                 "quic://[::1]:4433",
		"https://game.example/a?b=c": "https://game.example:443/a?b=c",
		"h:1#sha256=" + strings.Repeat("AB:", 31) + "AB": "quic://h:1#sha256=" + strings.Repeat("ab", 32),
	} {
		a, err := address.Parse(text, "quic", "https")
		require.NoError(t, err)
		assert.Equal(t, want, a.String())
	}
}

func TestBadAddressSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"game.example":        "needs a port",
		"game.example:70000":  "needs a port",
		"udp://h:1":           "wrong scheme",
		"user@h:1":            "malformed",
		"[fe80::1%25e\xff]:1": "malformed host",
		"a<b>:1":              "malformed host",
		"h:1#sha256=abcd":     "copy all of it",
	} {
		_, err := address.Parse(text, "quic")
		assert.ErrorContains(t, err, want, text)
	}
}

func TestInviteNamesThePublicHost(t *testing.T) {
	for public, want := range map[string]string{
		"": "127.0.0.1:4433", "game.example": "game.example:4433", "game.example:9": "game.example:9", "[::1]": "[::1]:4433",
	} {
		assert.Equal(t, want, address.Bound("quic", &net.UDPAddr{IP: net.IPv4zero, Port: 4433}, public).HostPort())
	}
}

func FuzzParse(f *testing.F) {
	f.Add("quic://[fe80::1%25eth0]:4433")
	f.Add("https://game.example/a%20b?room=1#sha256=" + strings.Repeat("0a", 32))
	f.Add(":1")
	f.Fuzz(func(t *testing.T, text string) {
		if a, err := address.Parse(text, "quic", "https"); err == nil {
			again, err := address.Parse(a.String(), "quic", "https")
			require.NoError(t, err)
			require.Equal(t, a, again)
		}
	})
}
