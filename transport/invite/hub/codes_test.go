//go:build !js

package hub

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
)

// desk is a hub's codes on a virtual clock.
type desk struct {
	*codes
	now  time.Time
	from netip.Addr
}

func newDesk() *desk {
	return &desk{newCodes(Config{MaxHosts: 10, Guesses: 10, CodeLifetime: time.Hour}), time.Unix(1e9, 0), netip.MustParseAddr("203.0.113.1")}
}

func newHost(id string) *host { return &host{id: id, notes: make(chan protocol.Note, maxQueuedNotes)} }

func (d *desk) ask(h *host, secret string, epoch uint64) protocol.Outcome {
	return d.claim(d.now, h, protocol.Claim{Secret: secret, Epoch: epoch}, d.from).Outcome
}

func (d *desk) wait(time time.Duration) {
	d.now = d.now.Add(time)
	d.sweep(d.now)
}

func TestOldHostThatComesBackLearnsOfItsHeir(t *testing.T) {
	d, old, heir := newDesk(), newHost("old"), newHost("heir")
	require.Equal(t, protocol.Granted, d.ask(old, "secret", 1))
	d.leave(d.now, old)
	require.Equal(t, protocol.Granted, d.ask(heir, "secret", 2))
	assert.Equal(t, protocol.Verdict{Code: protocol.CodeOf("secret"), Epoch: 1, Outcome: protocol.Superseded},
		d.claim(d.now, newHost("old"), protocol.Claim{Secret: "secret", Epoch: 1}, d.from))

	again := newHost("heir")
	require.Equal(t, protocol.Granted, d.ask(again, "secret", 2))
	d.leave(d.now, heir)
	assert.Equal(t, listing{2, again}, d.find(protocol.CodeOf("secret")), "the end of its first line leaves the second alone")
}

func TestSecondHeirIsToldWhetherTheFirstIsStillThere(t *testing.T) {
	d, first, second := newDesk(), newHost("first"), newHost("second")
	require.Equal(t, protocol.Granted, d.ask(first, "secret", 2))
	assert.Equal(t, protocol.Superseded, d.ask(second, "secret", 2))
	d.leave(d.now, first)
	assert.Equal(t, protocol.Vacant, d.ask(second, "secret", 2), "an epoch is granted once")
	assert.Equal(t, protocol.Granted, d.ask(second, "secret", 3))
}

func TestAnotherSecretForTheSameCodeTakesNothing(t *testing.T) {
	secrets := map[string]string{}
	first, second := "", ""
	for i := 0; first == ""; i++ {
		second = fmt.Sprint(i)
		first, secrets[protocol.CodeOf(second)] = secrets[protocol.CodeOf(second)], second
	}
	d, owner := newDesk(), newHost("owner")
	require.Equal(t, protocol.Granted, d.ask(owner, first, 1))
	assert.Equal(t, protocol.Void, d.ask(newHost("other"), second, 9))
	assert.Equal(t, listing{1, owner}, d.find(protocol.CodeOf(first)))
}

func TestCodeEndsAMinuteAfterItsHostOrWithItsLifetime(t *testing.T) {
	d, gone, staying := newDesk(), newHost("gone"), newHost("staying")
	d.ask(gone, "a", 1)
	d.ask(staying, "b", 1)
	d.leave(d.now, gone)
	d.wait(grace - time.Second)
	assert.Equal(t, listing{epoch: 1}, d.find(protocol.CodeOf("a")))
	d.wait(time.Second)
	assert.Zero(t, d.find(protocol.CodeOf("a")))

	d.wait(time.Hour)
	assert.Zero(t, d.find(protocol.CodeOf("b")))
	assert.Equal(t, protocol.Void, (<-staying.notes).Verdict.Outcome)
	assert.Equal(t, protocol.Void, d.ask(staying, "b", 2))
	d.leave(d.now, staying)
	d.wait(grace)
	assert.Empty(t, d.entries)
	assert.Empty(t, d.held)
}

func TestOneAddressGuessesTenCodesAMinuteAndSparesOthers(t *testing.T) {
	d, answered := newDesk(), 0
	d.ask(newHost("host"), "secret", 1)
	for range 10 * 600 {
		d.now = d.now.Add(time.Second / 10)
		if _, err := d.guess(d.now, "BBBBBB", d.from); err == nil {
			answered++
		}
		found, err := d.guess(d.now, protocol.CodeOf("secret"), d.from.Next())
		require.NoError(t, err, "right codes cost nothing")
		require.EqualValues(t, 1, found.epoch)
	}
	assert.InDelta(t, 10+10*10, answered, 1)
}

func TestClaimsAreLimited(t *testing.T) {
	d, h := newDesk(), newHost("host")
	for i := range claimsPerMinute {
		require.Equal(t, protocol.Granted, d.ask(h, fmt.Sprint(i), 1))
	}
	assert.Equal(t, protocol.Busy, d.ask(h, "one more", 1))
	assert.Len(t, d.held[h], codesPerHost)
	assert.Equal(t, listing{1, h}, d.find(protocol.CodeOf("0")))
	for i := range 2 * d.limit {
		d.from = d.from.Next()
		d.ask(h, fmt.Sprint("elsewhere", i), 1)
	}
	assert.Len(t, d.entries, d.limit)
}
