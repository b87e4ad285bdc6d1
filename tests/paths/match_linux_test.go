package paths

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/tests/sockets/duel"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/quic"
	"github.com/aethernet-go/aether/transport/udp"
	"github.com/aethernet-go/aether/transport/webrtc"
	"github.com/aethernet-go/aether/transport/websocket"
	"github.com/aethernet-go/aether/transport/webtransport"
)

// oneWay is half of the round trip.
const oneWay = 75 * time.Millisecond

var names = []string{"quic", "webtransport", "udp", "webrtc", "websocket"}

// through returns a transport whose invite leads through the tunnel.
func through(tn *tunnel, name string) transport.Transport {
	native := quic.New(quic.Config{PublicHost: tn.far})
	return map[string]transport.Transport{
		"quic":         native,
		"webtransport": webtransport.New(webtransport.Config{QUIC: native}),
		"udp":          udp.New(udp.Config{PublicHost: tn.far}),
		"webrtc":       webrtc.New(webrtc.Config{PublicHost: tn.far, UDPAddr: tn.near + ":4433", PublicUDPAddr: tn.far + ":4433"}),
		"websocket":    websocket.New(websocket.Config{PublicHost: tn.far, SelfSigned: true}),
	}[name]
}

// Clock is on the one entity that has the highest priority. It tells when the server set it.
type Clock struct{ Micros int64 }

// match is a duel in real time.
type match struct {
	t              testing.TB
	server, client *duel.Side
	sides          []*duel.Side
	start, stepped time.Time
	clock          *aether.Component[Clock]
	// rockID is of a rock whose height is the server's time in seconds.
	clockID, rockID aether.NetworkID
	notes           int
	// shaking is how many rocks shake now.
	shaking int
}

// allRocks is enough to fill the default budget.
const allRocks = 300

func newMatch(t testing.TB, tn *tunnel, name string) *match {
	m := &match{t: t, start: time.Now(), stepped: time.Now()}
	config := aether.Config{BindAddr: tn.near + ":4433", Transports: []transport.Transport{through(tn, name)}, ConnectTimeout: time.Minute}
	m.server = duel.New(aether.RoleServer, config)
	m.animate(aether.Replicate[Clock](m.server.Net))
	m.add(m.server)
	config.ServerAddr = m.server.Net.Addr()
	m.client = duel.New(aether.RoleClient, config)
	m.clock = aether.Replicate[Clock](m.client.Net)
	m.add(m.client)
	m.until("the client has joined", m.client.Net.Synced)
	return m
}

func (m *match) add(side *duel.Side) {
	m.t.Cleanup(side.App.Close)
	require.NoError(m.t, side.App.Start())
	m.sides = append(m.sides, side)
}

func (m *match) animate(clock *aether.Component[Clock]) {
	s, random := m.server, rand.New(rand.NewPCG(2, 2))
	var rocks []ecs.Entity
	for query := s.World.Query(ecs.All(s.Transform.ID())); query.Next(); {
		rocks = append(rocks, query.Entity())
	}
	tower := s.World.NewEntity(ecs.ComponentID[components.NetworkEntity](&s.World), clock.ID())
	aether.Set(s.Net, tower, components.Relevance{Critical: true})
	s.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		m.clockID, m.rockID = s.Net.ID(tower), s.Net.ID(rocks[0])
		if m.shaking == 0 {
			return
		}
		clock.Get(tower).Micros = time.Since(m.start).Microseconds()
		for _, rock := range rocks[:m.shaking] {
			s.Transform.Get(rock).Position = components.Vec3{X: -1 - 50*random.Float64(), Y: 50 * random.Float64(), Z: 50 * random.Float64()}
		}
		s.Transform.Get(rocks[0]).Position = components.Vec3{Y: time.Since(m.start).Seconds()}
	})
}

func (m *match) until(what string, done func() bool) {
	m.t.Helper()
	for began := time.Now(); !done(); {
		time.Sleep(4 * time.Millisecond)
		now := time.Now()
		require.Less(m.t, now.Sub(began), 2*time.Minute, "waiting until %s", what)
		for _, side := range m.sides {
			require.NoError(m.t, side.App.Update(now.Sub(m.stepped)))
		}
		m.stepped = now
	}
}

// ages are how old, on each frame, the client's newest state and its picture of a rock were. Each list is sorted.
type ages struct{ state, drawn []time.Duration }

func percentile(sorted []time.Duration, percent int) time.Duration {
	return sorted[len(sorted)*percent/100]
}

// play shakes some rocks, and sends two notes a second.
func (m *match) play(rocks int, length time.Duration) (a ages) {
	m.shaking = rocks
	began, noted := time.Now(), time.Time{}
	m.until("the time is up", func() bool {
		if time.Since(noted) > time.Second/2 {
			require.NoError(m.t, m.client.Notes.Send(duel.Note{N: m.notes}))
			m.notes, noted = m.notes+1, time.Now()
		}
		clock, _ := m.clock.ConfirmedByID(m.clockID)
		height := m.client.Transform.Get(m.client.Net.Entity(m.rockID)).Position.Y
		a.state = append(a.state, time.Since(m.start)-time.Duration(clock.Micros)*time.Microsecond)
		a.drawn = append(a.drawn, time.Since(m.start)-time.Duration(height*float64(time.Second)))
		return time.Since(began) > length
	})
	m.shaking = 0
	slices.Sort(a.state)
	slices.Sort(a.drawn)
	return a
}
