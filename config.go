package aether

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"time"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/replication/link"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/client"
	"github.com/aethernet-go/aether/systems/server"
	"github.com/aethernet-go/aether/transport"
)

// Unlimited is the Budget that sends every change on every tick.
const Unlimited = -1

// Config holds a plugin's settings. The zero value works. A zero field takes
// its AETHER_NET_ variable if it names one, and otherwise its default.
type Config struct {
	// TickRate is the server's fixed steps a second, up to 128. Zero leaves the app's, which is 60.
	TickRate int
	// SendRate is the snapshots a second, rounded to a whole number of ticks. Zero is every tick.
	SendRate int

	// Transports are what a server listens on and what a client may dial. The default is QUIC, except in a browser.
	Transports []transport.Transport
	// BindAddr is where a server listens: AETHER_NET_BIND_ADDR, or 0.0.0.0:4433.
	BindAddr string
	// ServerAddr is what a client dials: AETHER_NET_SERVER_ADDR, or 127.0.0.1:4433.
	ServerAddr string
	// CertPath and KeyPath name a server's PEM files: AETHER_NET_CERT_PATH and
	// AETHER_NET_KEY_PATH, or a self-signed certificate. A client trusts the certificates in CertPath.
	CertPath, KeyPath string
	// ConnectTimeout is AETHER_NET_CONNECT_TIMEOUT_SECS, or 10 s.
	ConnectTimeout time.Duration
	// IdleTimeout is AETHER_NET_IDLE_TIMEOUT_SECS, or 30 s.
	IdleTimeout time.Duration
	// ReconnectTimeout is how long a lost player's place is held and retried:
	// AETHER_NET_RECONNECT_TIMEOUT_SECS, or 30 s. A negative one turns resuming off.
	ReconnectTimeout time.Duration

	// ClientID is who the local player claims to be. Zero draws one at random.
	ClientID ClientID
	// Token is what a client shows the server's Authenticate.
	Token []byte
	// Secret is what Plugin.Secret gave in an earlier run. With the same ClientID, it takes that session's place back at once.
	Secret []byte
	// Authenticate checks each connection, off the app's goroutine. Nil accepts every claim.
	Authenticate transport.Authenticator
	// MaxClients bounds the players (1,024), MaxPending the handshakes in
	// progress (256), and MaxPerAddress the connections from one IP address (64, loopback exempt).
	MaxClients, MaxPending, MaxPerAddress int
	// MessageRate bounds the messages that a server takes from one client in a
	// second (1,000). Each whole KiB of a message counts as one more.
	MessageRate int
	// Budget is the bytes of state a second for each client: 64,000, at least 2,000, or Unlimited.
	Budget int

	// Version numbers this build of the game. A server refuses a client whose Version is below its OldestVersion.
	Version, OldestVersion uint64
	// OlderSchemas lets a server take clients that registered other types or fields than it did. They are matched by name.
	OlderSchemas bool

	// InterpolationDelay is how far behind the newest state remote entities are drawn: 100 ms, and at least two snapshots.
	InterpolationDelay time.Duration
	// AdaptiveDelay fits that delay to the link's jitter instead.
	AdaptiveDelay bool
	// MaxRewind is how far back a client's claim of what it saw can reach: 1 s, at most 10 s.
	MaxRewind time.Duration

	// ManualConnect makes a client wait for Connect.
	ManualConnect bool
	// ManualReady makes a player get no state, on joining and after each level change, until MarkReady.
	ManualReady bool
	// CheckDeterminism runs each predicted system twice on a client, and reports where the results differ. It is for development.
	CheckDeterminism bool

	// ServerID is the prefix of this server's network IDs.
	ServerID uint16
	// Workers bounds the goroutines that encode for clients. Zero is one for each core.
	Workers int
	// Logger is slog.Default if nil.
	Logger *slog.Logger
}

