package transport

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/aethernet-go/aether/netid"
)

// ALPN is the protocol name that TLS negotiates.
const ALPN = "aether"

const (
	magic = "AETH"
	// version covers the handshake and the framing behind it. It may change, and so is not exported.
	version   = 1
	replySize = 14
)

// Status is the server's verdict on a [Hello].
type Status uint8

// The verdicts. Their values are on the wire.
const (
	StatusOK Status = iota
	StatusRejected
	StatusVersionMismatch
)

// Hello is the first thing that a client sends, little-endian and not framed:
//
//	"AETH" | version, 1 byte | client ID, 8 | token length, 2 | token
type Hello struct {
	Client netid.ClientID
	Token  []byte
}

// AppendBinary appends the hello to b. It fails on a token above [MaxToken].
func (h Hello) AppendBinary(b []byte) ([]byte, error) {
	if err := checkToken(h.Token); err != nil {
		return b, err
	}
	b = append(append(b, magic...), version)
	b = binary.LittleEndian.AppendUint64(b, uint64(h.Client))
	b = binary.LittleEndian.AppendUint16(b, uint16(len(h.Token)))
	return append(b, h.Token...), nil
}

// ReadHello reads one hello and nothing after it. When the bytes are at fault,
// the error is a [Reason] with [CauseVersion] or [CauseProtocol].
func ReadHello(r io.Reader) (Hello, error) {
	var head [15]byte
	// Another version may lay out the rest differently, so do not wait for it.
	if _, err := io.ReadFull(r, head[:5]); err != nil {
		return Hello{}, err
	}
	if err := checkPreamble(head[:5], "client"); err != nil {
		return Hello{}, err
	}
	if _, err := io.ReadFull(r, head[5:]); err != nil {
		return Hello{}, err
	}
	size := int(binary.LittleEndian.Uint16(head[13:]))
	if size > MaxToken {
		return Hello{}, Reason{CauseProtocol, fmt.Sprintf("the token has %d bytes and the limit is %d", size, MaxToken)}
	}
	token := make([]byte, size)
	if _, err := io.ReadFull(r, token); err != nil {
		return Hello{}, err
	}
	return Hello{Client: netid.ClientID(binary.LittleEndian.Uint64(head[5:])), Token: token}, nil
}

// Reply is the server's answer to a [Hello], little-endian and not framed:
//
//	"AETH" | version, 1 byte | status, 1 | server tick, 8
type Reply struct {
	Status Status
	Tick   netid.Tick
}

// AppendBinary appends the reply to b. It never fails.
func (r Reply) AppendBinary(b []byte) ([]byte, error) {
	b = append(append(b, magic...), version, byte(r.Status))
	return binary.LittleEndian.AppendUint64(b, uint64(r.Tick)), nil
}

// ReadReply reads one reply and nothing after it. When the bytes are at fault,
// the error is a [Reason] with [CauseVersion] or [CauseProtocol].
func ReadReply(r io.Reader) (Reply, error) {
	var b [replySize]byte
	if _, err := io.ReadFull(r, b[:]); err != nil {
		return Reply{}, err
	}
	if err := checkPreamble(b[:5], "server"); err != nil {
		return Reply{}, err
	}
	if Status(b[5]) > StatusVersionMismatch {
		return Reply{}, Reason{CauseProtocol, fmt.Sprintf("the server replied with the unknown status %d", b[5])}
	}
	return Reply{Status: Status(b[5]), Tick: netid.Tick(binary.LittleEndian.Uint64(b[6:]))}, nil
}

func checkPreamble(b []byte, peer string) error {
	if string(b[:4]) != magic {
		return Reason{CauseProtocol, "the " + peer + " does not speak Aether; check the address and port"}
	}
	if b[4] != version {
		return Reason{CauseVersion, fmt.Sprintf("the %s speaks protocol version %d, not %d; update the older side", peer, b[4], version)}
	}
	return nil
}

func checkToken(token []byte) error {
	if len(token) > MaxToken {
		return fmt.Errorf("aether: the token has %d bytes and the limit is %d; use a shorter one", len(token), MaxToken)
	}
	return nil
}
