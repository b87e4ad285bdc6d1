//go:build !js

package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"net/http"
	"net/netip"
	"path"
	"sync"
	"time"

	"github.com/aethernet-go/aether/internal/gate"
	"github.com/aethernet-go/aether/internal/ratelimit"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/certs"
	"github.com/aethernet-go/aether/transport/internal/httplink"
	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
	"github.com/aethernet-go/aether/transport/webrtc"
)

const (
	// maxCallers bounds the lines that are not yet a host's, and callRate those that an address opens in a second.
	maxCallers, callRate = 1024, 10
	// guestsPerHost bounds the hub's pairs, as a multiple of MaxHosts.
	guestsPerHost = 16
)

// Config holds a hub's settings. Zero fields take their defaults.
type Config struct {
	// Addr is the host and port to bind, for both TCP and UDP: 127.0.0.1:4400.
	Addr string
	// Mounted opens no TCP port. Serve the Hub in your own server, on a path that ends in a slash.
	Mounted bool
	// PublicHost is the host, or host and port, at which players reach the UDP port, if the host in the hub's URL does not lead there.
	PublicHost string
	// CertPath and KeyPath name PEM files, for HTTPS. Players accept plain HTTP only on loopback.
	CertPath, KeyPath string
	// Origins lists the pages that may use the hub besides those on its own host, such as "https://game.example.com".
	Origins []string
	// Authenticate checks the claim in each host's invite.Config. Nil lets anyone host.
	Authenticate transport.Authenticator

	// MaxHosts bounds the hosts (1,024).
	MaxHosts int
	// CodeLifetime is how long a code lasts at most (24 h). A host that is still there then gets a new one.
	CodeLifetime time.Duration
	// Guesses is how many unknown codes one IP address may try in a minute (10).
	Guesses int
	// RelayRate bounds the bytes a second that are relayed for one guest, each way (256,000), and TotalRelayRate for all (12,500,000).
	RelayRate, TotalRelayRate int

	Logger *slog.Logger
}

// Hub brings guests and hosts together. It is safe on any goroutine.
type Hub struct {
	cfg      Config
	listen   transport.ListenConfig
	greeting protocol.Greeting
	url      string
	ctx      context.Context
	close    func() error

	callers, hosts, guests *gate.Gate
	calls                  *ratelimit.Limiter[netip.Addr]
	codes                  *codes
	relay                  *relay
	turn                   *switchboard
	broker                 *webrtc.Broker
}

