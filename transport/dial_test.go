package transport_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
)

// scripted is a transport whose connections do what the host in their address says.
type scripted struct{ dialed []*scriptedConn }

func (*scripted) Schemes() []string { return []string{"quic", "https", "wss", "ws"} }

func (*scripted) Listen(transport.ListenConfig) (transport.Listener, error) {
	return nil, errors.ErrUnsupported
}

func (s *scripted) Dial(cfg transport.DialConfig) (transport.Conn, error) {
	c := &scriptedConn{addr: cfg.Addr, state: transport.Connecting}
	switch _, host, _ := strings.Cut(cfg.Addr, "://"); host {
	case "unusable":
		return nil, errors.New("unusable")
	case "open":
		c.state = transport.Connected
	case "slow":
		c.state = transport.Handshaking
	case "lost":
		c.Close(transport.Reason{Cause: transport.CauseLost})
	case "untrusted":
		c.Close(transport.Reason{Cause: transport.CauseUntrusted})
	case "rejected":
		c.Close(transport.Reason{Cause: transport.CauseRejected})
	}
	s.dialed = append(s.dialed, c)
	return c, nil
}

type scriptedConn struct {
	transport.Conn
	addr   string
	state  transport.State
	reason transport.Reason
}

func (c *scriptedConn) Poll(time.Duration) transport.State { return c.state }
func (c *scriptedConn) Reason() transport.Reason           { return c.reason }
func (c *scriptedConn) Close(reason transport.Reason) {
	c.state, c.reason = transport.Disconnected, reason
}

// run polls for the given time, and returns the last state.
func run(conn transport.Conn, d time.Duration) (state transport.State) {
	for now := time.Duration(0); now <= d; now += 50 * time.Millisecond {
		state = conn.Poll(now)
	}
	return state
}

func TestAddressListIsTriedInOrder(t *testing.T) {
	const instant, long = 200 * time.Millisecond, 10 * time.Second
	for _, c := range []struct {
		list  string
		after time.Duration
		tried string
		state transport.State
		cause transport.Cause
	}{
		{"udp://open, WS://open", instant, "ws://open", transport.Connected, 0},
		{"quic://open,ws://open", long, "quic://open", transport.Connected, 0},
		{"quic://silent,ws://open", 1400 * time.Millisecond, "quic://silent", transport.Connecting, 0},
		{"quic://silent,ws://open", 1600 * time.Millisecond, "quic://silent ws://open", transport.Connected, 0},
		{"https://silent", long, "https://silent wss://silent", transport.Connecting, 0},
		{"https://unusable,quic://lost,ws://open", instant, "quic://lost ws://open", transport.Connected, 0},
		{"quic://slow,ws://open", long, "quic://slow", transport.Handshaking, 0},
		{"quic://rejected,ws://open", long, "quic://rejected", transport.Disconnected, transport.CauseRejected},
		{"https://silent,wss://untrusted", long, "https://silent wss://untrusted", transport.Connecting, 0},
		{"quic://untrusted,ws://lost", instant, "quic://untrusted ws://lost", transport.Disconnected, transport.CauseUntrusted},
		{"quic://lost,wss://untrusted", instant, "quic://lost wss://untrusted", transport.Disconnected, transport.CauseLost},
	} {
		var over scripted
		conn, err := transport.Dial([]transport.Transport{&over}, transport.DialConfig{Addr: c.list})
		require.NoError(t, err)
		assert.Equal(t, c.state, run(conn, c.after), c.list)
		assert.Equal(t, c.cause, conn.Reason().Cause, c.list)
		var tried []string
		for _, attempt := range over.dialed {
			tried = append(tried, attempt.addr)
		}
		assert.Equal(t, c.tried, strings.Join(tried, " "), c.list)
	}
}

func TestBadAddressListSaysWhatToDo(t *testing.T) {
	for list, want := range map[string]string{
		"udp://open":                     "the schemes available are quic, https, wss, ws",
		strings.Repeat("ws://open,", 17): "the limit is 16",
		"https://unusable":               "unusable",
	} {
		_, err := transport.Dial([]transport.Transport{&scripted{}}, transport.DialConfig{Addr: list})
		assert.ErrorContains(t, err, want)
	}
}

// FuzzAddressList checks that at most one attempt stays open once connected, and none once closed.
func FuzzAddressList(f *testing.F) {
	f.Add("https://silent, quic://silent,,ws://open")
	f.Add("bare:1,quic://lost,https://unusable")
	f.Add("wss://silent,ws://slow")
	f.Fuzz(func(t *testing.T, list string) {
		var over scripted
		conn, err := transport.Dial([]transport.Transport{&over}, transport.DialConfig{Addr: list})
		if err != nil {
			return
		}
		open := func() (n int) {
			for _, attempt := range over.dialed {
				if attempt.state != transport.Disconnected {
					n++
				}
			}
			return n
		}
		if run(conn, 5*time.Second) == transport.Connected {
			require.Equal(t, 1, open())
		}
		conn.Close(transport.Reason{Cause: transport.CauseLeft})
		require.Zero(t, open())
		require.NotEqual(t, transport.CauseNone, conn.Reason().Cause)
	})
}
