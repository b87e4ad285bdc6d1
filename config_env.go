package aether

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"
)

// readEnvironment fills the zero fields that a role uses from their variables.
func (c *Config) readEnvironment(role Role) error {
	if role == RoleSinglePlayer {
		return nil
	}
	var errs []error
	read := func(name string, unset bool, use func(string) error) {
		name = "AETHER_NET_" + name
		if value := strings.TrimSpace(os.Getenv(name)); unset && value != "" {
			if err := use(value); err != nil {
				errs = append(errs, fmt.Errorf("aether: %s=%q: %w", name, value, err))
			}
		}
	}
	text := func(name string, field *string, check func(string) error) {
		read(name, *field == "", func(value string) error {
			*field = value
			return check(value)
		})
	}
	seconds := func(name string, field *time.Duration, zero time.Duration) {
		read(name, *field == 0, func(value string) error {
			n, err := strconv.ParseFloat(value, 64)
			if n == 0 && err == nil && zero != 0 {
				*field = zero
				return nil
			}
			if err != nil || !(n >= 0.001 && n <= 1e6) {
				return errors.New("it must be a number of seconds from 0.001 to 1000000, such as 10")
			}
			*field = time.Duration(n * float64(time.Second))
			return nil
		})
	}
	if role == RoleClient {
		text("SERVER_ADDR", &c.ServerAddr, checkServerAddr)
	} else {
		text("BIND_ADDR", &c.BindAddr, checkHostPort)
		text("KEY_PATH", &c.KeyPath, checkFile)
	}
	text("CERT_PATH", &c.CertPath, checkFile)
	seconds("CONNECT_TIMEOUT_SECS", &c.ConnectTimeout, 0)
	seconds("IDLE_TIMEOUT_SECS", &c.IdleTimeout, 0)
	seconds("RECONNECT_TIMEOUT_SECS", &c.ReconnectTimeout, -1)
	if role != RoleClient && (c.CertPath == "") != (c.KeyPath == "") {
		errs = append(errs, errors.New("aether: CertPath (AETHER_NET_CERT_PATH) and KeyPath (AETHER_NET_KEY_PATH) go together; set both, or neither for a self-signed certificate"))
	}
	return errors.Join(errs...)
}

func checkHostPort(addr string) error {
	_, port, err := net.SplitHostPort(addr)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return errors.New("it must be a host and a port, such as 127.0.0.1:4433")
	}
	return nil
}

// checkServerAddr leaves an address with a scheme to its transport.
func checkServerAddr(addr string) error {
	if strings.Contains(addr, "://") {
		return nil
	}
	addr, _, _ = strings.Cut(addr, "#")
	return checkHostPort(addr)
}

func checkFile(path string) error {
	if _, err := os.ReadFile(path); err != nil {
		return fmt.Errorf("it must name a PEM file: %w", err)
	}
	return nil
}
