package address

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// windowsAddressInUse is WSAEADDRINUSE, which does not match syscall.EADDRINUSE.
const windowsAddressInUse = syscall.Errno(10048)

// ListenError says what to do about a failure to bind. network is "UDP" or "TCP".
func ListenError(network, addr string, err error) error {
	advice := "write it as host:port with an address of this machine, such as 0.0.0.0:4433"
	if Busy(err) {
		advice = "the port is in use; stop the other server, or choose another port in the config or AETHER_NET_BIND_ADDR; if two transports of this server want it, give one an Addr of its own"
	} else if errors.Is(err, os.ErrPermission) {
		advice = "choose a port above 1023, or give the process the right to bind this one"
	}
	return fmt.Errorf("aether: cannot listen on %s %s: %s (%w)", network, addr, advice, err)
}

// Busy reports whether err says that a port is in use.
func Busy(err error) bool {
	return errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, windowsAddressInUse)
}
