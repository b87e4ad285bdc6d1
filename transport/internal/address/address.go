package address

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/aethernet-go/aether/internal/hostname"
	"github.com/aethernet-go/aether/transport"
)

// Address is a place to dial.
type Address struct {
	Scheme, Host, Port string
	// Path is empty, or an escaped path with its query.
	Path string
	// Pin is nil, or the SHA-256 of the server's certificate.
	Pin []byte
}

// Parse reads an address with one of the schemes. Without one it takes the first.
func Parse(text string, schemes ...string) (Address, error) {
	bad := func(problem string) (Address, error) {
		return Address{}, fmt.Errorf("aether: the address %q %s; write it as %s://host:port", text, problem, schemes[0])
	}
	full := strings.TrimSpace(text)
	if !strings.Contains(full, "://") {
		full = schemes[0] + "://" + full
	}
	u, err := url.Parse(full)
	if err != nil || u.User != nil {
		return bad("is malformed")
	}
	if !slices.Contains(schemes, u.Scheme) {
		return bad("has the wrong scheme")
	}
	a := Address{Scheme: u.Scheme, Host: u.Hostname(), Port: u.Port()}
	if u.Path != "" || u.RawQuery != "" {
		a.Path = u.RequestURI()
	}
	if _, err := netip.ParseAddr(a.Host); err != nil && strings.ContainsAny(a.Host, ":%") || strings.ContainsFunc(a.Host, foreignToHosts) {
		return bad("has a malformed host")
	}
	if ip, err := netip.ParseAddr(a.Host); a.Host == "" || err == nil && ip.IsUnspecified() {
		a.Host = "127.0.0.1"
	}
	switch {
	case a.Port != "":
	case a.Scheme == "https" || a.Scheme == "wss":
		a.Port = "443"
	case a.Scheme == "http" || a.Scheme == "ws":
		a.Port = "80"
	}
	if port, err := strconv.ParseUint(a.Port, 10, 16); err != nil || port == 0 {
		return bad("needs a port from 1 to 65535")
	}
	if u.Fragment != "" {
		digits, found := strings.CutPrefix(u.Fragment, "sha256=")
		a.Pin, err = hex.DecodeString(strings.ReplaceAll(digits, ":", ""))
		if !found || err != nil || len(a.Pin) != sha256.Size {
			return Address{}, fmt.Errorf("aether: the address %q has a broken fingerprint; copy all of it: #sha256= and 64 hex digits", text)
		}
	}
	return a, nil
}

// foreignToHosts reports whether no DNS name, IP address or zone has a character.
func foreignToHosts(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(".-_:%", r)
}

// HostPort returns what a socket dials.
func (a Address) HostPort() string { return net.JoinHostPort(a.Host, a.Port) }

// URL returns the address without its fingerprint.
func (a Address) URL() string {
	return (&url.URL{Scheme: a.Scheme, Host: a.HostPort()}).String() + a.Path
}

func (a Address) String() string {
	if a.Pin == nil {
		return a.URL()
	}
	return a.URL() + "#sha256=" + hex.EncodeToString(a.Pin)
}

// CheckPin returns a transport.Reason if the address pins another certificate than the one with this SHA-256.
func (a Address) CheckPin(fingerprint []byte) error {
	if a.Pin == nil || bytes.Equal(a.Pin, fingerprint) {
		return nil
	}
	return transport.Reason{
		Cause: transport.CauseUntrusted,
		Text:  "the server's certificate does not match the fingerprint in the address; ask the host for a new invite",
	}
}

// Loopback reports whether the host is this machine, without asking DNS.
func (a Address) Loopback() bool { return hostname.Loopback(a.Host) }

// Bound returns the address of a listening socket. publicHost is empty, a host,
// or a host and port; without it, a socket on every interface gives loopback.
func Bound(scheme string, socket net.Addr, publicHost string) Address {
	a := Address{Scheme: scheme}
	a.Host, a.Port, _ = net.SplitHostPort(socket.String())
	if host, port, err := net.SplitHostPort(publicHost); err == nil {
		a.Host, a.Port = host, port
	} else if publicHost != "" {
		a.Host = strings.Trim(publicHost, "[]")
	} else if ip, err := netip.ParseAddr(a.Host); err != nil || ip.IsUnspecified() {
		a.Host = "127.0.0.1"
	}
	return a
}
