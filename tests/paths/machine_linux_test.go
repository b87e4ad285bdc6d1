package paths

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/tests/sockets/duel"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/invite"
	"github.com/aethernet-go/aether/transport/nearby"
	"github.com/aethernet-go/aether/transport/quic"
)

const machineVariable = "AETHER_TEST_MACHINE"

// machine is this program again, in a network namespace of its own. It can play one side of the duel.
type machine struct {
	t       testing.TB
	pid     int
	orders  *json.Encoder
	reports *json.Decoder
}

// order is what a machine is to do before it reports.
type order struct {
	Shell string
	// Host starts a host, and Join a guest. Without a Hub they use plain QUIC.
	Host      bool
	Join, Hub string
	// Migrate has that side take part in host migration, and Quit closes its app.
	Migrate, Quit bool
	// Announce is a name to list the host under. Browse starts a list, and Quiet ends the announcement.
	Announce      string
	Browse, Quiet bool
}

// report is how a machine stands.
type report struct {
	Err, Code string
	// Joined is how long a guest took from its start to the whole world.
	Joined                              time.Duration
	Connections, Arrived, Echoes, Heirs int
	// ID is its player's, and First the first heir's.
	ID, First aether.ClientID
	// Relayed has an entry for each of its connections.
	Relayed []bool
	Remote  string
	Games   []nearby.Game
}

func newMachine(t testing.TB) *machine {
	needNamespace(t)
	process := exec.Command("/proc/self/exe")
	process.Env, process.Stderr = append(os.Environ(), machineVariable+"=1"), os.Stderr
	process.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	in, err := process.StdinPipe()
	require.NoError(t, err)
	out, err := process.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	t.Cleanup(func() { _, _ = in.Close(), process.Wait() })
	m := &machine{t, process.Process.Pid, json.NewEncoder(in), json.NewDecoder(out)}
	m.shell("ip link set lo up")
	return m
}

func (m *machine) do(o order) (r report) {
	m.t.Helper()
	require.NoError(m.t, m.orders.Encode(o))
	require.NoError(m.t, m.reports.Decode(&r))
	require.Empty(m.t, r.Err)
	return r
}

func (m *machine) shell(format string, args ...any) {
	m.t.Helper()
	m.do(order{Shell: fmt.Sprintf(format, args...)})
}

func (m *machine) until(what string, done func(report) bool) report {
	m.t.Helper()
	for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		r := m.do(order{})
		if done(r) {
			return r
		}
		require.Less(m.t, time.Since(began), time.Minute, "waiting until %s: %+v", what, r)
	}
}

// player is what runs in a machine.
type player struct {
	side         *duel.Side
	codes        *invite.Transport
	succession   *aether.Succession
	announcement *nearby.Announcement
	list         *nearby.List
	began, noted time.Time
	report       report
}

// serveOrders returns when the test that started it has gone.
func serveOrders(in io.Reader, out io.Writer) {
	orders := make(chan order)
	go func() {
		defer close(orders)
		for decoder := json.NewDecoder(in); ; {
			var o order
			if decoder.Decode(&o) != nil {
				return
			}
			orders <- o
		}
	}()
	var p player
	var frames <-chan time.Time
	for stepped := time.Now(); ; {
		select {
		case o, open := <-orders:
			if !open {
				return
			}
			p.note(p.obey(o))
			if frames == nil && p.side != nil {
				frames, stepped = time.Tick(time.Second/60), time.Now()
			}
			_ = json.NewEncoder(out).Encode(p.status()) // The test misses one that fails.
		case <-frames:
			now := time.Now()
			p.note(p.frame(now.Sub(stepped)))
			stepped = now
		}
	}
}

func (p *player) note(err error) {
	if err != nil {
		p.report.Err = err.Error()
	}
}

func (p *player) obey(o order) (err error) {
	switch {
	case o.Shell != "":
		if output, err := exec.Command("sh", "-ec", o.Shell).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", o.Shell, err, strings.TrimSpace(string(output)))
		}
	case o.Host || o.Join != "":
		return p.start(o)
	case o.Announce != "":
		p.announcement, err = nearby.Announce("duel", o.Announce, p.side.Net.Addrs())
	case o.Browse:
		p.list, err = nearby.Browse("duel")
	case o.Quit:
		p.side.App.Close()
		*p = player{}
	case o.Quiet:
		err = p.announcement.Close()
	}
	return err
}

func (p *player) start(o order) error {
	p.began = time.Now()
	role, config := aether.RoleClient, aether.Config{ServerAddr: o.Join, ConnectTimeout: time.Minute, Logger: slog.New(slog.DiscardHandler),
		Transports: []transport.Transport{quic.New(quic.Config{})}}
	if o.Hub != "" {
		p.codes = invite.New(invite.Config{Hub: o.Hub, InsecureSkipVerify: true})
		config.Transports[0] = p.codes
	}
	if o.Host {
		role = aether.RoleHost
	}
	p.side = duel.New(role, config)
	if o.Migrate {
		p.succession = aether.Migrate(p.side.Net, aether.Migration{Setup: func(app *aether.App, net *aether.Plugin) { new(duel.Side).SetUp(app, net) }})
	}
	p.side.Stick.Set(duel.Stick{X: 1})
	p.side.Net.OnState(func(state aether.State, reason aether.Reason) {
		switch state {
		case aether.Connected:
			p.report.Connections++
		case aether.Disconnected:
			p.note(reason)
		default:
		}
	})
	return p.side.App.Start()
}

func (p *player) frame(delta time.Duration) error {
	if p.side == nil {
		return nil
	}
	if p.side.Net.Synced() && time.Since(p.noted) > time.Second/10 {
		p.noted = time.Now()
		p.note(p.side.Notes.Send(duel.Note{}))
		if p.report.Joined == 0 {
			p.report.Joined = time.Since(p.began)
		}
	}
	return p.side.App.Update(delta)
}

func (p *player) status() report {
	r := p.report
	if p.list != nil {
		r.Games = p.list.Games()
	}
	if p.codes != nil {
		r.Code = p.codes.Status().Code
	}
	if p.succession != nil {
		heirs := p.succession.Heirs()
		if r.Heirs, r.ID = len(heirs), p.side.Net.ClientID(); len(heirs) > 0 {
			r.First = heirs[0]
		}
	}
	if p.side == nil {
		return r
	}
	r.Arrived, r.Echoes = p.side.Arrived(), len(p.side.Echoes)
	if !p.side.Net.IsServer() {
		r.Relayed = []bool{p.side.Net.Stats().Relayed}
	}
	for client := range p.side.Net.Clients() {
		if stats := client.Stats(); stats.RemoteAddr != "" {
			r.Relayed, r.Remote = append(r.Relayed, stats.Relayed), stats.RemoteAddr
		}
	}
	return r
}