// Start opens a hub's ports.
func Start(cfg Config) (_ *Hub, err error) {
	if cfg.MaxHosts < 0 || cfg.CodeLifetime < 0 || cfg.Guesses < 0 || cfg.RelayRate < 0 || cfg.TotalRelayRate < 0 {
		return nil, errors.New("aether: MaxHosts, CodeLifetime, Guesses, RelayRate and TotalRelayRate cannot be negative; use zero for the default")
	}
	cfg.MaxHosts, cfg.CodeLifetime, cfg.Guesses = min(cmp.Or(cfg.MaxHosts, 1024), math.MaxInt32/guestsPerHost), cmp.Or(cfg.CodeLifetime, 24*time.Hour), cmp.Or(cfg.Guesses, 10)
	cfg.RelayRate, cfg.TotalRelayRate = cmp.Or(cfg.RelayRate, 256_000), cmp.Or(cfg.TotalRelayRate, 12_500_000)
	h := &Hub{
		cfg: cfg, codes: newCodes(cfg), calls: ratelimit.New[netip.Addr](callRate, 10*time.Second),
		callers: gate.New(gate.Limits{Pending: maxCallers}), hosts: gate.New(gate.Limits{Pending: cfg.MaxHosts}),
		guests: gate.New(gate.Limits{Pending: guestsPerHost * cfg.MaxHosts}),
	}
	h.listen, err = transport.ListenConfig{Addr: cmp.Or(cfg.Addr, "127.0.0.1:4400"), CertPath: cfg.CertPath, KeyPath: cfg.KeyPath,
		Authenticate: cfg.Authenticate, MaxPending: maxCallers, Logger: cfg.Logger}.WithDefaults()
	if err != nil {
		return nil, err
	}
	if h.broker, err = webrtc.NewBroker(webrtc.BrokerConfig{Origins: cfg.Origins, MaxRooms: cfg.MaxHosts}); err != nil {
		return nil, err
	}
	// A port that is free for UDP may be taken for TCP.
	for range 8 {
		if err = h.open(); !address.Busy(err) {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	return h, nil
}

func (h *Hub) open() (err error) {
	packets, err := net.ListenPacket("udp", h.listen.Addr)
	if err != nil {
		return fmt.Errorf("aether: the hub cannot listen on UDP %s; give it a free host:port of this machine, such as 0.0.0.0:4400 (%w)", h.listen.Addr, err)
	}
	socket := packets.(*net.UDPConn)
	ctx, cancel := context.WithCancel(context.Background())
	closers := []func() error{socket.Close}
	h.ctx, h.close = ctx, sync.OnceValue(func() (err error) {
		cancel()
		for _, f := range closers {
			err = errors.Join(err, f())
		}
		return err
	})
	defer func() {
		if err != nil {
			_ = h.close()
		}
	}()
	if h.greeting, err = greetingFor(socket.LocalAddr(), h.cfg.PublicHost); err != nil {
		return err
	}
	meters := newMeters(h.cfg)
	h.relay = newRelay(meters, func(packet []byte, to netip.AddrPort) { _, _ = socket.WriteToUDPAddrPort(packet, to) })
	h.turn = newSwitchboard(meters, socket.LocalAddr().(*net.UDPAddr).AddrPort())
	server, err := h.turn.serve(newPort(socket, h.relay), h.listen.Logger)
	if err != nil {
		return err
	}
	closers[0] = server.Close // which closes the socket
	if !h.cfg.Mounted {
		web, err := h.serveHTTP(socket.LocalAddr())
		if err != nil {
			return err
		}
		closers = append(closers, web.Close)
	}
	go h.sweep(ctx)
	return nil
}

func greetingFor(socket net.Addr, publicHost string) (protocol.Greeting, error) {
	public := address.Bound("udp", socket, publicHost)
	if _, err := address.Parse(public.URL(), "udp"); err != nil {
		return protocol.Greeting{}, fmt.Errorf("aether: the hub's PublicHost is %q; write it as a host, or host:port", publicHost)
	}
	port, _ := net.LookupPort("udp", public.Port)
	greeting := protocol.Greeting{Version: protocol.Version, Port: uint16(port)}
	if publicHost != "" {
		greeting.Host = public.Host
	}
	return greeting, nil
}

func (h *Hub) serveHTTP(bound net.Addr) (_ *httplink.Server, err error) {
	var source *certs.Source
	url := address.Bound("http", bound, "")
	if h.listen.CertPath != "" {
		if source, err = certs.NewSource(h.listen, certs.Lasting); err != nil {
			return nil, err
		}
		url = source.Invite("https", bound, "")
	}
	h.url = url.URL() + "/"
	listen := h.listen
	host, _, _ := net.SplitHostPort(listen.Addr)
	listen.Addr = net.JoinHostPort(host, url.Port)
	return httplink.Listen(listen, source, h)
}

func (h *Hub) sweep(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case now := <-ticker.C:
			h.codes.sweep(now)
			h.relay.sweep(now)
			h.turn.sweep(now)
		case <-ctx.Done():
			return
		}
	}
}

// URL returns what to put in invite.Config.Hub on this machine. A mounted hub has none.
func (h *Hub) URL() string { return h.url }

// Close frees the ports. Players with a direct path play on, and hosts get their codes back from the next hub at this address.
func (h *Hub) Close() error { return errors.Join(h.broker.Close(), h.close()) }

// ServeHTTP takes hosts and guests at a path that ends in /invite, and is a webrtc.Broker at one that ends in /signal.
func (h *Hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch path.Base(r.URL.Path) {
	case protocol.LinePath:
		h.serveLine(w, r)
	case protocol.BrokerPath:
		h.broker.ServeHTTP(w, r)
	default:
		http.Error(w, "This is an Aether hub. Give its URL to a game.", http.StatusNotFound)
	}
}
