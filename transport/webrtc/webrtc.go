package webrtc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aethernet-go/aether/transport"
)

const (
	name = "webrtc"
	// maxICEURLs bounds the sockets and candidates of one connection.
	maxICEURLs = 8
)

// Config holds the settings of a Transport. The zero value dials, and listens with a signalling
// server of its own on the server's address, over TCP.
type Config struct {
	// ICEServers help peers behind NATs to reach each other. There are none by default.
	ICEServers []ICEServer
	// RelayOnly sends all traffic through TURN, which hides this peer's address from the other.
	RelayOnly bool
	// InsecureSkipVerify allows signalling that nothing vouches for. Whoever is
	// on the path can then pose as the host.
	InsecureSkipVerify bool

	// Addr is the TCP host and port of the listener's own signalling server, in place of the server's.
	Addr string
	// PublicHost is the host, or host and port, at which players reach that signalling server.
	PublicHost string
	// Handler takes the place of that server. HandlerURL is the http or https URL at which the game serves it.
	Handler    *Handler
	HandlerURL string
	// BrokerURL is the http or https URL of a [Broker] to listen through. A page has no other way to listen.
	BrokerURL string
	// Origins lists the pages that may connect besides those on the signalling server's
	// own host, such as "https://game.example.com", "*.example.com" or "*". A broker has its own list.
	Origins []string

	// UDPAddr is the host and port that carry a listener's traffic: by default
	// a free port on the server's host. A client uses only the host. A page ignores it.
	UDPAddr string
	// PublicUDPAddr is the IP and port that a NAT forwards to UDPAddr. Clients are told of it alone.
	PublicUDPAddr string
}

// Transport listens and dials over WebRTC. It is safe on any goroutine.
type Transport struct {
	cfg Config
}

var _ transport.Transport = (*Transport)(nil)

// New returns a WebRTC transport.
func New(cfg Config) *Transport { return &Transport{cfg} }

// ICEServer is a STUN or TURN server.
type ICEServer struct {
	// URLs start with stun:, stuns:, turn: or turns:.
	URLs []string
	// Username and Credential are required for TURN.
	Username, Credential string
}

// Schemes returns "webrtc", which signals over HTTPS, and "webrtc+http".
func (*Transport) Schemes() []string { return []string{secureScheme, plainScheme} }

func (t *Transport) checkICE() error {
	var count int
	var relays bool
	for _, server := range t.cfg.ICEServers {
		if len(server.URLs) == 0 {
			return fmt.Errorf("aether: an entry of ICEServers has no URLs; give it one such as %q", "stun:host:3478")
		}
		for _, url := range server.URLs {
			scheme, rest, _ := strings.Cut(url, ":")
			if !slices.Contains([]string{"stun", "stuns", "turn", "turns"}, scheme) || rest == "" || strings.ContainsAny(rest, "/@ ") {
				return fmt.Errorf("aether: the ICE server %q is malformed; write it as stun:host:port or turn:host:port", url)
			}
			if strings.HasPrefix(scheme, "turn") {
				if relays = true; server.Username == "" || server.Credential == "" {
					return fmt.Errorf("aether: the TURN server %q needs a Username and a Credential", url)
				}
			}
			count++
		}
	}
	if count > maxICEURLs {
		return fmt.Errorf("aether: ICEServers holds %d URLs; keep at most %d", count, maxICEURLs)
	}
	if t.cfg.RelayOnly && !relays {
		return fmt.Errorf("aether: RelayOnly needs a TURN server; add one such as %q to ICEServers", "turn:host:3478")
	}
	return nil
}
