package transport

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/aethernet-go/aether/netid"
)

// WithDefaults fills in the zero fields, or says which field is wrong.
// MaxPerAddress stays zero, because its default exempts loopback.
func (c ListenConfig) WithDefaults() (ListenConfig, error) {
	switch {
	case c.HandshakeTimeout < 0 || c.IdleTimeout < 0:
		return c, errors.New("aether: HandshakeTimeout and IdleTimeout cannot be negative; use zero for the default")
	case c.MaxPending < 0 || c.MaxPerAddress < 0 || c.MaxConnections < 0:
		return c, errors.New("aether: MaxPending, MaxPerAddress and MaxConnections cannot be negative; use zero for the default")
	case (c.CertPath == "") != (c.KeyPath == ""):
		return c, errors.New("aether: CertPath and KeyPath go together; set both, or neither for a self-signed certificate")
	}
	c.Addr = cmp.Or(c.Addr, "0.0.0.0:4433")
	c.HandshakeTimeout = cmp.Or(c.HandshakeTimeout, 10*time.Second)
	c.IdleTimeout = cmp.Or(c.IdleTimeout, 30*time.Second)
	c.MaxPending = cmp.Or(c.MaxPending, 256)
	c.MaxConnections = cmp.Or(c.MaxConnections, 4096)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	if c.Authenticate == nil {
		c.Authenticate = func(context.Context, Credentials) error { return nil }
	}
	if c.Tick == nil {
		c.Tick = func() netid.Tick { return 0 }
	}
	return c, nil
}

// WithDefaults fills in the zero fields, or says which field is wrong.
func (c DialConfig) WithDefaults() (DialConfig, error) {
	if c.ConnectTimeout < 0 || c.IdleTimeout < 0 {
		return c, errors.New("aether: ConnectTimeout and IdleTimeout cannot be negative; use zero for the default")
	}
	c.Addr = cmp.Or(c.Addr, "127.0.0.1:4433")
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, 10*time.Second)
	c.IdleTimeout = cmp.Or(c.IdleTimeout, 30*time.Second)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	return c, checkToken(c.Token)
}
