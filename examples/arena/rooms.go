//go:build !js

package main

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/inspect"
	"github.com/aethernet-go/aether/lobby"
)

const (
	maxBots, maxPlayers = 32, 32
	// maxRooms is for one node, since anyone who can play can make a room.
	maxRooms = 16
	// emptyFor leaves time to send a link, close the page and come back.
	emptyFor = 2 * time.Minute
)

var errMainEnded = errors.New("the main room has failed; the log above says why")

// kindOfRoom is the arena as a cluster runs it. main is nil on a node that does not run the main room.
func kindOfRoom(bots int, main *mainRoom) cluster.Kind {
	return cluster.Kind{
		Config: aether.Config{SendRate: 30}, MaxPlayers: maxPlayers,
		EmptyFor: -1, // The main room is of this kind too, so the others close by themselves.
		Setup: func(room *cluster.Room) error {
			g, err := game.Setup(room.App, room.Net, nil)
			if err != nil {
				return err
			}
			room.App.OnStart(func() error {
				addBots(g, bots)
				return nil
			})
			if main != nil && room.Info().ID == game.MainRoom {
				main.setUp(g)
			} else {
				closeWhenEmpty(room.App, room.Net)
			}
			return nil
		},
	}
}

func addBots(g *game.Game, count int) {
	names := []string{"Kestrel", "Vega", "Rook", "Nova", "Talon", "Wisp", "Onyx", "Juno"}
	for i := range count {
		name := names[i%len(names)]
		if i >= len(names) {
			name += " " + strconv.Itoa(1+i/len(names))
		}
		g.AddBot(name)
	}
}

func closeWhenEmpty(app *aether.App, net *aether.Plugin) {
	var empty time.Duration
	app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		empty += app.Step()
		for range net.Clients() {
			empty = 0
		}
		if empty >= emptyFor {
			app.Stop(nil)
		}
	}, aether.Named("close"))
}

// mainRoom is the room that is always there: the one that a page starts in, and that is recorded.
type mainRoom struct {
	inspectorPort int
	walkIns       walkIns
	calls         chan func()
	ready         chan error
	ended         chan struct{}

	// These are set once open has returned. game belongs to the room's goroutine.
	game      *game.Game
	inspector *inspect.Inspector
}

func newMainRoom(inspectorPort int) *mainRoom {
	return &mainRoom{inspectorPort: inspectorPort, calls: make(chan func()), ready: make(chan error, 1), ended: make(chan struct{})}
}

// open starts the room on a node, which must be the only one so far.
func (m *mainRoom) open(ctx context.Context, node *cluster.Node) error {
	m.walkIns.open(node.Hub())
	if _, err := node.Open(ctx, lobby.Request{Kind: game.Kind, Room: game.MainRoom}); err != nil {
		return err
	}
	select {
	case err := <-m.ready:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// setUp gives its error to open, which then ends the server.
func (m *mainRoom) setUp(g *game.Game) {
	g.App.OnClose(func() { close(m.ended) })
	g.App.AddFunc(aether.Update, func(*ecs.World) {
		select {
		case call := <-m.calls:
			call()
		default:
		}
	}, aether.Named("calls"))
	m.walkIns.follow(g.Net)
	inspector, err := addInspector(g, m.inspectorPort)
	m.game, m.inspector = g, inspector
	m.ready <- err
}

// do runs f on the room's goroutine, and waits for it.
func (m *mainRoom) do(f func() error) error {
	done := make(chan error, 1)
	select {
	case m.calls <- func() { done <- f() }:
		return <-done
	case <-m.ended:
		return errMainEnded
	}
}
