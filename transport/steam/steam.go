package steam

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/aethernet-go/aether/transport"
)

const (
	scheme = "steam"
	// vouched starts the RemoteAddr of a peer whose Steam ID the library has checked.
	vouched = "steamid:"

	defaultSendRate = 1 << 20
	minSendRate     = 16 << 10
	maxSendRate     = 1 << 28
)

// Config holds the settings of a Transport. The zero value listens and dials as the user who is logged in to Steam.
type Config struct {
	// Library is the path or name of Steamworks' or GameNetworkingSockets' shared library.
	// The default is Steamworks', beside the executable or wherever the system looks.
	Library string
	// Addr is a host and UDP port to listen on. Without it, a server listens under its Steam ID.
	Addr string
	// PublicHost is the host, or host and port, that the Addr of a listener on a UDP port gives to players.
	PublicHost string
	// VirtualPort tells apart the listeners of one Steam ID.
	VirtualPort uint16
	// SendRate is the most bytes a second that a connection sends: 1 MiB. The library does not fit it to the link.
	SendRate int
	// InsecureSkipVerify dials a server that nobody vouches for, off loopback too.
	// Whoever is on the path can then read and change the traffic.
	InsecureSkipVerify bool
}

// Transport listens and dials through the library, which it loads when it first does either. It is safe on any goroutine.
type Transport struct {
	cfg Config
}

var _ transport.Transport = (*Transport)(nil)

// New returns a Steam transport.
func New(cfg Config) *Transport { return &Transport{cfg} }

// Schemes returns "steam".
func (*Transport) Schemes() []string { return []string{scheme} }

// PeerID returns the Steam ID in the RemoteAddr of transport.Credentials or transport.Info.
// It is false for another transport's peer, and for one that Steam does not vouch for.
func PeerID(remoteAddr string) (uint64, bool) {
	digits, found := strings.CutPrefix(remoteAddr, vouched)
	id, err := strconv.ParseUint(digits, 10, 64)
	if !found || err != nil {
		return 0, false
	}
	return id, true
}

// prepare returns the library, and the options of a socket with these timeouts.
func (t *Transport) prepare(connect, idle time.Duration) (*library, []option, error) {
	rate := cmp.Or(t.cfg.SendRate, defaultSendRate)
	if rate < minSendRate || rate > maxSendRate {
		return nil, nil, fmt.Errorf("aether: steam.Config.SendRate is %d bytes a second; use %d to %d, or zero for the default", rate, minSendRate, maxSendRate)
	}
	lib, err := load(t.cfg.Library)
	if err != nil {
		return nil, nil, err
	}
	return lib, []option{
		{optionStatusCallback, typePointer, uint64(lib.callback)},
		number(optionSendRateMin, int64(rate)),
		number(optionSendRateMax, int64(rate)),
		number(optionConnectTimeout, connect.Milliseconds()),
		number(optionIdleTimeout, idle.Milliseconds()),
	}, nil
}

func number(name int32, value int64) option {
	return option{name, typeInt32, uint64(min(value, math.MaxInt32))}
}
