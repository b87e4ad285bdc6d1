package steam

import (
	"bytes"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/conduit"
)

func TestStructsAreLaidOutAsInC(t *testing.T) {
	var info connectionInfo
	assert.Equal(t, []uintptr{696, 144, 148, 176, 440, 136, 18, 120, 36, 16}, []uintptr{
		unsafe.Sizeof(info), unsafe.Offsetof(info.listener), unsafe.Offsetof(info.remote), unsafe.Offsetof(info.state), unsafe.Offsetof(info.flags),
		unsafe.Sizeof(identity{}), unsafe.Sizeof(ipAddr{}), unsafe.Sizeof(status{}), unsafe.Offsetof(status{}.pendingUnreliable), unsafe.Sizeof(option{}),
	})
}

func TestPeerThatSendsPastTheWindowIsCutOff(t *testing.T) {
	l := newLink(nil, 1)
	l.take(bytes.Repeat([]byte{kindStream}, 1+window))
	require.NoError(t, l.failure())
	l.take([]byte{kindStream, 0})
	assert.Equal(t, transport.CauseProtocol, conduit.Explain(l.failure()).Cause)
}

func FuzzMessages(f *testing.F) {
	f.Add([]byte{kindStream, 1, 2}, []byte{kindCredit, 1, 0, 0, 0}, "steam://76561197960265729:1")
	f.Fuzz(func(t *testing.T, a, b []byte, addr string) {
		l := newLink(nil, 1)
		l.unread = 100
		l.take(a)
		l.take(b)
		require.GreaterOrEqual(t, l.unread, 0)
		require.LessOrEqual(t, l.stream.Len(), window)
		if to, err := parseTarget(addr); err == nil {
			require.True(t, to.id != 0 || to.host.Port != "")
		}
	})
}
