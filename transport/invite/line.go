package invite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/coder/websocket"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/conduit"
	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
	"github.com/aethernet-go/aether/transport/webrtc"
)

// remoteHub is how to reach a hub.
type remoteHub struct {
	addr     address.Address
	options  *websocket.DialOptions
	insecure bool
}

func (t *Transport) hub(certPath string) (remoteHub, error) {
	text := t.cfg.Hub
	if text == "" {
		return remoteHub{}, errors.New("aether: invite codes need a hub; run `aether hub`, and put its URL in invite.Config.Hub or AETHER_HUB_URL")
	}
	addr, err := address.Parse(text, "https", "http")
	advice := ""
	switch given, _, found := strings.Cut(strings.ToLower(strings.TrimSpace(text)), "://"); {
	case !found || given != "https" && given != "http":
		advice = "give a URL that starts with https://, or on loopback with http://"
	case strings.ContainsAny(text, "?#,"):
		advice = "give one URL, with no query or fragment"
	case err != nil:
		advice = "give a URL with a sound host and port"
	}
	if advice != "" {
		return remoteHub{}, fmt.Errorf("aether: the hub is %q; %s, such as https://hub.example.com:4400", text, advice)
	}
	if addr.Scheme == "http" && !addr.Loopback() && !t.cfg.InsecureSkipVerify {
		return remoteHub{}, fmt.Errorf("aether: the hub %q is neither HTTPS nor on loopback; use HTTPS, or set InsecureSkipVerify", text)
	}
	addr.Path = strings.TrimSuffix(addr.Path, "/") + "/"
	options, err := dialOptions(addr, certPath, t.cfg.InsecureSkipVerify)
	return remoteHub{addr, options, t.cfg.InsecureSkipVerify}, err
}

// line is a WebSocket to a hub that has greeted us.
type line struct {
	socket *websocket.Conn
	udp    address.Address
}

func (h remoteHub) open(ctx context.Context) (line, error) {
	dialing, cancel := context.WithTimeout(ctx, protocol.Patience)
	defer cancel()
	socket, _, err := websocket.Dial(dialing, "ws"+h.addr.URL()[len("http"):]+protocol.LinePath, h.options)
	if err != nil {
		reason := conduit.Explain(err)
		reason.Text = fmt.Sprintf("cannot reach the hub; check that it runs at %s (%s)", h.addr.URL(), reason.Text)
		return line{}, reason
	}
	socket.SetReadLimit(protocol.MaxNote)
	l := line{socket: socket}
	n, err := l.read(ctx)
	if err == nil && (n.Greeting == nil || n.Greeting.Version != protocol.Version) {
		err = transport.Reason{Cause: transport.CauseVersion, Text: protocol.ErrMalformed.Error()}
	}
	if err == nil {
		l.udp, err = address.Parse(net.JoinHostPort(cmp.Or(n.Greeting.Host, h.addr.Host), strconv.Itoa(int(n.Greeting.Port))), "udp")
	}
	if err != nil {
		l.close()
	}
	return l, err
}

// read returns a refusal as its error.
func (l line) read(ctx context.Context) (protocol.Note, error) {
	n, err := protocol.Read(ctx, l.socket)
	switch {
	case err != nil:
		return n, conduit.Lost("the line to the hub broke: " + err.Error())
	case n.Refusal != nil:
		return n, conduit.Tidy(*n.Refusal)
	}
	return n, nil
}

// close does not wait: a browser's close waits for the other side.
func (l line) close() { go func() { _ = l.socket.Close(websocket.StatusNormalClosure, "") }() }

// call asks about a code, and also returns where the hub takes UDP.
func (h remoteHub) call(ctx context.Context, call protocol.Call) (address.Address, protocol.Pairing, error) {
	l, err := h.open(ctx)
	if err != nil {
		return l.udp, protocol.Pairing{}, err
	}
	defer l.close()
	_ = protocol.Write(ctx, l.socket, protocol.Note{Call: &call}) // A broken line fails the read.
	n, err := l.read(ctx)
	if err != nil || n.Pairing == nil {
		return l.udp, protocol.Pairing{}, cmp.Or(err, protocol.ErrMalformed)
	}
	return l.udp, *n.Pairing, nil
}

// webRTC returns the settings with which both sides signal and relay through the hub.
func (h remoteHub) webRTC(udp address.Address, login protocol.Login) webrtc.Config {
	return webrtc.Config{
		BrokerURL: h.addr.URL() + protocol.BrokerPath, InsecureSkipVerify: h.insecure,
		ICEServers: []webrtc.ICEServer{
			{URLs: []string{"stun:" + udp.HostPort()}},
			{URLs: []string{"turn:" + udp.HostPort()}, Username: login.User, Credential: login.Password},
		},
	}
}
