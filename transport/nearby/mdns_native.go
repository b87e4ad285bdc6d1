//go:build !js

package nearby

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pion/mdns/v2"
	"golang.org/x/net/ipv4"

	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/pionlog"
)

const (
	service = "_aether._udp"
	// round is how long one browse lasts. pion reports a game once, and never that it has gone, so each round asks afresh.
	round = time.Second
	// ttl is in seconds, for other programs that list services.
	ttl = 10
)

// Announce lists a host under a name, for those who browse for the same title. addrs are the server's Addrs, of which it takes QUIC's.
// A name is cut to 63 bytes.
func Announce(title, name string, addrs []string) (*Announcement, error) {
	if err := checkTitle(title); err != nil {
		return nil, err
	}
	for _, addr := range addrs {
		own, err := address.Parse(addr, "quic")
		if err != nil || own.Pin == nil {
			continue
		}
		// The name goes in the text, since two hosts may choose the same.
		id := "aether-" + strings.ToLower(rand.Text()[:12])
		port, _ := strconv.ParseUint(own.Port, 10, 16)
		server, err := open(mdns.WithLocalNames(id+".local"), mdns.WithResponseTTL(ttl), mdns.WithService(mdns.ServiceInstance{
			Instance: id, Service: service, Port: uint16(port), Text: []mdns.TXTEntry{
				mdns.NewTXTString("title", title), mdns.NewTXTString("name", plain(name)), mdns.NewTXTString("sha256", hex.EncodeToString(own.Pin)),
			},
		}))
		if err != nil {
			return nil, err
		}
		return &Announcement{server}, nil
	}
	return nil, errors.New("aether: there is no address to announce; start a server with the quic transport and no CertPath, and pass its Addrs")
}

// Browse starts to list the games with a title.
func Browse(title string) (*List, error) {
	if err := checkTitle(title); err != nil {
		return nil, err
	}
	server, err := open(mdns.WithCacheRefresh(false), mdns.WithQueryInterval(2*round))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	l := &List{seen: map[Game]time.Time{}, stop: sync.OnceValue(func() error {
		cancel()
		return server.Close()
	})}
	var networks atomic.Pointer[[]netip.Prefix]
	server.OnServiceDiscovered(func(event mdns.ServiceEvent) {
		if game, ok := read(event, title, *networks.Load()); ok {
			l.add(game, time.Now())
		}
	})
	go func() {
		for ctx.Err() == nil {
			networks.Store(new(ownNetworks()))
			asking, done := context.WithTimeout(ctx, round)
			_ = server.Browse(asking, service) // It fails only once closed.
			<-asking.Done()
			done()
		}
	}()
	return l, nil
}

func open(options ...mdns.ServerOption) (*mdns.Conn, error) {
	socket, err := net.ListenPacket("udp4", mdns.DefaultAddressIPv4)
	if err != nil {
		return nil, fmt.Errorf("aether: cannot open UDP port 5353 for multicast DNS; let the game use the local network (%w)", err)
	}
	server, err := mdns.NewServer(ipv4.NewPacketConn(socket), nil, append(options, mdns.WithLoggerFactory(pionlog.Factory(slog.Default())))...)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("aether: cannot use multicast DNS; connect this machine to a network (%w)", err), socket.Close())
	}
	return server, nil
}

func ownNetworks() (networks []netip.Prefix) {
	addrs, _ := net.InterfaceAddrs() // Without them nothing is near.
	for _, addr := range addrs {
		if prefix, err := netip.ParsePrefix(addr.String()); err == nil && !prefix.Addr().IsLoopback() {
			networks = append(networks, prefix)
		}
	}
	return networks
}

// read takes a game only on one of our networks, so that an answer cannot send players elsewhere.
func read(event mdns.ServiceEvent, title string, networks []netip.Prefix) (Game, bool) {
	text := map[string]string{}
	for _, entry := range event.Instance.Text {
		text[entry.Key] = string(entry.Value)
	}
	pin, err := hex.DecodeString(text["sha256"])
	if err != nil || len(pin) != sha256.Size || text["title"] != title || event.Instance.Service != service || event.Instance.Port == 0 {
		return Game{}, false
	}
	for _, network := range networks {
		if network.Contains(event.Addr) {
			host := address.Address{Scheme: "quic", Host: event.Addr.String(), Port: strconv.Itoa(int(event.Instance.Port)), Pin: pin}
			return Game{plain(text["name"]), host.String()}, true
		}
	}
	return Game{}, false
}
