package auth

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const maxKeyFile = 64 << 10

// ReadPrivateKey reads a file for [ParsePrivateKey].
func ReadPrivateKey(path string) (ed25519.PrivateKey, error) {
	text, err := readKeyFile(path)
	if err != nil {
		return nil, err
	}
	return named(path, parsePrivateKey, text)
}

// ReadPublicKeys reads files for [ParsePublicKeys], and returns the keys of them all.
func ReadPublicKeys(paths ...string) ([]ed25519.PublicKey, error) {
	var all []ed25519.PublicKey
	for _, path := range paths {
		text, err := readKeyFile(path)
		if err != nil {
			return nil, err
		}
		keys, err := named(path, parsePublicKeys, text)
		if err != nil {
			return nil, err
		}
		all = append(all, keys...)
	}
	return all, nil
}

// WriteKeyPair writes key to one new PEM file, which only its owner can read, and
// its public key to another. It never overwrites, and writes both or neither.
func WriteKeyPair(key ed25519.PrivateKey, privatePath, publicPath string) error {
	if err := checkPrivateKey(key); err != nil {
		return err
	}
	if filepath.Clean(privatePath) == filepath.Clean(publicPath) {
		return fmt.Errorf("aether: both keys would go to %s; give each its own path", privatePath)
	}
	private, privateErr := x509.MarshalPKCS8PrivateKey(key)
	public, publicErr := x509.MarshalPKIXPublicKey(key.Public())
	if err := errors.Join(privateErr, publicErr); err != nil {
		return fmt.Errorf("aether: encode the key pair: %w", err)
	}
	if err := createKeyFile(privatePath, 0o600, &pem.Block{Type: privateBlock, Bytes: private}); err != nil {
		return err
	}
	if err := createKeyFile(publicPath, 0o644, &pem.Block{Type: publicBlock, Bytes: public}); err != nil {
		return errors.Join(err, os.Remove(privatePath))
	}
	return nil
}

func createKeyFile(path string, mode fs.FileMode, block *pem.Block) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("aether: %s: %w, and a key is never overwritten; choose another name", path, fs.ErrExist)
	}
	if err == nil {
		if err = errors.Join(pem.Encode(file, block), file.Sync(), file.Close()); err != nil {
			err = errors.Join(err, os.Remove(path))
		}
	}
	if err != nil {
		return fmt.Errorf("aether: %w; choose a path in a directory that exists and can be written", err)
	}
	return nil
}

func readKeyFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("aether: %w; check the path, or %s", err, keygenHint)
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxKeyFile+1))
	if err != nil {
		return nil, fmt.Errorf("aether: %w; name a PEM key file", err)
	}
	if len(text) > maxKeyFile {
		return nil, fmt.Errorf("aether: %s is larger than %d bytes; name a PEM key file", path, maxKeyFile)
	}
	return text, nil
}
