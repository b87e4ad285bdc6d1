//go:build !js

package nearby

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/pion/mdns/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport/internal/address"
)

// These tests open no socket. Package tests/paths has the multicast, in a network namespace.

func heard(title, name, pin string, from netip.Addr, port uint16) (Game, bool) {
	return read(mdns.ServiceEvent{Addr: from, Instance: mdns.ServiceInstance{Service: service, Port: port, Text: []mdns.TXTEntry{
		mdns.NewTXTString("title", title), mdns.NewTXTString("name", name), mdns.NewTXTString("sha256", pin),
	}}}, "football", []netip.Prefix{netip.MustParsePrefix("192.168.1.7/24")})
}

func TestOnlyThisGameOnThisNetworkIsListed(t *testing.T) {
	pin, near := strings.Repeat("ab", 32), netip.MustParseAddr("192.168.1.9")
	game, ok := heard("football", "Kim's\x1b \u202e<b>game</b>\n\xff", pin, near, 4433)
	require.True(t, ok)
	assert.Equal(t, Game{"Kim's <b>game</b>", "quic://192.168.1.9:4433#sha256=" + pin}, game)
	_, ok = heard("chess", "", pin, near, 4433)
	assert.False(t, ok)
	_, ok = heard("football", "", pin+",quic://elsewhere:1", near, 4433)
	assert.False(t, ok)
	_, ok = heard("football", "", pin, netip.MustParseAddr("192.168.2.9"), 4433)
	assert.False(t, ok)
}

func TestListIsBoundedAndForgetsTheSilent(t *testing.T) {
	l, start := &List{seen: map[Game]time.Time{}}, time.Now()
	for i := range 2 * maxGames {
		l.add(Game{Name: fmt.Sprint(i)}, start)
	}
	assert.Len(t, l.at(start), maxGames)
	l.add(Game{Name: "7"}, start.Add(time.Second))
	assert.Equal(t, []Game{{Name: "7"}}, l.at(start.Add(patience+time.Second)))
}

func TestMisuseSaysWhatToDo(t *testing.T) {
	_, err := Browse("")
	require.ErrorContains(t, err, "give the game's own")
	_, err = Announce("football", "Kim", []string{"invite://BBBBBB", "quic://127.0.0.1:4433"})
	require.ErrorContains(t, err, "start a server with the quic transport")
}

func FuzzAnswer(f *testing.F) {
	f.Add("Kim", strings.Repeat("ab", 32), []byte{192, 168, 1, 9}, uint16(4433))
	f.Fuzz(func(t *testing.T, name, pin string, ip []byte, port uint16) {
		from, _ := netip.AddrFromSlice(ip)
		if game, ok := heard("football", name, pin, from, port); ok {
			addr, err := address.Parse(game.Addr, "quic")
			require.NoError(t, err)
			require.Contains(t, addr.Host, "192.168.1.")
			require.True(t, len(game.Name) <= maxText && utf8.ValidString(game.Name) && !strings.ContainsFunc(game.Name, unicode.IsControl))
		}
	})
}
