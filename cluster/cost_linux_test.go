package cluster_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/tests/bot"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
	"github.com/aethernet-go/aether/transport/quic"
)

func cpuTime(clock int32) time.Duration {
	var spec unix.Timespec
	_ = unix.ClockGettime(clock, &spec)
	return time.Duration(spec.Nano())
}

// costOfATick returns a server's CPU time, in microseconds, for each tick that 400 players hear of.
func costOfATick(b *testing.B, s smallServer, network transport.Transport, step time.Duration, spent func() time.Duration) float64 {
	const players = 400
	var bots []*bot.Bot
	start, rooms := time.Now(), map[string]bool{}
	play := func(d time.Duration) (heard uint64) {
		for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(step - time.Since(start)%step) {
			for i, player := range bots {
				before := player.Ticks
				player.SetInput([]byte{uint8(player.Tick) + uint8(i)})
				if player.Update(time.Since(start)) == transport.Disconnected {
					b.Fatal(player.Conn.Reason())
				}
				heard += player.Ticks - before
			}
		}
		return heard
	}
	for id := range aether.ClientID(players) {
		seat := hubapi.Answer{Addr: s.Addr}
		if s.Hub != "" {
			body, _ := json.Marshal(hubapi.Call{Client: id + 1, Request: hubapi.Request{Kind: "match"}})
			response, err := http.Post(s.Hub+"join", "application/json", bytes.NewReader(body))
			require.NoError(b, err)
			require.NoError(b, json.NewDecoder(response.Body).Decode(&seat))
			require.NoError(b, response.Body.Close())
			rooms[seat.Room.ID] = true
		}
		conn, err := transport.Dial([]transport.Transport{network}, transport.DialConfig{Addr: seat.Addr, Client: id + 1, Token: seat.Ticket})
		require.NoError(b, err)
		defer conn.Close(transport.Reason{Cause: transport.CauseLeft})
		bots = append(bots, bot.New(conn, s.Hash))
		for id%20 == 19 && !bots[id].Synced {
			play(step)
		}
	}
	play(3 * time.Second)
	before := spent()
	heard := play(5 * time.Second)
	b.Logf("in %d rooms, the players heard of %.0f ticks a second", max(len(rooms), 1), float64(heard)/players/5)
	return float64((spent() - before).Microseconds()) / (float64(heard) / players)
}

func BenchmarkRoomsAgainstOneWorld(b *testing.B) {
	compare := func(b *testing.B, cost func(dir string) float64) {
		var world, rooms float64
		for b.Loop() {
			world += cost("")
			rooms += cost(b.TempDir())
		}
		b.ReportMetric(world/float64(b.N), "world-µs/tick")
		b.ReportMetric(rooms/float64(b.N), "rooms-µs/tick")
		b.ReportMetric(rooms/world, "ratio")
	}
	// The server is a process of its own with default settings, and with rooms embeds NATS.
	b.Run("QUIC", func(b *testing.B) {
		compare(b, func(dir string) float64 {
			child := exec.Command(os.Args[0], "-hz", strconv.Itoa(*hz))
			child.Env = append(os.Environ(), servesVariable+"=in:"+dir)
			input, _ := child.StdinPipe()
			output, _ := child.StdoutPipe()
			require.NoError(b, child.Start())
			defer func() {
				_ = input.Close()
				_ = child.Wait()
			}()
			var s smallServer
			require.NoError(b, json.NewDecoder(output).Decode(&s))
			clock := ^int32(child.Process.Pid)<<3 | 2 // as clock_getcpuclockid makes it
			return costOfATick(b, s, quic.New(quic.Config{}), time.Second/time.Duration(*hz), func() time.Duration { return cpuTime(clock) })
		})
	})
	// With no sockets and one worker, only the frames are left. The players' thread is not counted.
	b.Run("no sockets", func(b *testing.B) {
		compare(b, func(dir string) float64 {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			network := local.New()
			s, err := serveSmallGame(dir, aether.Config{Transports: []transport.Transport{network}, Workers: 1})
			require.NoError(b, err)
			defer s.stop()
			return costOfATick(b, s, network, time.Second/60, func() time.Duration {
				return cpuTime(unix.CLOCK_PROCESS_CPUTIME_ID) - cpuTime(unix.CLOCK_THREAD_CPUTIME_ID)
			})
		})
	})
}
