//go:build !js

package flight_test

import (
	"bytes"
	"encoding/gob"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/flight/testdata/course"
	"github.com/aethernet-go/aether/tests/browsertest"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
	"github.com/aethernet-go/aether/transport/sim"
)

func TestWasmClientOfANativeServerIsSeldomCorrected(t *testing.T) {
	slow.Test(t)
	if _, err := exec.LookPath("node"); err != nil {
		require.NotEqual(t, "true", os.Getenv("CI"), "running wasm needs node")
		t.Skip("running wasm needs node")
	}
	t.Parallel()
	down, up := startWasm(t, "./testdata/course/pilot")
	require.NoError(t, down.Encode(farAway))

	network, world := local.New(), ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewServer(aether.Config{BindAddr: "match", Transports: []transport.Transport{network}})
	app.AddPlugin(net)
	served := course.Setup(app, net, farAway)
	require.NoError(t, app.Start())
	t.Cleanup(app.Close)
	conn, err := sim.Wrap(network, badLink).Dial(transport.DialConfig{Addr: "match", Client: 1})
	require.NoError(t, err)

	var answer course.Up
	for app.Now() < course.Length {
		require.NoError(t, app.Update(app.Step()))
		frame := course.Down{Elapsed: app.Step(), State: conn.Poll(app.Now()), Info: conn.Info(), MaxDatagram: conn.MaxDatagram()}
		for payload, mode, ok := conn.Receive(); ok; payload, mode, ok = conn.Receive() {
			frame.Packets = append(frame.Packets, course.Packet{Mode: mode, Payload: bytes.Clone(payload)})
		}
		require.NoError(t, down.Encode(frame))
		answer = course.Up{}
		require.NoError(t, up.Decode(&answer))
		for _, packet := range answer.Packets {
			require.NoError(t, conn.Send(packet.Mode, packet.Payload))
		}
		conn.Flush()
	}
	assert.Equal(t, "js", answer.OS)
	assertWellFlown(t, *served, answer.Log)
}

// startWasm runs a main package under Node, and returns its standard input and output.
func startWasm(t *testing.T, pkg string) (*gob.Encoder, *gob.Decoder) {
	runner := filepath.Join(filepath.Dir(browsertest.WasmExec(t)), "wasm_exec_node.js")
	node := exec.CommandContext(t.Context(), "node", runner, browsertest.BuildWasm(t, pkg))
	node.Env, node.Stderr = []string{}, t.Output()
	in, err := node.StdinPipe()
	require.NoError(t, err)
	out, err := node.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, node.Start())
	t.Cleanup(func() { _ = node.Wait() })
	return gob.NewEncoder(in), gob.NewDecoder(out)
}
