package webrtc

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/aethernet-go/aether/transport/internal/conduit"
)

const (
	maxDescription = 16 << 10
	maxCandidates  = 32
)

// description is all that we take from a peer's SDP. The WebRTC stack is given
// SDP written anew from it, so a peer cannot ask for media or other extras.
type description struct {
	ufrag, password string
	setup, mid      string
	fingerprint     []byte // the SHA-256 of the peer's DTLS certificate
	candidates      []candidate
}

// candidate is a UDP address at which a peer may be reached.
type candidate struct {
	host, kind string
	port       uint16
	priority   uint32
}

func (c candidate) loopback() bool {
	ip, err := netip.ParseAddr(c.host)
	return err == nil && ip.IsLoopback()
}

func (d description) onlyLoopback() bool {
	return len(d.candidates) > 0 && !slices.ContainsFunc(d.candidates, func(c candidate) bool { return !c.loopback() })
}

func parseDescription(sdp string) (description, error) {
	var d description
	if len(sdp) > maxDescription {
		return d, conduit.Violation(fmt.Sprintf("the session description is over %d bytes", maxDescription))
	}
	for line := range strings.Lines(sdp) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ":"); key {
		case "a=ice-ufrag":
			d.ufrag = value
		case "a=ice-pwd":
			d.password = value
		case "a=setup":
			d.setup = value
		case "a=mid":
			d.mid = value
		case "a=fingerprint":
			if digits, ok := strings.CutPrefix(strings.ToLower(value), "sha-256 "); ok {
				d.fingerprint, _ = hex.DecodeString(strings.ReplaceAll(digits, ":", ""))
			}
		case "a=candidate":
			if c, ok := parseCandidate(value); ok && !slices.Contains(d.candidates, c) {
				d.candidates = append(d.candidates, c)
			}
		}
	}
	if !isToken(d.ufrag) || !isToken(d.password) || !isToken(d.mid) || len(d.fingerprint) != sha256.Size ||
		!slices.Contains([]string{"active", "passive", "actpass"}, d.setup) {
		return description{}, conduit.Violation("that is not a WebRTC session description; check that the address is an Aether signalling endpoint")
	}
	// A machine with many interfaces loses some of those, and not its one way through a NAT.
	slices.SortStableFunc(d.candidates, func(a, b candidate) int { return strings.Compare(b.kind, a.kind) })
	d.candidates = d.candidates[:min(len(d.candidates), maxCandidates)]
	return d, nil
}

func parseCandidate(text string) (candidate, bool) {
	fields := strings.Fields(text)
	if len(fields) < 8 || fields[1] != "1" || !strings.EqualFold(fields[2], "udp") {
		return candidate{}, false
	}
	priority, priorityErr := strconv.ParseUint(fields[3], 10, 32)
	port, portErr := strconv.ParseUint(fields[5], 10, 16)
	c := candidate{host: fields[4], kind: fields[7], port: uint16(port), priority: uint32(priority)}
	ip, ipErr := netip.ParseAddr(c.host)
	unicast := ipErr == nil && ip.Zone() == "" && (ip.IsGlobalUnicast() || ip.IsLoopback())
	label, hidden := strings.CutSuffix(c.host, ".local") // how a browser hides its address
	return c, priorityErr == nil && portErr == nil && port != 0 && (unicast || hidden && isToken(label)) &&
		slices.Contains([]string{"host", "srflx", "relay"}, c.kind)
}

func isToken(text string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/-_"
	return text != "" && len(text) <= 256 && strings.Trim(text, allowed) == ""
}

func (d description) String() string {
	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&b, format+"\r\n", args...) }
	line("v=0\r\no=- 1 1 IN IP4 0.0.0.0\r\ns=-\r\nt=0 0")
	line("a=group:BUNDLE %s", d.mid)
	line("m=application 9 UDP/DTLS/SCTP webrtc-datachannel\r\nc=IN IP4 0.0.0.0")
	line("a=mid:%s", d.mid)
	line("a=ice-ufrag:%s", d.ufrag)
	line("a=ice-pwd:%s", d.password)
	line("a=fingerprint:sha-256 %s", strings.ReplaceAll(fmt.Sprintf("% X", d.fingerprint), " ", ":"))
	line("a=setup:%s", d.setup)
	line("a=sctp-port:5000\r\na=max-message-size:%d", maxMessage)
	for i, c := range d.candidates {
		related := " raddr 0.0.0.0 rport 9"
		if c.kind == "host" {
			related = ""
		}
		line("a=candidate:%d 1 udp %d %s %d typ %s%s", i+1, c.priority, c.host, c.port, c.kind, related)
	}
	return b.String()
}
