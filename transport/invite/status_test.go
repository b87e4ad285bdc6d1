//go:build !js

package invite_test

import (
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/rig"
	"github.com/aethernet-go/aether/transport/invite"
	"github.com/aethernet-go/aether/transport/invite/hub"
)

func TestEveryPlayerShowsTheMatchsCode(t *testing.T) {
	t.Parallel()
	h := startHub(t, hub.Config{})
	hosting, guest, heir := via(h), via(h), via(h)
	r := host(t, hosting)
	want := hosting.Status()
	r.Connect(guest, transport.DialConfig{})
	r.Connect(heir, transport.DialConfig{})
	porch := listen(t, heir)
	holder(porch).Hide()
	porch.Connect(guest, transport.DialConfig{Addr: porch.Listener.Addr()})
	assert.Equal(t, want, guest.Status())
	assert.Equal(t, want, heir.Status())

	require.NoError(t, r.Listener.Close())
	var reason transport.Reason
	porch.Until("the hub knows", func() bool {
		// A call that beats the news is sent to the host, and times out.
		reason = porch.Ended(porch.Dial(via(h), transport.DialConfig{Addr: want.Code, ConnectTimeout: 3 * time.Second}))
		return strings.Contains(reason.Text, "has quit")
	})
	assert.Equal(t, transport.CauseLost, reason.Cause, "an heir may yet take the code")
	holder(porch).Show(holder(r).Title())
	assert.Equal(t, want, heir.Status(), "before the hub's grant")
	assert.Equal(t, invite.Address(want.Code), porch.Listener.Addr())

	assert.Equal(t, transport.CauseRejected, porch.Ended(porch.Dial(guest, transport.DialConfig{Addr: "BBBBBB"})).Cause)
	assert.Zero(t, guest.Status(), "it has dialled another code, which led nowhere")
	own := host(t, guest)
	require.NoError(t, own.Listener.Close())
	require.ErrorContains(t, guest.Status().Err, "not listening")
}

// transcript is a log that any goroutine may write.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *transcript) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *transcript) count(text string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Count(l.text.String(), text)
}

func TestAnOutageOfTheHubIsLoggedOnce(t *testing.T) {
	t.Parallel()
	h, log := startHub(t, hub.Config{}), new(transcript)
	hosting := via(h)
	r := rig.New(t, false).Listen(hosting, transport.ListenConfig{Logger: slog.New(slog.NewTextHandler(log, nil))})
	r.Until("the host has a code", func() bool { return hosting.Status().Code != "" })
	require.NoError(t, h.Close())
	r.Until("it has said so", func() bool { return log.count("by WebRTC") > 0 && log.count("by code") > 0 })
	assert.Never(t, func() bool { return log.count("by WebRTC") > 1 || log.count("by code") > 1 }, 500*time.Millisecond, 50*time.Millisecond)
	assert.Zero(t, log.count("BrokerURL"))
}
