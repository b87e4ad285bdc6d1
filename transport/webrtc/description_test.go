package webrtc

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func sample() description {
	return description{ufrag: "abcd", password: strings.Repeat("p", 24), setup: "actpass", mid: "0", fingerprint: make([]byte, 32)}
}

func TestDescriptionKeepsOnlyUsableCandidatesAndNoMedia(t *testing.T) {
	d, err := parseDescription(sample().String() + `m=video 9 UDP/TLS/RTP/SAVPF 96
a=candidate:1 1 udp 5 0a1b-2c.local 1000 typ host generation 0
a=candidate:1 1 UDP 5 ::1 1000 typ srflx raddr 10.0.0.2 rport 7
a=candidate:1 2 udp 5 127.0.0.1 1000 typ host
a=candidate:1 1 tcp 5 127.0.0.1 1000 typ host
a=candidate:1 1 udp 5 224.0.0.1 1000 typ host
a=candidate:1 1 udp 5 169.254.0.1 1000 typ host
a=candidate:1 1 udp 5 game.example 1000 typ host
a=candidate:1 1 udp 5 127.0.0.1 70000 typ host`)
	require.NoError(t, err)
	assert.Equal(t, []candidate{{"::1", "srflx", 1000, 5}, {"0a1b-2c.local", "host", 1000, 5}}, d.candidates)
	assert.NotContains(t, d.String(), "video")
}

func TestCandidatesAreBoundedAndTheRelayIsKept(t *testing.T) {
	sdp := sample().String()
	for port := range 100 {
		sdp += fmt.Sprintf("a=candidate:1 1 udp 5 127.0.0.1 %d typ host\r\n", port+1)
	}
	d, err := parseDescription(sdp + "a=candidate:1 1 udp 5 127.0.0.1 9 typ relay")
	require.NoError(t, err)
	assert.Len(t, d.candidates, maxCandidates)
	assert.Equal(t, "relay", d.candidates[0].kind)
}

func FuzzDescription(f *testing.F) {
	f.Add(sample().String() + "a=candidate:1 1 udp 5 a.local 1 typ host\na=candidate:1 1 udp 5 ::1 1 typ relay")
	f.Fuzz(func(t *testing.T, sdp string) {
		d, err := parseDescription(sdp)
		if err != nil {
			return
		}
		again, err := parseDescription(d.String())
		require.NoError(t, err)
		require.Equal(t, d, again)
		require.Equal(t, 1, strings.Count(d.String(), "fingerprint:"))
	})
}
