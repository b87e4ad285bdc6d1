package steam

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/conduit"
)

// maxPerID is the default of MaxPerAddress, which a Steam ID is held to as an address is.
const maxPerID = 64

type listener struct {
	*conduit.Listener
	lib    *library
	socket handle
	addr   string
	closed sync.Once

	mu    sync.Mutex
	perID map[string]int
}

// Listen listens on Config.Addr, or without one under the user's Steam ID. The listener's Addr is what a friend dials.
func (t *Transport) Listen(cfg transport.ListenConfig) (transport.Listener, error) {
	core, err := conduit.NewListener(scheme, cfg)
	if err != nil {
		return nil, err
	}
	lib, options, err := t.prepare(core.Config().HandshakeTimeout, core.Config().IdleTimeout)
	if err != nil {
		return nil, err
	}
	l := &listener{Listener: core, lib: lib, perID: map[string]int{}}
	if t.cfg.Addr == "" {
		err = l.bindID(t.cfg.VirtualPort, options)
	} else {
		err = l.bindAddress(t.cfg.Addr, t.cfg.PublicHost, options)
	}
	if err != nil {
		return nil, err
	}
	return l, nil
}

func (lib *library) ownID(otherwise string) (uint64, error) {
	var own identity
	if !lib.identity(lib.self, &own) || own.kind != identitySteamID {
		return 0, errors.New("aether: this program has no Steam ID, which takes Steamworks and a user who is logged in; without one, " + otherwise)
	}
	return own.steamID, nil
}

func (l *listener) bindID(port uint16, options []option) error {
	lib := l.lib
	id, err := lib.ownID("set steam.Config.Addr")
	if err != nil {
		return err
	}
	if l.addr = fmt.Sprintf("%s://%d", scheme, id); port != 0 {
		l.addr += fmt.Sprintf(":%d", port)
	}
	if !lib.listen(l, func() handle { return lib.listenByID(lib.self, int32(port), int32(len(options)), &options[0]) }) {
		return fmt.Errorf("aether: Steam would not listen on virtual port %d; if it is in use, choose another steam.Config.VirtualPort", port)
	}
	return nil
}

// bindAddress binds the port itself first, since the library cannot choose a free one, and does not say why it fails.
func (l *listener) bindAddress(addr, publicHost string, options []option) error {
	const tries = 3 // another socket may take the port in between
	lib := l.lib
	for range tries {
		wanted, err := net.ResolveUDPAddr("udp", addr)
		if err != nil {
			return address.ListenError("UDP", addr, err)
		}
		probe, err := net.ListenUDP("udp", wanted)
		if err != nil {
			return address.ListenError("UDP", addr, err)
		}
		bound := probe.LocalAddr().(*net.UDPAddr)
		_ = probe.Close()
		l.addr = address.Bound(scheme, bound, publicHost).String()
		ip, _ := netip.AddrFromSlice(bound.IP)
		local := toIPAddr(netip.AddrPortFrom(ip, uint16(bound.Port)))
		if lib.listen(l, func() handle { return lib.listenByAddress(lib.self, local, int32(len(options)), &options[0]) }) {
			return nil
		}
	}
	return fmt.Errorf("aether: the Steam library would not listen on %s; choose another port in steam.Config.Addr", addr)
}

func (l *listener) Addr() string { return l.addr }

func (l *listener) Close() error {
	err := l.Listener.Close()
	l.closed.Do(func() {
		l.lib.closeListener(l.lib.self, l.socket)
		l.lib.forget(l.socket, 0)
	})
	return err
}

// admit answers a peer that is connecting.
func (l *listener) admit(connection handle, info *connectionInfo) {
	lib, name, remote := l.lib, info.name(), info.remote.addrPort().String()
	if info.remote.port == 0 {
		remote = name // a relay hides the address
	}
	accepted := lib.connect(func() handle { return connection })
	err := errors.New("too many connections come from this Steam ID; close one first")
	if !l.count(name, 1) {
		accepted.close(conduit.Full(err))
		return
	}
	err = l.Serve(remote, func(ctx context.Context) (conduit.Link, error) {
		context.AfterFunc(ctx, func() { l.count(name, -1) })
		if lib.accept(lib.self, connection) != resultOK {
			accepted.fail(conduit.Lost("the peer left before it was accepted"))
		}
		return accepted.establish(ctx)
	})
	if err != nil {
		l.count(name, -1)
		accepted.close(conduit.Explain(err))
	}
}

// count changes the number of a peer's connections, unless that would pass the limit.
func (l *listener) count(name string, change int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.perID[name]+change > cmp.Or(l.Config().MaxPerAddress, maxPerID) {
		return false
	}
	if l.perID[name] += change; l.perID[name] == 0 {
		delete(l.perID, name)
	}
	return true
}
