//go:build !js

package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster/internal/protocol"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/internal/origin"
	"github.com/aethernet-go/aether/lobby"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/quic"
	"github.com/aethernet-go/aether/transport/websocket"
	"github.com/aethernet-go/aether/transport/webtransport"
)

// Kind is a kind of room.
type Kind struct {
	// Setup adds the game to a new room's App and Net. It runs on the room's goroutine, at the same time as other rooms'.
	Setup func(*Room) error
	// Config is that of each room's plugin. The node sets its Transports, Authenticate and MaxClients. Workers is 1 by default.
	Config aether.Config
	// MaxPlayers is the seats of one room (16), and MaxRooms bounds the rooms of this kind in the cluster (100,000).
	MaxPlayers, MaxRooms int
	// Lasting keeps checkpoints of each room, so that it outlives its node.
	Lasting bool
	// Characters loads each player's character on joining, and saves it. Other rooms leave it as it is.
	Characters bool
	// SaveEvery is the time between checkpoints, and between saves of characters: 10 s.
	SaveEvery time.Duration
	// EmptyFor is how long an empty room runs: 30 s, or with a negative time for ever.
	// A lasting room then rests until it is asked for.
	EmptyFor time.Duration
	// Zones makes the kind one world, whose zones are its rooms. They always run and are Lasting, and each has 1,000 seats by default.
	Zones *aether.ZoneMap
}

// Config holds a node's settings. A zero field takes its variable if it names one, and otherwise its default.
type Config struct {
	// Kinds are the rooms that the node runs, by names of a-z, 0-9, - and _. With none it is only a hub.
	Kinds map[string]Kind
	// Version names the build. Players are matched only with rooms whose version is that of their lobby.
	Version string
	// MaxRooms bounds the node's rooms (1,000), and gives its share of new ones.
	MaxRooms int

	// NATSURL lists the servers of a NATS cluster: AETHER_NATS_URL. NATSCreds is its credentials file: AETHER_NATS_CREDS.
	NATSURL, NATSCreds string
	// With no URL, NATS is embedded. Dir holds its data: AETHER_NATS_DIR, or "aether-data".
	// NATSAddr is its loopback address: 127.0.0.1:4422, or a free port if that is taken.
	Dir, NATSAddr string

	// BindAddr is where players connect, by UDP and by TCP: AETHER_NET_BIND_ADDR, or 0.0.0.0:4433.
	BindAddr string
	// PublicHost is the host, or host and port, at which they reach it: AETHER_PUBLIC_HOST, or 127.0.0.1.
	PublicHost string
	// CertPath and KeyPath name PEM files, for the rooms and for HubAddr: AETHER_NET_CERT_PATH and AETHER_NET_KEY_PATH.
	CertPath, KeyPath string
	// Origins lists the pages that may use the hub and the default transports, besides those on the same host.
	Origins []string
	// Transports replaces the default ones, which are QUIC, WebTransport and WebSocket.
	Transports []transport.Transport
	// MaxPerAddress bounds the connections from one IP address (64, loopback exempt).
	MaxPerAddress int

	// HubAddr, or AETHER_HUB_ADDR, is where to serve Node.Hub. Empty opens no port.
	HubAddr string
	// HubRoutes serves the paths of the hub that are not a lobby's, such as those of invite codes.
	HubRoutes http.Handler
	// Authenticate checks the token of each call to the hub. Nil accepts every claim.
	Authenticate transport.Authenticator
	// Choose replaces the hub's choice among the rooms that fit a request, which come fullest first. It returns a room's ID,
	// or "" for a new room, or an error for the player. The node waits for it, so it must be quick, and call nothing of the node's.
	Choose func(player aether.ClientID, request lobby.Request, rooms iter.Seq[lobby.Room]) (string, error)
	// HubRate is the calls a second that the hub takes from one player (2). An IP address gets ten times that.
	HubRate float64

	// AdminAddr, or AETHER_ADMIN_ADDR, is where to serve Node.Admin. Empty opens no port.
	AdminAddr string
	// AdminPassword, or AETHER_ADMIN_PASSWORD, opens that to others than this machine.
	AdminPassword string

	// Lease is how long a silent node keeps its rooms and players: 15 s. An election in NATS takes about 5 s of it.
	Lease time.Duration
	// DrainTimeout is how long a draining node waits for its matches to end: 10 minutes.
	DrainTimeout time.Duration
	// Logger is slog.Default if nil.
	Logger *slog.Logger
}

