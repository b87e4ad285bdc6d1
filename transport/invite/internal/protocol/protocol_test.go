package protocol

import (
	"encoding/json"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A host and a hub of different releases must agree on it.
func TestSecretAlwaysHoldsTheSameCode(t *testing.T) {
	assert.Equal(t, "TDKV4N", CodeOf("secret"))
}

func TestPeerCanNameOnlyAFewPrivateAddresses(t *testing.T) {
	n, err := ParseNote([]byte(`{"Call":{"Local":["203.0.113.1:4433","127.0.0.1:4433","169.254.1.1:4433","224.0.0.251:5353","10.0.0.1:53",
		"10.0.0.1:4433","10.0.0.2:4433","10.0.0.3:4433","10.0.0.4:4433","10.0.0.5:4433"]}}`))
	require.NoError(t, err)
	require.Len(t, n.Call.Local, MaxLocal)
	assert.Equal(t, "10.0.0.1:4433", n.Call.Local[0].String())
}

func FuzzNote(f *testing.F) {
	f.Add([]byte(`{"Host":{"Key":"k","Local":["10.0.0.1:4433"]},"Claim":{"Secret":"s","Epoch":1}}`))
	f.Add([]byte(`{"Pairing":{"Ticket":{"Side":1},"Room":"0123456789abcdef0123456789abcdef"},"Call":{"Code":"bcd-fgh"}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if code, ok := ParseCode(string(data)); ok {
			require.Regexp(t, "^[B-Z2-9]{6}$", code)
		}
		n, err := ParseNote(data)
		if err != nil {
			return
		}
		written, err := json.Marshal(n)
		require.NoError(t, err)
		if len(written) <= MaxNote {
			again, err := ParseNote(written)
			require.NoError(t, err)
			require.Equal(t, n, again)
		}
	})
}

func FuzzControl(f *testing.F) {
	f.Add(Control{Kind: Bound, Side: HostSide, Own: netip.MustParseAddrPort("203.0.113.1:9"), Peer: netip.MustParseAddrPort("[2001:db8::1]:9")}.Seal(Key{1}), 0)
	f.Fuzz(func(t *testing.T, packet []byte, bit int) {
		c, ok := Open(packet, Key{1})
		if !ok {
			return
		}
		require.Equal(t, packet, c.Seal(Key{1}))
		changed := c.Seal(Key{1})
		changed[uint(bit)/8%uint(len(changed))] ^= 1 << (uint(bit) % 8)
		_, ok = Open(changed, Key{1})
		require.False(t, ok)
	})
}
