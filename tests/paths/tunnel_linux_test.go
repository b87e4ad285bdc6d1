package paths

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

var tunnels atomic.Uint32

// tunnel is a network device that sends each IPv4 packet back with its addresses swapped.
// So what is sent to far arrives at near, from far, and the answer takes the same way back.
type tunnel struct {
	name, near, far string
	lossPercent     atomic.Int32
}

type delayed struct {
	due    time.Time
	packet []byte
}

func newTunnel(t testing.TB, oneWay time.Duration) *tunnel {
	needNamespace(t)
	n := tunnels.Add(1)
	subnet := fmt.Sprintf("10.%d.%d", n>>8, n&255)
	tn := &tunnel{name: fmt.Sprint("path", n), near: subnet + ".1", far: subnet + ".2"}
	device := openDevice(t, tn.name)
	mustIP(t, "address add %s/24 dev %s", tn.near, tn.name)
	mustIP(t, "link set %s up", tn.name)

	go tn.read(device, delayInto(device), oneWay)
	return tn
}

// openDevice makes a network device whose packets this process reads and writes.
func openDevice(t testing.TB, name string) *os.File {
	descriptor, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		t.Skipf("this test needs /dev/net/tun: %v", err)
	}
	request, err := unix.NewIfreq(name)
	require.NoError(t, err)
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	require.NoError(t, unix.IoctlIfreq(descriptor, unix.TUNSETIFF, request))
	device := os.NewFile(uintptr(descriptor), name)
	t.Cleanup(func() { _ = device.Close() })
	return device
}

// delayInto writes each packet when it is due, until the channel is closed.
func delayInto(device *os.File) chan<- delayed {
	line := make(chan delayed, 4096)
	go func() {
		for next := range line {
			time.Sleep(time.Until(next.due))
			_, _ = device.Write(next.packet) // A failure is one more loss.
		}
	}()
	return line
}

func (tn *tunnel) read(device *os.File, line chan<- delayed, oneWay time.Duration) {
	defer close(line)
	for random := rand.New(rand.NewPCG(1, 1)); ; {
		packet := make([]byte, 1500)
		size, err := device.Read(packet)
		if err != nil {
			return
		}
		// Many real paths drop fragments, so a transport must not rely on them.
		whole := packet[0]>>4 == 4 && binary.BigEndian.Uint16(packet[6:])&0x3fff == 0
		if whole && random.Int32N(100) >= tn.lossPercent.Load() {
			// Checksums are sums, so the swap leaves them right.
			source := [4]byte(packet[12:])
			copy(packet[12:], packet[16:20])
			copy(packet[16:], source[:])
			line <- delayed{time.Now().Add(oneWay), packet[:size]}
		}
	}
}

func (tn *tunnel) setMTU(t testing.TB, mtu int) { mustIP(t, "link set %s mtu %d", tn.name, mtu) }