func (c Config) check() error {
	for _, field := range []struct {
		name        string
		value, most int64
	}{
		{"TickRate", int64(c.TickRate), ecs.MaxTickRate},
		{"SendRate", int64(c.SendRate), ecs.MaxTickRate},
		{"MaxClients", int64(c.MaxClients), 1 << 20},
		{"MessageRate", int64(c.MessageRate), 1 << 30},
		{"Workers", int64(c.Workers), 1024},
		{"InterpolationDelay, in milliseconds,", c.InterpolationDelay.Milliseconds(), 1000},
		{"MaxRewind, in milliseconds,", c.MaxRewind.Milliseconds(), 10000},
	} {
		if field.value < 0 || field.value > field.most {
			return fmt.Errorf("aether: Config.%s is %d; use 1 to %d, or zero for the default", field.name, field.value, field.most)
		}
	}
	if size := len(wire.Secret{}); len(c.Secret) != 0 && len(c.Secret) != size {
		return fmt.Errorf("aether: Config.Secret has %d bytes; pass the %d that Plugin.Secret gave, or none", len(c.Secret), size)
	}
	if len(c.Secret) != 0 && c.ClientID == 0 {
		return errors.New("aether: Config.Secret is set and ClientID is not; give the ID that the secret belongs to")
	}
	if c.OldestVersion > c.Version {
		return fmt.Errorf("aether: Config.OldestVersion is %d and Version is %d, so this build could not join itself; raise Version", c.OldestVersion, c.Version)
	}
	if slices.Contains(c.Transports, nil) {
		return errors.New("aether: Config.Transports holds nil; remove it")
	}
	return checkBudget("Config.Budget", cmp.Or(c.Budget, Unlimited))
}

func checkBudget(name string, budget int) error {
	if budget != Unlimited && (budget < link.MinBudget || budget > 1<<30) {
		return fmt.Errorf("aether: %s is %d bytes a second; use at least %d, or aether.Unlimited", name, budget, link.MinBudget)
	}
	return nil
}

// settings are a Config that has been checked.
type settings struct {
	server        server.Config
	client        client.Config
	listen        transport.ListenConfig // as given, since a client listens only as an heir
	player        ClientID               // zero on a dedicated server
	tickRate      int
	manualConnect bool
	logger        *slog.Logger
}

// settings fills in the defaults. They are usable even with an error, so that setup can go on to Start.
func (c Config) settings(role Role) (settings, error) {
	err := errors.Join(c.readEnvironment(role), c.check())
	for c.ClientID == 0 {
		var random [8]byte
		_, _ = rand.Read(random[:]) // it cannot fail
		// 53 bits stay exact in JavaScript and JSON.
		c.ClientID = ClientID(binary.LittleEndian.Uint64(random[:]) >> 11)
	}
	s := settings{tickRate: c.TickRate, manualConnect: c.ManualConnect, logger: cmp.Or(c.Logger, slog.Default())}
	if role != RoleServer {
		s.player = c.ClientID
	}
	var dialErr, listenErr, transportErr error
	transports := slices.Clone(c.Transports)
	if role == RoleSinglePlayer {
		transports = nil
	} else if len(transports) == 0 {
		transports, transportErr = defaultTransports()
	}
	s.client = client.Config{Version: c.Version, Transports: transports, ReconnectTimeout: cmp.Or(c.ReconnectTimeout, 30*time.Second),
		InterpolationDelay: cmp.Or(c.InterpolationDelay, 100*time.Millisecond), AdaptiveDelay: c.AdaptiveDelay}
	copy(s.client.Secret[:], c.Secret)
	s.client.Dial, dialErr = transport.DialConfig{Addr: c.ServerAddr, Client: c.ClientID, Token: slices.Clone(c.Token), CertPath: c.CertPath,
		ConnectTimeout: c.ConnectTimeout, IdleTimeout: c.IdleTimeout, Logger: c.Logger}.WithDefaults()
	s.server = server.Config{Transports: transports, SendRate: c.SendRate, Budget: cmp.Or(c.Budget, 64000), MaxClients: cmp.Or(c.MaxClients, 1024),
		MessageRate: cmp.Or(c.MessageRate, 1000), Workers: cmp.Or(c.Workers, runtime.GOMAXPROCS(0)), ID: c.ServerID,
		Version: c.Version, OldestVersion: c.OldestVersion, OlderSchemas: c.OlderSchemas,
		ReconnectTimeout: s.client.ReconnectTimeout, InterpolationDelay: s.client.InterpolationDelay, MaxRewind: cmp.Or(c.MaxRewind, time.Second)}
	s.listen = transport.ListenConfig{Addr: c.BindAddr, CertPath: c.CertPath, KeyPath: c.KeyPath, Authenticate: c.Authenticate,
		HandshakeTimeout: c.ConnectTimeout, IdleTimeout: c.IdleTimeout, MaxPending: c.MaxPending, MaxPerAddress: c.MaxPerAddress, Logger: c.Logger}
	if listen := &s.server.Listen; role != RoleClient && dialErr == nil {
		*listen, listenErr = s.listen.WithDefaults()
		listen.Authenticate, listen.MaxConnections = c.Authenticate, max(listen.MaxConnections, s.server.MaxClients+listen.MaxPending)
	}
	return s, cmp.Or(err, dialErr, listenErr, transportErr)
}
