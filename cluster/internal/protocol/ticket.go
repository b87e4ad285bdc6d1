package protocol

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"

	"github.com/aethernet-go/aether/netid"
)

// Tickets is the key with which a node signs its seats. It never leaves the process, so no other can make a ticket.
type Tickets [32]byte

func (key Tickets) sign(serial uint64, player netid.ClientID) []byte {
	ticket := binary.LittleEndian.AppendUint64(nil, serial)
	mac := hmac.New(sha256.New, key[:])
	mac.Write(binary.LittleEndian.AppendUint64(ticket[:8:8], uint64(player)))
	return mac.Sum(ticket)
}

// Check returns the serial of a ticket that was signed for a player. It is safe on any goroutine.
func (key Tickets) Check(ticket []byte, player netid.ClientID) (serial uint64, ok bool) {
	if len(ticket) < 8 {
		return 0, false
	}
	serial = binary.LittleEndian.Uint64(ticket)
	return serial, hmac.Equal(ticket, key.sign(serial, player))
}
