package udp

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// A packet is either one DTLS record of encrypted data, bare, or an envelope:
// the magic, a kind, a cookie and a body. The cookie on DTLS's plaintext
// handshake shows that its sender can see the path, so nobody else can disturb it.
const (
	kindRequest   = 1 // asks for a cookie, with only the nonce filled in
	kindCookie    = 2 // the answer, of the same size
	kindHandshake = 3 // the body is DTLS records
	kindRefusal   = 4 // the body is a cause

	magic          = "AETU"
	envelopeHeader = len(magic) + 1 + cookieSize

	// maxPacket is the payload of the smallest IPv6 path.
	maxPacket = 1232

	recordHeader      = 13
	recordHandshake   = 22
	recordData        = 23
	clientHelloNumber = 1
)

type envelope struct {
	kind   byte
	cookie cookie
	body   []byte
}

func (e envelope) bytes() []byte {
	return slices.Concat([]byte(magic), []byte{e.kind}, e.cookie[:], e.body)
}

func parseEnvelope(packet []byte) (envelope, bool) {
	if len(packet) < envelopeHeader || len(packet) > maxPacket || !bytes.HasPrefix(packet, []byte(magic)) {
		return envelope{}, false
	}
	return envelope{kind: packet[len(magic)], cookie: cookie(packet[len(magic)+1:]), body: packet[envelopeHeader:]}, true
}

// isData reports whether a packet is exactly one record of encrypted data.
func isData(packet []byte) bool {
	return len(packet) > recordHeader && len(packet) <= maxPacket && packet[0] == recordData &&
		binary.BigEndian.Uint16(packet[3:]) == 1 && int(binary.BigEndian.Uint16(packet[11:])) == len(packet)-recordHeader
}

func isClientHello(records []byte) bool {
	return len(records) > recordHeader && records[0] == recordHandshake &&
		binary.BigEndian.Uint16(records[3:]) == 0 && records[recordHeader] == clientHelloNumber
}
