//go:build !js

package migration

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/replication/handover"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/transport"
)

// newStaleTable has an heir who gets no more copies from now on.
func newStaleTable(t *testing.T) (tb *table, other *tapped) {
	stale := false
	tb, other = newFullTable(t, func(payload []byte) []byte {
		if n, ok := handover.Parse(payload); ok && n.Kind == handover.Piece && stale {
			return []byte{byte(wire.KindHeartbeat)}
		}
		return payload
	})
	tb.run(time.Second)
	stale = true
	return tb, other
}

func TestAPlayerWhomTheHeirsCopyLacksIsToldToJoinAgain(t *testing.T) {
	tb, _ := newStaleTable(t)
	late := tb.addLocal(aether.RoleClient, "match")
	tb.run(time.Second)
	tb.sides[0].dead = true
	assert.Less(t, tb.until("it is out", func() bool { return late.net.State() == aether.Disconnected }), 4*time.Second)
	assert.Equal(t, aether.CauseRejected, late.net.Reason().Cause)
	assert.Contains(t, late.net.Reason().Text, "join again")
	assert.Equal(t, aether.Connected, tb.sides[2].net.State())
}

func TestAGuestWhoHasChangedLevelSinceItsVoteEndsInTheHeirs(t *testing.T) {
	tb, other := newStaleTable(t)
	host, heir, guest := tb.sides[0], tb.sides[1], tb.sides[2]
	watch := other.conns[1]
	other.lose = func(conn transport.Conn) bool { return conn == watch }
	require.NoError(t, host.net.ChangeLevel("finals"))
	tb.until("it has loaded that", func() bool { return guest.net.Level() == "finals" && guest.net.Synced() })
	host.quit()
	tb.run(2 * time.Second)
	assert.Greater(t, len(other.conns), 2, "it has turned the first summons down")
	assert.Empty(t, guest.net.Level())
	assert.True(t, guest.net.Synced())
	assert.ElementsMatch(t, []string{"from setup"}, guest.faces())
	assert.NoError(t, aethertest.Diff(heir.inherits.net, guest.net))
}
