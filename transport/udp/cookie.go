package udp

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"net/netip"
	"time"
)

const (
	nonceSize  = 8
	signedSize = nonceSize + 8
	cookieSize = signedSize + 16

	cookieLifetime = 30 * time.Second
)

// cookie is the client's nonce, the server's time, and an HMAC of both and of the
// client's address. Returning one proves the address, with nothing remembered.
type cookie [cookieSize]byte

func (c cookie) nonce() [nonceSize]byte { return [nonceSize]byte(c[:]) }

func (c cookie) issued() time.Duration {
	return time.Duration(binary.LittleEndian.Uint64(c[nonceSize:]))
}

func (c cookie) equal(other cookie) bool { return hmac.Equal(c[:], other[:]) }

// cookieKey lasts as long as its listener.
type cookieKey [sha256.Size]byte

func newCookieKey() (key cookieKey) {
	_, _ = rand.Read(key[:]) // It never fails.
	return key
}

func (k *cookieKey) issue(now time.Duration, client netip.AddrPort, nonce [nonceSize]byte) (c cookie) {
	copy(c[:], nonce[:])
	binary.LittleEndian.PutUint64(c[nonceSize:], uint64(now))
	ip := client.Addr().As16()
	mac := hmac.New(sha256.New, k[:])
	mac.Write(c[:signedSize])
	mac.Write(binary.LittleEndian.AppendUint16(ip[:], client.Port()))
	copy(c[signedSize:], mac.Sum(nil))
	return c
}

func (k *cookieKey) accepts(now time.Duration, client netip.AddrPort, c cookie) bool {
	return now-c.issued() <= cookieLifetime && c.equal(k.issue(c.issued(), client, c.nonce()))
}
