package auth

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
)

const (
	privateBlock = "PRIVATE KEY"
	publicBlock  = "PUBLIC KEY"
	keygenHint   = `make a key pair with "aether token keygen"`
)

// GenerateKey returns a new key pair.
func GenerateKey() (ed25519.PublicKey, ed25519.PrivateKey, error) {
	return ed25519.GenerateKey(nil)
}

// ParsePrivateKey reads one Ed25519 key from PKCS #8 PEM text.
func ParsePrivateKey(text []byte) (ed25519.PrivateKey, error) {
	return named("private key", parsePrivateKey, text)
}

// ParsePublicKeys reads one or more Ed25519 keys from PKIX PEM text.
func ParsePublicKeys(text []byte) ([]ed25519.PublicKey, error) {
	return named("public keys", parsePublicKeys, text)
}

func named[T any](name string, parse func([]byte) (T, error), text []byte) (T, error) {
	value, err := parse(text)
	if err != nil {
		err = fmt.Errorf("aether: %s: %w", name, err)
	}
	return value, err
}

func parsePrivateKey(text []byte) (ed25519.PrivateKey, error) {
	blocks, err := pemBlocks(text)
	if err != nil {
		return nil, err
	}
	if len(blocks) > 1 {
		return nil, fmt.Errorf("found %d PEM blocks; keep each private key in a file of its own", len(blocks))
	}
	if blocks[0].Type == publicBlock {
		return nil, errors.New("this is a public key, which cannot sign; use its private key")
	}
	return parseBlock[ed25519.PrivateKey](blocks[0], privateBlock, x509.ParsePKCS8PrivateKey)
}

func parsePublicKeys(text []byte) ([]ed25519.PublicKey, error) {
	blocks, err := pemBlocks(text)
	if err != nil {
		return nil, err
	}
	keys := make([]ed25519.PublicKey, len(blocks))
	for i, block := range blocks {
		if block.Type == privateBlock {
			return nil, errors.New("this holds a private key; give game servers only the public key")
		}
		if keys[i], err = parseBlock[ed25519.PublicKey](block, publicBlock, x509.ParsePKIXPublicKey); err != nil {
			return nil, fmt.Errorf("key %d: %w", i+1, err)
		}
	}
	return keys, nil
}

func parseBlock[K ed25519.PublicKey | ed25519.PrivateKey](block *pem.Block, kind string, parse func([]byte) (any, error)) (K, error) {
	if block.Type != kind {
		return nil, fmt.Errorf("found a PEM block of type %q, not %q; %s", block.Type, kind, keygenHint)
	}
	parsed, err := parse(block.Bytes)
	if err != nil {
		return nil, fmt.Errorf("the key is damaged (%w); copy it again", err)
	}
	key, ok := parsed.(K)
	if !ok {
		return nil, errors.New("the key is not Ed25519; " + keygenHint)
	}
	return key, nil
}

func pemBlocks(text []byte) ([]*pem.Block, error) {
	var blocks []*pem.Block
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		blocks = append(blocks, block)
	}
	// pem.Decode skips a damaged block, which would lock out that key's players unnoticed.
	markers := bytes.Count(text, []byte("-----BEGIN")) + bytes.Count(text, []byte("-----END"))
	if markers != 2*len(blocks) {
		return nil, errors.New("a PEM block is damaged or cut short; copy it again")
	}
	if len(blocks) == 0 {
		return nil, errors.New("found no PEM block; " + keygenHint)
	}
	return blocks, nil
}

func checkPrivateKey(key ed25519.PrivateKey) error {
	if len(key) != ed25519.PrivateKeySize {
		return fmt.Errorf("aether: the private key has %d bytes, not %d; get it from GenerateKey or ReadPrivateKey",
			len(key), ed25519.PrivateKeySize)
	}
	return nil
}
