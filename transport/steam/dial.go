package steam

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/conduit"
)

// target is a Steam ID with a virtual port, or else a host and port.
type target struct {
	id   uint64
	port uint16
	host address.Address
}

func parseTarget(addr string) (target, error) {
	name, port, hasPort := strings.Cut(strings.TrimPrefix(strings.TrimSpace(addr), scheme+"://"), ":")
	if name == "" || strings.Trim(name, "0123456789") != "" {
		host, err := address.Parse(addr, scheme)
		if err == nil && host.Pin != nil {
			err = fmt.Errorf("aether: the address %q has a fingerprint, which the Steam transport cannot check; dial a Steam ID, or leave it out", addr)
		}
		return target{host: host}, err
	}
	id, err := strconv.ParseUint(name, 10, 64)
	// The high half says what kind of account it is.
	if err != nil || id>>32 == 0 {
		return target{}, fmt.Errorf("aether: the address %q has no 64-bit Steam ID; write all its digits, as in steam://76561197960265729", addr)
	}
	virtual, err := strconv.ParseUint(port, 10, 16)
	if hasPort && err != nil {
		return target{}, fmt.Errorf("aether: the address %q needs a virtual port from 0 to 65535, or none", addr)
	}
	return target{id: id, port: uint16(virtual)}, nil
}

// Dial connects to steam://ID, steam://ID:virtualport or steam://host:port.
func (t *Transport) Dial(cfg transport.DialConfig) (transport.Conn, error) {
	cfg, err := cfg.WithDefaults()
	if err != nil {
		return nil, err
	}
	to, err := parseTarget(cfg.Addr)
	if err != nil {
		return nil, err
	}
	lib, options, err := t.prepare(cfg.ConnectTimeout, cfg.IdleTimeout)
	if err == nil && to.id != 0 {
		_, err = lib.ownID("dial steam://host:port")
	}
	if err != nil {
		return nil, err
	}
	trusting := to.id == 0 && (t.cfg.InsecureSkipVerify || to.host.Loopback())
	if trusting {
		options = append(options, number(optionAllowWithoutAuth, 2))
	}
	return conduit.Dial(scheme, cfg, func(ctx context.Context) (conduit.Link, error) {
		l, err := to.connect(ctx, lib, options)
		if err != nil {
			return conduit.Link{}, err
		}
		established, err := l.establish(ctx)
		if err == nil && !trusting && l.info.flags&flagUnauthenticated != 0 {
			reason := transport.Reason{Cause: transport.CauseUntrusted,
				Text: "nobody vouches for the server; dial one that is logged in to Steam, or set steam.Config.InsecureSkipVerify"}
			l.close(reason)
			return conduit.Link{}, reason
		}
		return established, err
	})
}

func (to target) connect(ctx context.Context, lib *library, options []option) (*link, error) {
	call := func() handle {
		return lib.connectByID(lib.self, &identity{kind: identitySteamID, size: 8, steamID: to.id}, int32(to.port), int32(len(options)), &options[0])
	}
	if to.id == 0 {
		remote, err := to.host.Resolve(ctx)
		if err != nil {
			return nil, err
		}
		call = func() handle {
			return lib.connectByAddress(lib.self, toIPAddr(remote), int32(len(options)), &options[0])
		}
	}
	if l := lib.connect(call); l != nil {
		return l, nil
	}
	return nil, conduit.Lost("the Steam library would not start the connection")
}
