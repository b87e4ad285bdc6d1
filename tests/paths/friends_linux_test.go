package paths

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// meet has the guest join the host by its code.
func meet(host, guest *machine, hub string) report {
	host.do(order{Host: true, Hub: hub})
	guest.do(order{Join: hostsCode(host), Hub: hub})
	return guest.until("both players have walked", func(r report) bool { return r.Arrived == 2 && r.Joined > 0 })
}

func hostsCode(host *machine) string {
	return host.until("the host has a code", func(r report) bool { return r.Code != "" }).Code
}

func pathIs(relayed bool) func(report) bool {
	return func(r report) bool { return slices.Equal(r.Relayed, []bool{relayed}) }
}

// echoes waits for some more notes to go to the host and back.
func echoes(guest *machine, count int) report {
	before := guest.do(order{}).Echoes
	return guest.until("notes come back", func(r report) bool { return r.Echoes >= before+count })
}

func eachPairOfNATs(f func(name string, host, guest nat)) {
	for _, host := range []nat{open, restricted, symmetric} {
		for _, guest := range []nat{open, restricted, symmetric} {
			f(fmt.Sprintf("%s host, %s guest", host, guest), host, guest)
		}
	}
}

func TestFriends(t *testing.T) {
	needNamespace(t)
	// They mostly wait, so more run at once than there are cores.
	var cases sync.WaitGroup
	defer cases.Wait()
	run := func(name string, test func(*testing.T)) { cases.Go(func() { t.Run(name, test) }) }
	eachPairOfNATs(func(name string, host, guest nat) {
		run("join by code with "+name, func(t *testing.T) { joinThrough(t, host, guest) })
	})
	run("move to the relay and back with no reconnection", moveToTheRelayAndBack)
	run("on a long link resume after a restart of the hub", resumeAfterARestart)
	run("play on when the host quits", func(t *testing.T) { playOn(t, func(host *machine) { host.do(order{Quit: true}) }) })
	run("play on when the host is cut off", func(t *testing.T) { playOn(t, func(host *machine) { host.shell("ip link set eth0 down") }) })
	run("behind one router stay on their network", stayOnOneNetwork)
	run("see a game on their own network while it is announced", seeANearbyGame)
}

func joinThrough(t *testing.T, hostNAT, guestNAT nat) {
	n := newInternet(t)
	hosts, _ := n.home(hostNAT, 1)
	guests, outside := n.home(guestNAT, 1)
	meet(hosts[0], guests[0], n.startHub())
	// A symmetric router's port cannot be foreseen, so the other side must take packets from any.
	relayed := hostNAT != open && guestNAT != open && (hostNAT == symmetric || guestNAT == symmetric)
	guests[0].until("the guest has its path", pathIs(relayed))
	assert.Contains(t, hosts[0].until("the host has its path", pathIs(relayed)).Remote, outside.String()+":")
	echoes(guests[0], 3)
	guests[0].until("the guest keeps its path", pathIs(relayed))
}

// BenchmarkJoin times a guest from its start until it has the whole world, at a round trip of 100 ms and with the hub on HTTPS.
func BenchmarkJoin(b *testing.B) {
	eachPairOfNATs(func(name string, hostNAT, guestNAT nat) {
		b.Run(name, func(b *testing.B) {
			var worst time.Duration
			for b.Loop() {
				n := newInternet(b)
				hosts, _ := n.home(hostNAT, 1)
				guests, _ := n.home(guestNAT, 1)
				worst = max(worst, meet(hosts[0], guests[0], n.startHub()).Joined)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(worst.Seconds(), "s/slowest-join")
		})
	})
}

func moveToTheRelayAndBack(t *testing.T) {
	n := newInternet(t)
	hosts, _ := n.home(restricted, 1)
	guests, _ := n.home(restricted, 1)
	meet(hosts[0], guests[0], n.startHub())
	guests[0].until("the path is direct", pathIs(false))
	// A machine that stalls may reconnect all the same.
	for range tries {
		before := guests[0].do(order{}).Connections
		for _, blocked := range []bool{true, false} {
			n.onlyHub.Store(blocked)
			guests[0].until("the path has changed", pathIs(blocked))
			echoes(guests[0], 3)
		}
		if guests[0].do(order{}).Connections == before {
			return
		}
	}
	t.Error("the guest reconnects when its path changes")
}

func resumeAfterARestart(t *testing.T) {
	n := newInternet(t)
	n.further.Store(int64(125 * time.Millisecond))
	hosts, _ := n.home(symmetric, 1)
	guests, _ := n.home(symmetric, 1)
	meet(hosts[0], guests[0], n.startHub())
	before := guests[0].do(order{}).Connections
	n.stopHub()
	n.startHub()
	guests[0].until("the guest is back", func(r report) bool { return r.Connections > before })
	assert.Equal(t, 2, echoes(guests[0], 3).Arrived, "with the same player")
}

func playOn(t *testing.T, leave func(host *machine)) {
	n := newInternet(t)
	hub := n.startHub()
	var players []*machine
	for _, kind := range []nat{restricted, restricted, symmetric} {
		home, _ := n.home(kind, 1)
		players = append(players, home[0])
	}
	host, heir, guest := players[0], players[1], players[2]
	host.do(order{Host: true, Hub: hub, Migrate: true})
	code := hostsCode(host)
	for i, m := range players[1:] {
		m.do(order{Join: code, Hub: hub, Migrate: true})
		m.until("it is an heir", func(r report) bool { return r.Heirs == i+1 })
	}
	echoes(guest, 20) // Meanwhile it connects to the heir.
	if host.until("both are heirs", func(r report) bool { return r.Heirs == 2 }).First != heir.do(order{}).ID {
		heir, guest = guest, heir // The first has stalled, and lost its place.
	}
	before := guest.do(order{}).Connections
	leave(host)
	left := time.Now()
	guest.until("the guest has a new host", func(r report) bool { return r.Connections > before })
	t.Log("play went on after", time.Since(left))
	heir.until("the heir has the code", func(r report) bool { return r.Code == code })
	assert.Equal(t, []bool{true}, echoes(guest, 3).Relayed)
}

func stayOnOneNetwork(t *testing.T) {
	n := newInternet(t)
	home, _ := n.home(symmetric, 2)
	meet(home[0], home[1], n.startHub())
	home[0].until("the host's path is direct", pathIs(false))
	home[1].until("the guest's path is direct", pathIs(false))
}

func seeANearbyGame(t *testing.T) {
	n := newInternet(t)
	home, _ := n.home(restricted, 3)
	elsewhere, _ := n.home(restricted, 1)
	host, silent, guest := home[0], home[1], home[2]
	host.do(order{Host: true})
	silent.do(order{Host: true})
	host.do(order{Announce: "Zoë's game.\x1b"})
	for _, m := range []*machine{guest, host, elsewhere[0]} {
		m.do(order{Browse: true})
	}
	listed := func(r report) bool { return len(r.Games) > 0 }
	host.until("the host's own machine lists it", listed)
	guest.do(order{Join: guest.until("the game is listed", listed).Games[0].Addr})
	games := guest.until("both players have walked", func(r report) bool { return r.Arrived == 2 && listed(r) }).Games
	require.Len(t, games, 1)
	assert.Equal(t, "Zoë's game.", games[0].Name)
	assert.Empty(t, elsewhere[0].do(order{}).Games)

	host.do(order{Quiet: true})
	guest.until("the game has left the list", func(r report) bool { return !listed(r) })
}
