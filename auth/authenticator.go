package auth

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/aethernet-go/aether/transport"
)

// maxKeys bounds the signature checks that one handshake can cost.
const maxKeys = 16

// Refusals reach the client, so none repeats any part of its token.
var (
	// ErrExpired refuses a genuine token whose time has passed.
	ErrExpired = errors.New("the token has expired; get a new one")
	// ErrInvalid is wrapped by every other refusal.
	ErrInvalid = errors.New("the token is not valid")
)

// Config says which tokens a server takes.
type Config struct {
	// Keys are the public keys of the signers: one, or up to 16 while rotating.
	Keys []ed25519.PublicKey
	// Audience must be the token's audience. Empty takes only tokens that have none.
	Audience string
	// Leeway forgives this much difference between the signer's clock and the server's.
	Leeway time.Duration
	// Now is time.Now by default. It may be called on any goroutine.
	Now func() time.Time
}

// NewAuthenticator returns an authenticator that admits a client whose token is
// signed by one of the keys, names that client, and has not expired.
func NewAuthenticator(config Config) (transport.Authenticator, error) {
	if len(config.Keys) == 0 || len(config.Keys) > maxKeys {
		return nil, fmt.Errorf("aether: auth.Config.Keys holds %d keys; give it 1 to %d, from ReadPublicKeys", len(config.Keys), maxKeys)
	}
	if config.Leeway < 0 {
		return nil, errors.New("aether: auth.Config.Leeway is negative; use zero or more")
	}
	var keys jwt.VerificationKeySet
	for i, key := range config.Keys {
		if len(key) != ed25519.PublicKeySize {
			return nil, fmt.Errorf("aether: auth.Config.Keys[%d] has %d bytes, not %d; get it from ReadPublicKeys", i, len(key), ed25519.PublicKeySize)
		}
		keys.Keys = append(keys.Keys, slices.Clone(key))
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	parser := jwt.NewParser(jwt.WithValidMethods([]string{jwt.SigningMethodEdDSA.Alg()}), jwt.WithStrictDecoding(),
		jwt.WithExpirationRequired(), jwt.WithLeeway(config.Leeway), jwt.WithTimeFunc(config.Now))

	return func(_ context.Context, client transport.Credentials) error {
		if len(client.Token) == 0 {
			return invalid("none was sent, and this server needs one")
		}
		if len(client.Token) > transport.MaxToken {
			return invalid("it is too long")
		}
		var claims jwt.RegisteredClaims
		token, err := parser.ParseWithClaims(string(client.Token), &claims, func(*jwt.Token) (any, error) { return keys, nil })
		if err != nil {
			return refusal(err)
		}
		// RFC 7515, 4.1.11: a listed extension must be understood, and none is.
		if _, critical := token.Header["crit"]; critical {
			return invalid(`its header needs an extension that this server lacks; sign it without "crit"`)
		}
		if client.Client == 0 || claims.Subject != subject(client.Client) {
			return invalid("it was issued for another client ID; connect with the ID that it names")
		}
		if (config.Audience != "" || len(claims.Audience) > 0) && !slices.Contains(claims.Audience, config.Audience) {
			return invalid("it was issued for another audience; get one for this server")
		}
		return nil
	}, nil
}

func refusal(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field == "sub" {
		return invalid(`its "sub" claim is not a string; write the client ID in quotes, as "7"`)
	}
	switch {
	case errors.Is(err, jwt.ErrTokenExpired):
		return ErrExpired
	case errors.Is(err, jwt.ErrTokenNotValidYet):
		return invalid("its time has not begun; wait, or check the server's clock")
	case errors.Is(err, jwt.ErrTokenRequiredClaimMissing):
		return invalid(`it never expires; sign it with an "exp" claim`)
	case errors.Is(err, jwt.ErrTokenMalformed):
		return invalid("it is not a JWT; send it whole, exactly as issued")
	default:
		return invalid("it is not signed by a key that this server trusts; get a new one")
	}
}

func invalid(why string) error { return fmt.Errorf("%w: %s", ErrInvalid, why) }
