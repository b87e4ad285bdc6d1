package auth

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/transport"
)

// Claims are what a token vouches for.
type Claims struct {
	// Client is the only client ID that the token admits.
	Client netid.ClientID
	// Expires is when the token stops working. A reconnecting client shows
	// its token again, so it should outlast the match.
	Expires time.Time
	// Audience optionally ties the token to servers with the same [Config.Audience].
	Audience string
}

// Sign returns a token, which is a JWT and so plain ASCII. Whoever holds it can read its claims.
func Sign(key ed25519.PrivateKey, claims Claims) ([]byte, error) {
	if err := checkPrivateKey(key); err != nil {
		return nil, err
	}
	if claims.Client == 0 {
		return nil, errors.New("aether: client ID 0 means nobody; sign for an ID of 1 or more")
	}
	if claims.Expires.IsZero() {
		return nil, errors.New("aether: every token must expire; set Claims.Expires")
	}
	registered := jwt.RegisteredClaims{Subject: subject(claims.Client), ExpiresAt: jwt.NewNumericDate(claims.Expires)}
	if claims.Audience != "" {
		registered.Audience = jwt.ClaimStrings{claims.Audience}
	}
	token, err := jwt.NewWithClaims(jwt.SigningMethodEdDSA, registered).SignedString(key)
	if err != nil {
		return nil, fmt.Errorf("aether: sign a token: %w", err)
	}
	if len(token) > transport.MaxToken {
		return nil, fmt.Errorf("aether: the token would take %d bytes, and a handshake holds %d; shorten the audience",
			len(token), transport.MaxToken)
	}
	return []byte(token), nil
}

// subject is a string because JSON numbers lose the low bits of a 64-bit ID.
func subject(client netid.ClientID) string { return strconv.FormatUint(uint64(client), 10) }
