//go:build !js

package cluster_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/lobby"
)

// Each seat is asked of the hub's handler, and granted by a node through NATS. The rooms wait in their Setup,
// since ten thousand that ticked would take the cores that the hub is timed on.
func BenchmarkHubFindsASeat(b *testing.B) {
	const maps = 10
	for _, rooms := range []int{100, 10_000} {
		b.Run(fmt.Sprint(rooms, " rooms"), func(b *testing.B) {
			quiet, over := slog.New(slog.DiscardHandler), make(chan struct{})
			wait := func(*cluster.Room) error {
				<-over
				return errors.New("the benchmark is over")
			}
			hub, err := cluster.Start(cluster.Config{Dir: b.TempDir(), NATSAddr: anyPort, Logger: quiet})
			require.NoError(b, err)
			defer func() { _ = hub.Close() }()
			node, err := cluster.Start(cluster.Config{NATSURL: hub.Status().NATSURL, BindAddr: anyPort, MaxRooms: 2 * rooms, Logger: quiet, Lease: 5 * time.Minute,
				Kinds: map[string]cluster.Kind{"match": {Setup: wait, MaxPlayers: 64, EmptyFor: -1}}})
			require.NoError(b, err)
			defer func() { _ = node.Close() }()
			defer close(over)
			on := func(i int) map[string]string { return map[string]string{"map": fmt.Sprint(i % maps)} }
			for i := range rooms {
				properties := on(i)
				properties["title"] = fmt.Sprint(i)
				_, err := hub.Open(b.Context(), lobby.Request{Kind: "match", Create: true, Properties: properties})
				require.NoError(b, err)
			}
			id := 0
			find := func() {
				id++
				body, _ := json.Marshal(hubapi.Call{Client: aether.ClientID(id), Request: hubapi.Request{Kind: "match", Properties: on(id)}})
				answer := request(hub.Hub(), http.MethodPost, "/join", near, body).Body.String()
				require.True(b, strings.Contains(answer, `"ticket"`), "the smaller cluster has 6,400 seats, so use -benchtime 3000x: %s", answer)
			}
			find()
			var times []time.Duration
			for b.Loop() {
				start := time.Now()
				find()
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2].Microseconds()), "median-µs")
		})
	}
}
