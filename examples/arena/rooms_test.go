//go:build !js

package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/lobby"
	"github.com/aethernet-go/aether/tests/browsertest"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/quic"
	"github.com/aethernet-go/aether/transport/sim"
	"github.com/aethernet-go/aether/transport/websocket"
)

const (
	pilots = scene + `.Ships.map(s => s.Name).sort().join()`
	listed = `[...document.querySelectorAll("#room-rows tr")].map(row => [...row.cells].map(cell => cell.textContent).join()).join(";")`
)

// browse opens the list of rooms, as a player would.
func browse(page *browsertest.Page) {
	page.Run("scores.open = true")
	click(page, "#browse")
	page.Wait("rooms.open && " + listed)
}

func TestPlayersMeetInAPrivateRoomOnASecondNodeAndInListedOnes(t *testing.T) {
	browser, first := chromium(t), host(t, options{bots: 1})
	ada := first.join(t, browser, "Ada")
	second := host(t, options{bots: 1, cluster: first.node.Status().NATSURL})
	first.setScores(7)

	t.Log("a private room goes to the empty node, and its link leads there")
	browse(ada)
	ada.Wait(listed + ` === "main,1 / 32,You are here"`)
	click(ada, "#hide")
	ada.Wait(scene + `.Room.Private && rooms.open && /private room/.test(here.innerText)`)
	code, link := value[string](ada, scene+".Room.ID"), value[string](ada, "link.value")
	require.Equal(t, first.url+"/?room="+code, link)
	click(ada, "#copy")
	ada.Wait(`/is copied/.test(rooms.innerText) && ` + listed + ` === "main,0 / 32,Join"`)
	ada.Do(chromedp.KeyEvent(kb.Escape))
	ada.Wait("!rooms.open")
	// Under this name a page has only WebSocket.
	bob := browser.Open(t, strings.Replace(link, loopback, "arena.test", 1)+"&resolution=0.15&name=Bob")
	drawSeldom(bob)
	for _, page := range []*browsertest.Page{ada, bob} {
		page.Wait(pilots + ` === "Ada,Bob,Kestrel"`)
	}
	assert.Equal(t, 2, second.node.Status().Players)
	inspector := browser.Open(t, value[string](ada, "inspector.href"))
	inspector.Wait(`/webtransport/.test(players.innerText) && /websocket/.test(players.innerText)`)
	inspector.Close()

	t.Log("a reload comes back to it")
	bob.Do(chromedp.Reload())
	drawSeldom(bob)
	bob.Wait(mine + `.Name === "Bob" && ` + pilots + ` === "Ada,Bob,Kestrel"`)

	t.Log("a wrong code costs no seat, and a right one may be in lower case")
	browse(ada)
	click(ada, "#code")
	ada.Do(chromedp.KeyEvent("wasd\r"))
	ada.Wait(`/no such room/.test(rooms.innerText) && ` + scene + `.Room.ID === "` + code + `"`)
	for _, size := range [][2]int64{{390, 844}, {1280, 720}} {
		ada.Do(chromedp.EmulateViewport(size[0], size[1]))
		checkLayout(t, ada, fmt.Sprint("rooms-", size[0]))
	}
	ada.Resize(500, 600)
	click(ada, "#room-rows button")
	ada.Wait(`!rooms.open && !location.search.includes("room=") && ` + scoreboard + `.includes("Ada,7,0")`)
	browse(ada)
	ada.Run(fmt.Sprintf(`code.value = %q; code.form.requestSubmit()`, strings.ToLower(code)))
	ada.Wait(`!rooms.open && ` + pilots + ` === "Ada,Bob,Kestrel"`)

	t.Log("a new room is listed, and quick play finds the fullest")
	browse(ada)
	click(ada, "#create")
	ada.Wait(`!rooms.open && !` + scene + `.Room.Private`)
	browse(bob)
	bob.Wait(fmt.Sprintf(`%s === "main,0 / 32,Join;%s,1 / 32,Join"`, listed, value[string](ada, scene+".Room.ID")))
	for range 2 { // the second time from inside that room
		click(bob, "#quick")
		bob.Wait(`!rooms.open && !` + scene + `.Room.Private && ` + pilots + ` === "Ada,Bob,Kestrel"`)
		browse(bob)
	}

	t.Log("when a node stops, its players are offered another room")
	bob.Run(fmt.Sprintf(`code.value = %q; code.form.requestSubmit()`, code))
	bob.Wait(scene + ".Room.Private")
	assert.Empty(t, bob.Errors())
	second.stop()
	bob.Wait(`/^The server has stopped/i.test(notice.innerText)`)
	click(bob, "#proceed")
	bob.Wait(`/^There is no such room/i.test(notice.innerText) && proceed.textContent === "Quick play"`)
	click(bob, "#proceed")
	bob.Wait(`notice.hidden && ` + mine + `.Name === "Bob"`)
}

