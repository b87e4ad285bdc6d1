//go:build !js

package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/invite"
)

func TestHubServesInviteCodesWithOrWithoutRooms(t *testing.T) {
	for _, rooms := range []string{"--rooms=false", "--rooms=true"} {
		const anyPort = "127.0.0.1:0"
		dir, command, ended := t.TempDir(), rootCommand(), make(chan error, 1)
		ctx, stop := context.WithCancel(t.Context())
		printed, out := io.Pipe()
		command.SetOut(out)
		command.SetErr(io.Discard)
		command.SetArgs([]string{"hub", rooms, "--dir", dir, "--addr", anyPort, "--admin", anyPort, "--nats-addr", anyPort})
		go func() {
			err := command.ExecuteContext(ctx)
			_ = out.CloseWithError(err)
			ended <- err
		}()
		line, err := bufio.NewReader(printed).ReadString('\n')
		require.NoError(t, err)
		go func() { _, _ = io.Copy(io.Discard, printed) }()

		codes := invite.New(invite.Config{Hub: strings.TrimSpace(line[strings.Index(line, "http"):])})
		listener, err := codes.Listen(transport.ListenConfig{Addr: anyPort})
		require.NoError(t, err)
		require.Eventually(t, func() bool { return codes.Status().Code != "" }, time.Minute, time.Millisecond)
		conn, err := codes.Dial(transport.DialConfig{Addr: codes.Status().Code})
		require.NoError(t, err)
		require.Eventually(t, func() bool { return conn.Poll(0) == transport.Connected }, time.Minute, time.Millisecond)
		require.NoError(t, listener.Close())
		stop()
		require.NoError(t, <-ended)
		stored, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Equal(t, rooms == "--rooms=true", len(stored) > 0, "only rooms need NATS")
	}
}
