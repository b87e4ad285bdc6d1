//go:build !js

package cluster_test

import (
	"context"
	"encoding/json"
	"flag"
	"io"
	"log/slog"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/lobby"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
)

type Stick struct{ Heading uint8 }

// smallGame has each player steer one predicted entity. With teams, a player sees only the four of their own.
func smallGame(net *aether.Plugin, teams bool) {
	bodies, sticks := aether.Replicate[components.Transform](net), aether.Input[Stick](net)
	newGame(net)
	net.OnJoin(func(player *aether.Client) {
		body := player.Spawn(bodies.ID())
		if team := uint32(player.ID()+3) / 4; teams {
			player.JoinRoom(team)
			aether.Set(net, body, components.Relevance{Room: team})
		}
	})
	net.AddPredictedFunc(func(*ecs.World) {
		bodies.Each(func(e ecs.Entity, body *components.Transform) {
			heading := float64(sticks.For(e).Heading)
			body.Position.X += (heading - 128) / 1000
			body.Position.Z += 0.05
		})
	})
}

func smallKinds(started func(*cluster.Room)) map[string]cluster.Kind {
	return map[string]cluster.Kind{"match": {MaxPlayers: 4, Setup: func(room *cluster.Room) error {
		smallGame(room.Net, false)
		started(room)
		return nil
	}}}
}

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc + stats.StackInuse)
}

// It runs alone, since it weighs the whole process.
func TestIdleRoomCostsUnderAMegabyte(t *testing.T) {
	const rooms = 50
	r, ticked := &rig{T: t, log: new(journal), dir: t.TempDir()}, make(chan bool, rooms)
	r.startHub(cluster.Config{Kinds: smallKinds(func(room *cluster.Room) {
		for range 10 {
			room.Net.Spawn(ecs.ComponentID[components.Transform](room.App.World()))
		}
		frames := 0
		room.App.AddFunc(aether.Update, func(*ecs.World) {
			if frames++; frames == 10 {
				ticked <- true
			}
		})
	})})
	before := liveBytes()
	for range rooms {
		_, err := r.hub.Open(t.Context(), lobby.Request{Kind: "match", Create: true})
		require.NoError(t, err)
	}
	r.last = time.Now()
	r.until("every room has run", func() bool { return len(ticked) == rooms })
	each := (liveBytes() - before) / rooms
	t.Logf("%d bytes a room", each)
	assert.Less(t, each, 1_000_000)
}

// servesVariable makes the tests' binary a server of the small game, in one world with "in:", and as rooms with a folder after that.
const servesVariable = "CLUSTER_TEST_SERVES"

var hz = flag.Int("hz", 30, "the tick rate of the benchmark over QUIC; lower it until the players hear of every tick")

// smallServer is either of the two that are compared.
type smallServer struct {
	// Addr is that of one world, and Hub that of rooms.
	Addr, Hub string
	Hash      uint64
	stop      func()
}

func serveSmallGame(dir string, config aether.Config) (s smallServer, err error) {
	config.Logger = slog.New(slog.DiscardHandler)
	world, one := ecs.NewWorld(), config
	if one.BindAddr, one.MaxPending = anyPort, 400; dir != "" {
		one.Transports = []transport.Transport{local.New()} // only to learn the hash
	}
	app, net := aether.NewApp(&world), aether.NewServer(one)
	app.AddPlugin(net)
	smallGame(net, true)
	if err := app.Start(); err != nil {
		return s, err
	}
	if s.Hash = net.SchemaHash(); dir == "" {
		ctx, cancel := context.WithCancel(context.Background())
		s.Addr, s.stop = net.Addr(), cancel
		go func() { _ = app.Run(ctx) }()
		return s, nil
	}
	app.Close()
	kinds := smallKinds(func(*cluster.Room) {})
	kind := kinds["match"]
	kind.Config.TickRate = config.TickRate
	node, err := cluster.Start(cluster.Config{Dir: dir, NATSAddr: anyPort, BindAddr: anyPort, HubAddr: anyPort, Transports: config.Transports,
		Logger: config.Logger, Kinds: map[string]cluster.Kind{"match": kind}})
	if err == nil {
		s.Hub, s.stop = node.Status().HubURL, func() { _ = node.Close() }
	}
	return s, err
}

func serveUntilInputEnds() {
	flag.Parse()
	s, err := serveSmallGame(strings.TrimPrefix(os.Getenv(servesVariable), "in:"), aether.Config{TickRate: *hz})
	if err == nil {
		_ = json.NewEncoder(os.Stdout).Encode(s)
		_, _ = io.Copy(io.Discard, os.Stdin)
	}
}