// walker is a client with no lobby, whose frames run while a test waits.
type walker struct {
	*game.Game
	link *sim.Transport
}

func walkUp(t *testing.T, address string, id aether.ClientID, by transport.Transport) walker {
	world, link := ecs.NewWorld(), sim.Wrap(by, sim.Link{})
	app, net := aether.NewApp(&world), aether.NewClient(aether.Config{ServerAddr: address, ClientID: id, Transports: []transport.Transport{link}})
	app.AddPlugin(net)
	net.OnState(func(aether.State, aether.Reason) {})
	g, err := game.Setup(app, net, nil)
	require.NoError(t, err)
	require.NoError(t, app.Start())
	t.Cleanup(app.Close)
	return walker{g, link}
}

func (w walker) until(t *testing.T, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(2 * time.Millisecond) {
		require.Less(t, time.Since(start), time.Minute, "it is %v: %v", w.Net.State(), w.Net.Reason())
		require.NoError(t, w.App.Update(2*time.Millisecond))
	}
}

func (w walker) flies() bool { return w.Net.State() == aether.Connected && !w.MyShip().IsZero() }

func TestClientWithNoLobbyJoinsTheMainRoomResumesAndComesBack(t *testing.T) {
	s := start(t, options{})
	addresses := strings.Split(s.node.Status().Addr, ",")
	w := walkUp(t, addresses[0], 7, quic.New(quic.Config{}))
	w.until(t, w.flies)
	ship := w.Net.ID(w.MyShip())
	w.link.Cut()
	w.until(t, func() bool { return w.Net.State() == aether.Reconnecting })
	w.until(t, w.flies)
	assert.Equal(t, ship, w.Net.ID(w.MyShip()))

	require.NoError(t, w.Net.Disconnect())
	w.until(t, func() bool { return s.node.Status().Players == 0 })
	again := walkUp(t, "ws://"+s.address+"/play", 7, websocket.New(websocket.Config{}))
	again.until(t, again.flies)
}

func TestPlayer33IsRefusedAsFull(t *testing.T) {
	s := start(t, options{})
	for id := range aether.ClientID(maxPlayers) {
		_, err := s.main.walkIns.ticketFor(t.Context(), transport.Credentials{Client: 1 + id, RemoteAddr: loopback + ":1"})
		require.NoError(t, err)
	}
	late := walkUp(t, "ws://"+s.address+"/play", 33, websocket.New(websocket.Config{}))
	late.until(t, func() bool { return late.Net.Reason().Cause == aether.CauseFull })
	last := walkUp(t, "ws://"+s.address+"/play", 32, websocket.New(websocket.Config{}))
	last.until(t, last.flies)
}

func TestRoom17IsRefusedAsFull(t *testing.T) {
	s := start(t, options{})
	var failures []error
	for range maxRooms {
		_, err := s.node.Open(t.Context(), lobby.Request{Kind: game.Kind, Private: true})
		failures = append(failures, err)
	}
	assert.Equal(t, 15, slices.IndexFunc(failures, func(err error) bool { return err != nil }))
	assert.ErrorIs(t, failures[15], lobby.ErrFull)
}

func TestRoomClosesWhenEmptyFor2Minutes(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Clients: 1, Config: aether.Config{TickRate: 10, SendRate: 10}}, func(app *aether.App, net *aether.Plugin) bool {
		if net.IsServer() {
			closeWhenEmpty(app, net)
		}
		return true
	})
	m.Run(3 * time.Minute)
	require.NoError(t, m.Clients[0].Net.Disconnect())
	m.Run(119 * time.Second)
	require.False(t, m.Server.App.Stopped())
	m.Until(m.Server.App.Stopped)
}

func TestClusterFlagThatCannotWorkSaysWhy(t *testing.T) {
	for why, o := range map[string]options{
		"give the nats:// URL":        {cluster: "http://127.0.0.1:8080"},
		"give it to the first server": {cluster: "nats://127.0.0.1:4422", record: "match.aerec"},
	} {
		assert.ErrorContains(t, serve(t.Context(), o, io.Discard), why)
	}
}