func (c Config) withDefaults() (Config, error) {
	for name, field := range map[string]*string{
		"NATS_URL": &c.NATSURL, "NATS_CREDS": &c.NATSCreds, "NATS_DIR": &c.Dir, "NET_BIND_ADDR": &c.BindAddr, "PUBLIC_HOST": &c.PublicHost,
		"NET_CERT_PATH": &c.CertPath, "NET_KEY_PATH": &c.KeyPath, "HUB_ADDR": &c.HubAddr, "ADMIN_ADDR": &c.AdminAddr, "ADMIN_PASSWORD": &c.AdminPassword,
	} {
		*field = cmp.Or(*field, strings.TrimSpace(os.Getenv("AETHER_"+name)))
	}
	c.Dir, c.Logger, c.Origins = cmp.Or(c.Dir, "aether-data"), cmp.Or(c.Logger, slog.Default()), slices.Clone(c.Origins)
	c.MaxRooms, c.HubRate = cmp.Or(c.MaxRooms, 1000), cmp.Or(c.HubRate, 2)
	c.Lease, c.DrainTimeout = cmp.Or(c.Lease, 15*time.Second), cmp.Or(c.DrainTimeout, 10*time.Minute)
	if len(c.Transports) == 0 {
		native := quic.New(quic.Config{PublicHost: c.PublicHost})
		c.Transports = []transport.Transport{native, webtransport.New(webtransport.Config{QUIC: native, Origins: c.Origins}),
			websocket.New(websocket.Config{PublicHost: c.PublicHost, Origins: c.Origins})}
	}
	switch {
	case c.MaxRooms < 0 || c.MaxPerAddress < 0 || !(c.HubRate > 0) || c.DrainTimeout < 0:
		return c, errors.New("aether: MaxRooms, MaxPerAddress, HubRate and DrainTimeout of cluster.Config cannot be negative; use zero for the default")
	case c.Lease < time.Second:
		return c, fmt.Errorf("aether: cluster.Config.Lease is %v; use 1s or more", c.Lease)
	case len(c.Version) > hubapi.MaxText:
		return c, fmt.Errorf("aether: cluster.Config.Version is over %d bytes; shorten it", hubapi.MaxText)
	case (c.CertPath == "") != (c.KeyPath == ""):
		return c, errors.New("aether: CertPath (AETHER_NET_CERT_PATH) and KeyPath (AETHER_NET_KEY_PATH) go together; set both or neither")
	case slices.Contains(c.Transports, nil):
		return c, errors.New("aether: cluster.Config.Transports holds nil; remove it")
	}
	c.Kinds = maps.Clone(c.Kinds)
	for name, kind := range c.Kinds {
		if !protocol.IsName(name) {
			return c, fmt.Errorf("aether: %q cannot name a kind of room; use a-z, 0-9, - and _, starting with a letter", name)
		}
		var err error
		if kind, err = kind.withZones(name); err == nil {
			c.Kinds[name], err = kind.withDefaults(&c)
		}
		if err != nil {
			return c, fmt.Errorf("aether: the kind of room %q: %s", name, strings.TrimPrefix(err.Error(), "aether: "))
		}
	}
	return c, origin.Validate(c.Origins)
}

func (k Kind) withDefaults(node *Config) (Kind, error) {
	switch c := &k.Config; {
	case k.Setup == nil:
		return k, errors.New("it has no Setup; give it the function that adds the game")
	case k.MaxPlayers < 0 || k.MaxRooms < 0 || k.SaveEvery < 0:
		return k, errors.New("MaxPlayers, MaxRooms and SaveEvery cannot be negative; use zero for the default")
	case c.Transports != nil || c.Authenticate != nil || c.BindAddr != "" || c.CertPath != "":
		return k, errors.New("rooms share the node's ports; set Transports, Authenticate, BindAddr and CertPath in cluster.Config")
	case c.MaxClients != 0:
		return k, errors.New("its Config has MaxClients; set Kind.MaxPlayers instead")
	}
	k.MaxPlayers, k.MaxRooms = cmp.Or(k.MaxPlayers, 16), cmp.Or(k.MaxRooms, 100_000)
	k.SaveEvery, k.EmptyFor = cmp.Or(k.SaveEvery, 10*time.Second), cmp.Or(k.EmptyFor, 30*time.Second)
	c := &k.Config
	c.MaxClients, c.Workers = k.MaxPlayers, cmp.Or(c.Workers, 1)
	c.MaxPerAddress, c.Logger = cmp.Or(c.MaxPerAddress, node.MaxPerAddress), cmp.Or(c.Logger, node.Logger)
	world, trial := ecs.NewWorld(), aether.NewServer(*c)
	aether.NewApp(&world).AddPlugin(trial)
	return k, trial.Err()
}
