package paths

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport/invite/hub"
)

// nat is how a home is connected.
type nat string

const (
	open nat = "open"
	// restricted keeps a socket's port for every destination, and lets in only what answers it.
	restricted nat = "port-restricted"
	// symmetric takes a random port for each destination.
	symmetric nat = "symmetric"

	hubPort = 4400
)

// internet carries packets between homes and a hub, with a round trip of 100 ms between any two. The hub is in this namespace.
type internet struct {
	t      testing.TB
	subnet byte
	hub    netip.AddrPort
	// onlyHub drops all UDP that is neither to nor from the hub.
	onlyHub atomic.Bool
	// further is added to the delay each way, in nanoseconds.
	further atomic.Int64
	stopHub func()

	mu    sync.Mutex
	lines map[netip.Addr]chan<- delayed
}

func newInternet(t testing.TB) *internet {
	needNamespace(t)
	if _, err := exec.LookPath("nft"); err != nil {
		t.Skip("this test needs nftables")
	}
	n := &internet{t: t, subnet: byte(tunnels.Add(1)), lines: map[netip.Addr]chan<- delayed{}}
	t.Cleanup(func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		for addr, line := range n.lines {
			close(line)
			delete(n.lines, addr)
		}
	})
	n.hub = netip.AddrPortFrom(netip.AddrFrom4([4]byte{198, 18, n.subnet, 1}), hubPort)
	name, addr := n.connect()
	mustIP(t, "address add %s/24 dev %s", addr, name)
	mustIP(t, "link set %s up", name)
	return n
}

// startHub returns the URL of a hub on HTTPS.
func (n *internet) startHub() string {
	_, url := n.serveHub(true)
	return url
}

func (n *internet) serveHub(secure bool) (*hub.Hub, string) {
	h, err := hub.Start(hub.Config{Addr: n.hub.String(), Mounted: true, PublicHost: n.hub.Addr().String()})
	require.NoError(n.t, err)
	socket, err := net.Listen("tcp", n.hub.String())
	require.NoError(n.t, err)
	web := &httptest.Server{Listener: socket, Config: &http.Server{Handler: h}}
	if secure {
		web.StartTLS()
	} else {
		web.Start()
	}
	n.stopHub = func() { _, _ = h.Close(), web.Config.Close() }
	n.t.Cleanup(n.stopHub)
	return h, web.URL + "/friends/"
}

// connect makes a device with the next public address.
func (n *internet) connect() (name string, addr netip.Addr) {
	n.mu.Lock()
	defer n.mu.Unlock()
	last := byte(len(n.lines) + 1)
	name, addr = fmt.Sprintf("wan%d-%d", n.subnet, last), netip.AddrFrom4([4]byte{198, 18, n.subnet, last})
	device := openDevice(n.t, name)
	n.lines[addr] = delayInto(device)
	go n.carry(device)
	return name, addr
}

func (n *internet) carry(device *os.File) {
	for {
		packet := make([]byte, 1500)
		size, err := device.Read(packet)
		if err != nil {
			return
		}
		end := func(ip, port int) netip.AddrPort {
			return netip.AddrPortFrom(netip.AddrFrom4([4]byte(packet[ip:])), binary.BigEndian.Uint16(packet[port:]))
		}
		from, to := end(12, 20), end(16, 22)
		// No packet comes back to its own home, as with a router that cannot turn one round.
		if packet[0] != 0x45 || from.Addr() == to.Addr() || n.onlyHub.Load() && packet[9] == syscall.IPPROTO_UDP && from != n.hub && to != n.hub {
			continue
		}
		n.mu.Lock()
		select {
		case n.lines[to.Addr()] <- delayed{time.Now().Add(50*time.Millisecond + time.Duration(n.further.Load())), packet[:size]}:
		default:
		}
		n.mu.Unlock()
	}
}

// home returns machines that share one public address, and that address. An open home has only one.
func (n *internet) home(kind nat, count int) ([]*machine, netip.Addr) {
	router := newMachine(n.t)
	wan, addr := n.connect()
	mustIP(n.t, "link set %s netns %d", wan, router.pid)
	router.shell("ip address add %s/24 dev %s; ip link set %[2]s up; ip route add default dev %[2]s", addr, wan)
	if kind == open {
		return []*machine{router}, addr
	}
	router.shell(`echo 1 > /proc/sys/net/ipv4/ip_forward
		ip link add lan type bridge; ip address add 192.168.1.1/24 dev lan; ip link set lan up
		nft 'table ip home {
			chain out { type nat hook postrouting priority srcnat; oifname "%s" masquerade %s; }
			chain self { type filter hook input priority filter; iifname "%[1]s" drop; }
			chain through { type filter hook forward priority filter; iifname "%[1]s" ct state new drop; }
		}'`, wan, map[nat]string{symmetric: "fully-random"}[kind])
	machines := make([]*machine, count)
	for i := range machines {
		machines[i] = newMachine(n.t)
		router.shell("ip link add port%d type veth peer name eth0 netns %d; ip link set port%[1]d master lan up", i, machines[i].pid)
		machines[i].shell("ip address add 192.168.1.%d/24 dev eth0; ip link set eth0 up; ip route add default via 192.168.1.1", 2+i)
	}
	return machines, addr
}
