package auth_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/auth"
)

func read(t testing.TB, path string) []byte {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return text
}

func TestKeysAndTokensOfTheFirstReleaseStillWork(t *testing.T) {
	keys, err := auth.ReadPublicKeys("testdata/v1.pub")
	require.NoError(t, err)
	private, err := auth.ReadPrivateKey("testdata/v1.key")
	require.NoError(t, err)
	config := auth.Config{Keys: keys, Audience: "eu", Now: func() time.Time { return time.Unix(0, 0) }}
	assert.NoError(t, check(t, config, 42, bytes.TrimSpace(read(t, "testdata/v1.token"))))
	assert.NoError(t, check(t, config, 7, sign(t, private, 7, "eu")))
}

func TestKeyPairIsWrittenPrivatelyAndNeverOverwritten(t *testing.T) {
	t.Chdir(t.TempDir())
	keys, private := keyPair(1)
	_, other := keyPair(2)
	require.NoError(t, auth.WriteKeyPair(private, "a.key", "a.pub"))

	assert.ErrorIs(t, auth.WriteKeyPair(other, "a.key", "b.pub"), fs.ErrExist)
	assert.ErrorIs(t, auth.WriteKeyPair(other, "b.key", "a.pub"), fs.ErrExist)
	assert.ErrorContains(t, auth.WriteKeyPair(other, "b.key", "./b.key"), "its own path")
	assert.ErrorContains(t, auth.WriteKeyPair(other, "b.key", "absent/b.pub"), "directory that exists")

	files, err := filepath.Glob("*")
	require.NoError(t, err)
	assert.Equal(t, []string{"a.key", "a.pub"}, files)
	gotPrivate, err := auth.ReadPrivateKey("a.key")
	require.NoError(t, err)
	assert.Equal(t, private, gotPrivate)
	gotKeys, err := auth.ReadPublicKeys("a.pub", "a.pub")
	require.NoError(t, err)
	assert.Equal(t, slices.Repeat(keys, 2), gotKeys)
	if runtime.GOOS != "windows" {
		info, err := os.Stat("a.key")
		require.NoError(t, err)
		assert.Equal(t, fs.FileMode(0o600), info.Mode().Perm())
	}
}

func TestBadKeyFilesAreNamedWithTheirFault(t *testing.T) {
	public, private := read(t, "testdata/v1.pub"), read(t, "testdata/v1.key")
	curve, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	der, err := x509.MarshalPKIXPublicKey(curve.Public())
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "keys.pub")

	for want, text := range map[string][]byte{
		"no PEM block":        nil,
		"only the public key": private,
		"cut short":           slices.Concat(public, public[:60]),
		"not Ed25519":         pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}),
		"key 2: the key is":   slices.Concat(public, pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der[:9]})),
		"CERTIFICATE":         pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}),
		"larger than":         make([]byte, 1<<17),
	} {
		require.NoError(t, os.WriteFile(path, text, 0o600))
		_, err := auth.ReadPublicKeys(path)
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, path)
	}
	_, err = auth.ReadPrivateKey(path + ".absent")
	assert.ErrorContains(t, err, "aether token keygen")
	_, err = auth.ParsePrivateKey(public)
	assert.ErrorContains(t, err, "cannot sign")
	_, err = auth.ParsePrivateKey(slices.Concat(private, private))
	assert.ErrorContains(t, err, "file of its own")
}

func FuzzKeys(f *testing.F) {
	f.Add(bytes.Repeat(read(f, "testdata/v1.pub"), 2))
	f.Add(read(f, "testdata/v1.key"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if keys, err := auth.ParsePublicKeys(text); err == nil {
			require.NotEmpty(t, keys)
			for _, key := range keys {
				require.Len(t, key, ed25519.PublicKeySize)
			}
		}
		if key, err := auth.ParsePrivateKey(text); err == nil {
			require.Len(t, key, ed25519.PrivateKeySize)
		}
	})
}
