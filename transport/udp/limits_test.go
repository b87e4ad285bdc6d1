//go:build !js

package udp

import (
	"encoding/binary"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// dataRecord looks like encrypted data, and ends in the mark.
func dataRecord(size int, mark uint16) []byte {
	packet := make([]byte, size)
	packet[0], packet[4] = recordData, 1
	binary.BigEndian.PutUint16(packet[11:], uint16(size-recordHeader))
	binary.BigEndian.PutUint16(packet[size-2:], mark)
	return packet
}

func TestPacketsPast256AwaitingDecryptionAreLost(t *testing.T) {
	const size = 20
	p := newPath(cookie{}, nil, netip.AddrPort{}, nil)
	for n := range uint16(300) {
		require.True(t, p.deliver(dataRecord(size, n)))
	}
	require.Equal(t, 256, len(p.arrivals))
	p.deliver(dataRecord(size, 300))
	buffer := make([]byte, size)
	for n := range uint16(256) {
		_, _, err := p.ReadFrom(buffer)
		require.NoError(t, err)
		require.Equal(t, dataRecord(size, n), buffer)
	}
	p.deliver(dataRecord(size, 301))
	assert.Len(t, p.arrivals, 1, "there is room again")
}

func TestPacketOver1232BytesIsIgnored(t *testing.T) {
	p := newPath(cookie{}, nil, netip.AddrPort{}, nil)
	for size, taken := range map[int]bool{1232: true, 1233: false} {
		assert.Equal(t, taken, p.deliver(dataRecord(size, 0)), size)
		assert.Equal(t, taken, p.deliver(envelope{kind: kindHandshake, body: make([]byte, size-envelopeHeader)}.bytes()), size)
	}
}
