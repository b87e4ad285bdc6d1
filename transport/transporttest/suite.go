package transporttest

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/udprelay"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/rig"
)

// Subject is a transport under test.
type Subject struct {
	// New returns a server's and a client's transport, which may be the same one,
	// for each test. The server listens on "127.0.0.1:0" and the client dials the
	// listener's Addr. Tests run in parallel.
	New func(*testing.T) (server, client transport.Transport)
	// InProcess says that there are no sockets: time is what Poll is told, and
	// the authenticator runs inside Dial. The suite then uses a virtual clock, and
	// leaves out the limits on handshakes and connections.
	InProcess bool
	// UDP says that all traffic goes to the UDP port in the listener's Addr. The
	// suite then also runs through a relay that loses, doubles and reorders packets.
	UDP bool
}

type promise struct {
	name  string
	check func(*fixture)
}

// Run checks every promise, each as a subtest.
func Run(t *testing.T, subject Subject) {
	require.NotNil(t, subject.New, "Subject.New must return the transports to test")
	anyNetwork := []promise{
		{"HandshakeCarriesTheClaimAndTheTick", handshakeCarriesClaim},
		{"RefusedClientLearnsWhy", refusedClientLearnsWhy},
		{"EveryModeTravelsBothWays", everyModeTravels},
		{"ReliablePayloadsArriveOnceAndOrderedOnesInOrder", reliableArriveOnce},
		{"SequencedPayloadsNeverGoBack", sequencedNeverGoBack},
		{"PayloadLargerThanADatagramArrives", largerThanDatagramArrives},
		{"ReasonFollowsQueuedData", reasonFollowsData},
	}
	busy := append([]promise{
		{"LargestMessageArrivesAndALargerOneIsRefused", largestMessage},
		{"FullQueueIsAnErrorThatLosesNothingAndSparesOthers", fullQueue},
		{"UnreadDatagramsStayBounded", unreadDatagramsStayBounded},
		{"FloodIsBoundedInEachFrameAndSparesOthers", flood},
		{"ConnectionsSendInParallel", sendInParallel},
		{"BadSettingsAreErrors", badSettings},
	}, anyNetwork...)
	timed := []promise{
		{"QuietConnectionOutlivesTheIdleTimeout", quietConnectionLives},
		{"ClosingTheListenerTellsEveryClient", listenerCloseTellsClients},
		{"DialToNobodyEndsWithAdvice", dialToNobody},
	}
	if !subject.InProcess {
		timed = append(timed,
			promise{"SlowAuthenticatorHoldsUpNobodyElse", slowAuthenticator},
			promise{"StalledHandshakeTimesOut", stalledHandshake},
			promise{"PendingHandshakesAreLimited", pendingLimit},
			promise{"ConnectionsAreLimited", connectionLimit(transport.ListenConfig{MaxConnections: 2})},
			promise{"ConnectionsPerAddressAreLimited", connectionLimit(transport.ListenConfig{MaxPerAddress: 2})},
			promise{"ClientThatStopsReadingIsDroppedWithAReason", deafClientIsDropped},
		)
	}

	// Most of a test is waiting, so each wave runs at once, whatever -parallel
	// says. The busy ones go first, to leave the timed ones the processor.
	var wave sync.WaitGroup
	start := func(prefix string, lossy bool, promises ...promise) {
		for _, p := range promises {
			wave.Go(func() {
				t.Run(prefix+p.name, func(t *testing.T) {
					f := &fixture{Rig: rig.New(t, subject.InProcess), t: t, lossy: lossy}
					f.server, f.client = subject.New(t)
					p.check(f)
				})
			})
		}
	}
	start("", false, busy...)
	wave.Wait()
	start("", false, timed...)
	if subject.UDP {
		start("Lossy", true, append(anyNetwork, promise{"SilenceTimesOutBothEnds", silenceTimesOut})...)
	}
	wave.Wait()
}

type fixture struct {
	*rig.Rig
	t              *testing.T
	server, client transport.Transport
	lossy          bool
	relay          *udprelay.Relay
}

func (f *fixture) listen(cfg transport.ListenConfig) {
	if !f.lossy {
		f.Listen(f.server, cfg)
		return
	}
	// Registered first, so that the relay outlives the listener's goodbyes.
	f.t.Cleanup(func() {
		if f.relay != nil {
			require.NoError(f.t, f.relay.Close())
		}
	})
	cfg.HandshakeTimeout = time.Minute
	f.Listen(f.server, cfg)
	relay, err := udprelay.New(f.Addr, udprelay.Config{Latency: 2 * time.Millisecond, Jitter: 3 * time.Millisecond, Loss: 0.1, Duplicate: 0.05, Seed: 1})
	require.NoError(f.t, err)
	f.relay, f.Addr = relay, relay.Addr()
}

func (f *fixture) connect() (client, server *rig.Peer) {
	if f.Listener == nil {
		f.listen(transport.ListenConfig{})
	}
	return f.Connect(f.client, transport.DialConfig{Client: 1})
}
