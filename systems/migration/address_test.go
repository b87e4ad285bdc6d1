package migration

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnHeirIsDialledWhereItWasSeen(t *testing.T) {
	const own = "quic://127.0.0.1:5000#sha256=ab,invite://BBBBBB,udp://10.0.0.9:6000"
	for seenAt, want := range map[string]string{
		"192.168.1.7:40000":       "quic://192.168.1.7:5000#sha256=ab,invite://BBBBBB,udp://10.0.0.9:6000",
		"quic://[fd00::1]:4433":   "quic://[fd00::1]:5000#sha256=ab,invite://BBBBBB,udp://10.0.0.9:6000",
		"127.0.0.1:40000":         own,
		"steamid:765611979602657": own,
		"local-3":                 own,
	} {
		assert.Equal(t, want, relocate(own, seenAt), seenAt)
	}
}
