package protocol

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"net/netip"
)

// Kind is a packet's first byte. STUN's and TURN's lie outside this range, so all share one port.
type Kind byte

// The kinds of packet. All but Data are a Control.
const (
	// Data carries a QUIC packet, to the peer or through the hub.
	Data Kind = 0x20 + iota
	// Bind tells the hub where a side is. Without the right Nonce it gets a Challenge, which holds that, and with it Bound.
	Bind
	Challenge
	Bound
	// Ping punches a hole to the peer, which returns its Nonce in a Pong.
	Ping
	Pong
	// Bye ends a pair, at the hub and at the peer.
	Bye
)

const (
	// HeaderSize counts the kind and the pair's ID.
	HeaderSize = 9
	// MaxPacket bounds a packet with its header.
	MaxPacket = 1500

	addrSize, macSize = 18, 16
	// All controls have one size, so no answer is larger than its question.
	controlSize = HeaderSize + 1 + len(Nonce{}) + 2*addrSize + macSize
)

// Side is one end of a pair.
type Side byte

// The sides.
const (
	GuestSide Side = iota
	HostSide
)

// Other returns the opposite end.
func (s Side) Other() Side { return 1 - s }

type (
	// PairID names a pair in each of its packets.
	PairID [8]byte
	// Key signs controls.
	Key [16]byte
	// Nonce shows that whoever returns it receives at the address that it was sent to.
	Nonce [16]byte
)

// Ticket is one side's part in a pair. Hub signs what it says with the hub, and Peer what it says with the other side.
type Ticket struct {
	ID        PairID
	Side      Side
	Hub, Peer Key
}

// Control is a signed packet. Side is its sender's, or in one from the hub its receiver's.
type Control struct {
	Kind  Kind
	ID    PairID
	Side  Side
	Nonce Nonce
	// Own and Peer are the outside addresses, in Bound. Peer is zero until that side has bound.
	Own, Peer netip.AddrPort
}

// Header returns a packet's kind and pair, or false if it is not one of ours.
func Header(packet []byte) (Kind, PairID, bool) {
	if len(packet) < HeaderSize || Kind(packet[0]) < Data || Kind(packet[0]) > Bye {
		return 0, PairID{}, false
	}
	return Kind(packet[0]), PairID(packet[1:]), true
}

// AppendHeader starts a packet.
func AppendHeader(b []byte, kind Kind, id PairID) []byte {
	return append(append(b, byte(kind)), id[:]...)
}

// Seal returns the control's packet.
func (c Control) Seal(key Key) []byte {
	b := append(AppendHeader(make([]byte, 0, controlSize), c.Kind, c.ID), byte(c.Side))
	b = appendAddr(appendAddr(append(b, c.Nonce[:]...), c.Own), c.Peer)
	mac := sign(key, b)
	return append(b, mac[:]...)
}

// Open reads a control that the key signed.
func Open(packet []byte, key Key) (Control, bool) {
	kind, id, ok := Header(packet)
	if !ok || kind == Data || len(packet) != controlSize {
		return Control{}, false
	}
	signed := packet[:controlSize-macSize]
	mac, body := sign(key, signed), signed[HeaderSize+1:]
	c := Control{Kind: kind, ID: id, Side: Side(signed[HeaderSize]), Nonce: Nonce(body)}
	body = body[len(c.Nonce):]
	c.Own, c.Peer = readAddr(body), readAddr(body[addrSize:])
	return c, hmac.Equal(mac[:], packet[len(signed):]) && c.Side <= HostSide
}

// NonceFor returns the nonce that a secret gives an address.
func NonceFor(secret Key, addr netip.AddrPort) Nonce { return sign(secret, appendAddr(nil, addr)) }

// Unmapped returns an address that a socket of both IP versions gave, as others know it.
func Unmapped(addr netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(addr.Addr().Unmap(), addr.Port())
}

func sign(key Key, b []byte) [macSize]byte {
	mac := hmac.New(sha256.New, key[:])
	mac.Write(b)
	return [macSize]byte(mac.Sum(nil))
}

func appendAddr(b []byte, addr netip.AddrPort) []byte {
	ip := addr.Addr().As16()
	return binary.LittleEndian.AppendUint16(append(b, ip[:]...), addr.Port())
}

func readAddr(b []byte) netip.AddrPort {
	port := binary.LittleEndian.Uint16(b[16:])
	if port == 0 {
		return netip.AddrPort{}
	}
	return netip.AddrPortFrom(netip.AddrFrom16([16]byte(b)).Unmap(), port)
}
