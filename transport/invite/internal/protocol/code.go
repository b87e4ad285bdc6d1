package protocol

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"unicode"
)

// codeLetters have no vowels, and none that look alike.
const codeLetters, codeLength = "BCDFGHJKMNPQRSTVWXZ23456789", 6

// CodeOf returns the code that a secret holds. So a host knows its address at once, and a hub that restarts needs no memory of it.
func CodeOf(secret string) string {
	sum := sha256.Sum256([]byte("code " + secret))
	n, code := binary.LittleEndian.Uint64(sum[:]), make([]byte, codeLength)
	for i := range code {
		code[i] = codeLetters[n%uint64(len(codeLetters))]
		n /= uint64(len(codeLetters))
	}
	return string(code)
}

// ParseCode reads a code as a person types it: in either case, with any spaces and dashes.
func ParseCode(text string) (string, bool) {
	code := strings.Map(func(r rune) rune {
		if r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToUpper(r)
	}, text)
	return code, len(code) == codeLength && strings.Trim(code, codeLetters) == ""
}

// Login is a name and a password for the hub's TURN server.
type Login struct{ User, Password string }

// LoginOf returns the login that a key holds. Its User is public.
func LoginOf(key string) Login {
	sum := sha256.Sum256([]byte("login " + key))
	return Login{hex.EncodeToString(sum[:16]), hex.EncodeToString(sum[16:])}
}
