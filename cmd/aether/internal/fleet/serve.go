//go:build !js

package fleet

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/lobby"
)

const anyPort = "127.0.0.1:0"

// role is the first line of a process's input. Later lines are commands, and the process ends with its input.
type role struct {
	// A NATS server has a Dir, and takes the route port of its Index.
	Dir    string
	Index  int
	Routes []int
	// The others have NATS. The hub has no Seats.
	NATS         string
	Rooms, Seats int
	Lease        time.Duration
	// With Zones a node runs one world, in place of rooms.
	Zones, Entities int
}

// Serve is one process of a fleet.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	var r role
	commands := bufio.NewScanner(in)
	if !commands.Scan() || json.Unmarshal(commands.Bytes(), &r) != nil {
		return errors.New("this process is for aether load to start")
	}
	var writing sync.Mutex
	tell := func(e event) {
		writing.Lock()
		defer writing.Unlock()
		e.At = time.Now()
		_ = json.NewEncoder(out).Encode(e) // it fails only as the run ends
	}
	if r.Dir != "" {
		return serveNATS(r, commands, tell)
	}
	g := &game{rooms: r.Rooms, tell: tell}
	world := &realm{zones: r.Zones, entities: r.Entities, tell: tell}
	config := cluster.Config{NATSURL: r.NATS, Lease: r.Lease, Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))}
	switch {
	case r.Seats == 0:
		config.HubAddr = anyPort
	case r.Zones > 0:
		config.BindAddr, config.Kinds = anyPort, world.kinds()
	default:
		config.BindAddr, config.MaxRooms = anyPort, r.Rooms
		config.Kinds = map[string]cluster.Kind{kind: {Setup: g.setup, Config: aether.Config{TickRate: tickRate},
			MaxPlayers: r.Seats, Lasting: true, Characters: true, EmptyFor: -1}}
	}
	node, err := cluster.Start(config)
	for i := 0; err == nil && r.Seats == 0 && r.Zones == 0 && i < r.Rooms; i++ {
		_, err = node.Open(ctx, lobby.Request{Kind: kind, Room: roomName(i)})
	}
	if err != nil {
		return err
	}
	tell(event{What: ready, Text: node.Status().HubURL})
	for commands.Scan() {
		g.halted.Store(true)
		g.counting.Store(commands.Text() == census)
		world.halted.Store(true)
		world.counting.Store(commands.Text() == census)
	}
	return nil
}

func natsName(index int) string { return fmt.Sprint("nats", index) }

func serveNATS(r role, commands *bufio.Scanner, tell func(event)) error {
	var routes []string
	for _, port := range r.Routes {
		routes = append(routes, fmt.Sprint("nats://127.0.0.1:", port))
	}
	s, err := server.NewServer(&server.Options{ServerName: natsName(r.Index), Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: r.Dir,
		NoSigs: true, NoLog: true, Routes: server.RoutesFromStr(strings.Join(routes, ",")),
		Cluster: server.ClusterOpts{Name: "load", Host: "127.0.0.1", Port: r.Routes[r.Index]}})
	if err != nil {
		return err
	}
	s.Start()
	if !s.ReadyForConnections(patience) {
		return errors.New("a NATS server did not start")
	}
	tell(event{What: ready, Text: s.ClientURL()})
	for commands.Scan() {
		if s.JetStreamIsLeader() {
			tell(event{What: leading})
		}
	}
	return nil
}
