package auth_test

import (
	"bytes"
	"crypto/ed25519"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/auth"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/transport"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func keyPair(seed byte) ([]ed25519.PublicKey, ed25519.PrivateKey) {
	private := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
	return []ed25519.PublicKey{private.Public().(ed25519.PublicKey)}, private
}

func sign(t testing.TB, key ed25519.PrivateKey, client netid.ClientID, audience string) []byte {
	token, err := auth.Sign(key, auth.Claims{Client: client, Expires: noon.Add(time.Hour), Audience: audience})
	require.NoError(t, err)
	return token
}

func check(t testing.TB, config auth.Config, client netid.ClientID, token []byte) error {
	if config.Now == nil {
		config.Now = func() time.Time { return noon }
	}
	authenticate, err := auth.NewAuthenticator(config)
	require.NoError(t, err)
	return authenticate(t.Context(), transport.Credentials{Client: client, Token: token})
}

func TestTokenAdmitsOnlyItsOwnClient(t *testing.T) {
	keys, private := keyPair(1)
	token := sign(t, private, math.MaxUint64, "")
	assert.NoError(t, check(t, auth.Config{Keys: keys}, math.MaxUint64, token))
	assert.ErrorContains(t, check(t, auth.Config{Keys: keys}, math.MaxUint64-1, token), "another client ID")
}

func TestTokenExpiresOnTimePlusLeeway(t *testing.T) {
	keys, private := keyPair(1)
	at := func(after, leeway time.Duration) error {
		return check(t, auth.Config{Keys: keys, Leeway: leeway, Now: func() time.Time { return noon.Add(after) }}, 7, sign(t, private, 7, ""))
	}
	assert.NoError(t, at(time.Hour-time.Second, 0))
	assert.ErrorIs(t, at(time.Hour, 0), auth.ErrExpired)
	assert.NoError(t, at(time.Hour, time.Minute))
	assert.ErrorIs(t, at(time.Hour+time.Minute, time.Minute), auth.ErrExpired)
}

func TestAudienceMustMatchBothWays(t *testing.T) {
	keys, private := keyPair(1)
	for _, server := range []string{"", "eu", "us"} {
		for _, token := range []string{"", "eu"} {
			err := check(t, auth.Config{Keys: keys, Audience: server}, 7, sign(t, private, 7, token))
			assert.Equal(t, server == token, err == nil, "server %q, token %q: %v", server, token, err)
		}
	}
}

func TestRotationTakesBothKeysAndThenOnlyTheNew(t *testing.T) {
	oldKeys, oldPrivate := keyPair(1)
	newKeys, newPrivate := keyPair(2)
	both := auth.Config{Keys: slices.Concat(oldKeys, newKeys)}
	assert.NoError(t, check(t, both, 7, sign(t, oldPrivate, 7, "")))
	assert.NoError(t, check(t, both, 7, sign(t, newPrivate, 7, "")))
	assert.ErrorIs(t, check(t, auth.Config{Keys: newKeys}, 7, sign(t, oldPrivate, 7, "")), auth.ErrInvalid)
}

func TestBadTokensAreRefusedWithTheirCause(t *testing.T) {
	keys, private := keyPair(1)
	foreign := func(method jwt.SigningMethod, key any, claims jwt.MapClaims) string {
		token, err := jwt.NewWithClaims(method, claims).SignedString(key)
		require.NoError(t, err)
		return token
	}
	later := noon.Add(time.Hour).Unix()
	good := jwt.MapClaims{"sub": "7", "exp": later}
	require.NoError(t, check(t, auth.Config{Keys: keys}, 7, []byte(foreign(jwt.SigningMethodEdDSA, private, good))))
	mine, theirs := strings.Split(string(sign(t, private, 7, "")), "."), strings.Split(string(sign(t, private, 8, "")), ".")

	for name, c := range map[string]struct{ token, want string }{
		"empty":      {"", "none was sent"},
		"text":       {"hello", "not a JWT"},
		"huge":       {strings.Repeat("a", transport.MaxToken+1), "too long"},
		"edited":     {mine[0] + "." + mine[1] + "." + theirs[2], "not signed by"},
		"unsigned":   {foreign(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, good), "not signed by"},
		"HMAC":       {foreign(jwt.SigningMethodHS256, []byte(keys[0]), good), "not signed by"},
		"no expiry":  {foreign(jwt.SigningMethodEdDSA, private, jwt.MapClaims{"sub": "7"}), "never expires"},
		"no subject": {foreign(jwt.SigningMethodEdDSA, private, jwt.MapClaims{"exp": later}), "another client ID"},
		"early":      {foreign(jwt.SigningMethodEdDSA, private, jwt.MapClaims{"sub": "7", "exp": later, "nbf": later - 1}), "not begun"},
	} {
		err := check(t, auth.Config{Keys: keys}, 7, []byte(c.token))
		assert.ErrorIs(t, err, auth.ErrInvalid, name)
		assert.ErrorContains(t, err, c.want, name)
	}
}

func TestMisuseIsAnErrorThatNamesTheField(t *testing.T) {
	keys, private := keyPair(1)
	for want, config := range map[string]auth.Config{
		"holds 0 keys":  {},
		"holds 17 keys": {Keys: slices.Repeat(keys, 17)},
		"Keys[1]":       {Keys: []ed25519.PublicKey{keys[0], ed25519.PublicKey(private)}},
		"Leeway":        {Keys: keys, Leeway: -1},
	} {
		_, err := auth.NewAuthenticator(config)
		assert.ErrorContains(t, err, want)
	}
	for want, claims := range map[string]auth.Claims{
		"client ID 0":          {Expires: noon},
		"Claims.Expires":       {Client: 1},
		"shorten the audience": {Client: 1, Expires: noon, Audience: strings.Repeat("a", transport.MaxToken)},
	} {
		_, err := auth.Sign(private, claims)
		assert.ErrorContains(t, err, want)
	}
	_, err := auth.Sign(nil, auth.Claims{Client: 1, Expires: noon})
	assert.ErrorContains(t, err, "private key has 0 bytes")
}

func FuzzToken(f *testing.F) {
	public, private := keyPair(1)
	genuine := sign(f, private, 7, "")
	signed := genuine[:bytes.LastIndexByte(genuine, '.')]
	f.Add(genuine)
	f.Add(append(slices.Clone(signed), '.'))
	f.Fuzz(func(t *testing.T, token []byte) {
		if check(t, auth.Config{Keys: public}, 7, token) == nil {
			require.Contains(t, string(token), string(signed))
		}
	})
}

func TestForeignSignerIsToldWhatToChange(t *testing.T) {
	keys, private := keyPair(1)
	refusal := func(change func(*jwt.Token, jwt.MapClaims)) error {
		claims := jwt.MapClaims{"sub": "7", "exp": noon.Add(time.Hour).Unix()}
		token := jwt.NewWithClaims(jwt.SigningMethodEdDSA, claims)
		change(token, claims)
		signed, err := token.SignedString(private)
		require.NoError(t, err)
		return check(t, auth.Config{Keys: keys}, 7, []byte(signed))
	}
	assert.NoError(t, refusal(func(token *jwt.Token, _ jwt.MapClaims) { token.Header["region"] = "eu" }))
	assert.ErrorContains(t, refusal(func(token *jwt.Token, _ jwt.MapClaims) {
		token.Header["region"], token.Header["crit"] = "eu", []string{"region"}
	}), `without "crit"`)
	assert.ErrorContains(t, refusal(func(_ *jwt.Token, claims jwt.MapClaims) { claims["sub"] = 7 }), `"sub" claim is not a string`)
}
