// Package auth admits players by signed, expiring tokens. A login service signs
// each token with an Ed25519 private key, and game servers check it with the
// public key alone. It knows nothing of accounts, worlds or sockets.
package auth
