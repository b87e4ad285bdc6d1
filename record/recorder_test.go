package record_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/record"
)

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

// failing plays a match until its recording fails, and checks that the match goes on.
func failing(t *testing.T, to io.Writer, options record.Config) (recorder *record.Recorder, failure error) {
	m, random := aethertest.New(t, aethertest.Options{Clients: 1, Config: aether.Config{Logger: quiet}}, setup), rand.New(rand.NewPCG(1, 1))
	options.OnError = func(err error) {
		assert.NoError(t, failure, "OnError is called once")
		failure = err
	}
	recorder, err := record.Start(m.Server.Net, to, options)
	require.NoError(t, err)
	for failure == nil {
		m.Server.Game.stir(random)
		m.Step(1)
		runtime.Gosched()
	}
	m.Server.Game.stir(random)
	m.Converge()
	return recorder, failure
}

func TestAFullDiskStopsTheRecordingAndTheMatchGoesOn(t *testing.T) {
	var disk bytes.Buffer
	recorder, failure := failing(t, writerFunc(func(data []byte) (int, error) {
		n, _ := disk.Write(data[:min(len(data), 4000-disk.Len())])
		if n < len(data) {
			return n, syscall.ENOSPC
		}
		return n, nil
	}), record.Config{})
	assert.ErrorIs(t, failure, syscall.ENOSPC)
	assert.Equal(t, failure, recorder.Close())
	info, last, err := readAll(disk.Bytes())
	require.NoError(t, err)
	assert.True(t, info.Cut)
	assert.Greater(t, last, info.First)
}

func TestAWriterThatHangsNeverStallsTheTick(t *testing.T) {
	var disk bytes.Buffer
	release := make(chan struct{})
	recorder, failure := failing(t, writerFunc(func(data []byte) (int, error) {
		<-release
		return disk.Write(data)
	}), record.Config{Backlog: 20_000})
	assert.ErrorIs(t, failure, record.ErrTooSlow)
	close(release)
	assert.Equal(t, failure, recorder.Close())
	info, _, err := readAll(disk.Bytes())
	require.NoError(t, err)
	assert.True(t, info.Cut)
}

func TestARecordingFromAKilledProcessPlays(t *testing.T) {
	const variable = "RECORD_TEST_VICTIM"
	play := func(g *game, random *rand.Rand) {
		g.stir(random)
		g.step(t)
	}
	server, random := side(t, aether.RoleServer, setup), rand.New(rand.NewPCG(6, 6))
	if path := os.Getenv(variable); path != "" {
		_, err := record.Create(server.net, path, record.Config{})
		require.NoError(t, err)
		for range 1 << 20 {
			play(server, random)
			if stat, err := os.Stat(path); err == nil && stat.Size() > 5000 {
				fmt.Println("recording")
			}
		}
		return
	}
	if runtime.GOOS == "js" {
		t.Skip("there are no processes here")
	}
	path := filepath.Join(t.TempDir(), "match.aerec")
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), variable+"="+path)
	output, err := victim.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, victim.Start())
	line, _ := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, victim.Process.Kill())
	require.Error(t, victim.Wait())
	require.Equal(t, "recording\n", line)

	file, err := os.ReadFile(path)
	require.NoError(t, err)
	g, player := watch(t, file)
	assert.True(t, player.Info().Cut)
	for !player.Ended() {
		play(server, random)
		g.step(t)
		require.Equal(t, server.picture(), g.picture())
	}
}

func TestClosingTheAppFinishesTheFileAndNoFileIsOverwritten(t *testing.T) {
	g, path := side(t, aether.RoleServer, setup), filepath.Join(t.TempDir(), "match.aerec")
	_, err := record.Create(g.net, path, record.Config{})
	require.NoError(t, err)
	g.step(t)
	_, err = record.Create(g.net, path, record.Config{})
	assert.ErrorIs(t, err, os.ErrExist)
	g.app.Close()
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	info, _, err := readAll(file)
	require.NoError(t, err)
	assert.False(t, info.Cut)
}

func TestAClientsRecordingEndsWholeWhenItsTicksStartAgain(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Clients: 1, Config: aether.Config{Logger: quiet}}, setup)
	m.Step(200)
	var file bytes.Buffer
	recorder, err := record.Start(m.Clients[0].Net, &file, record.Config{})
	require.NoError(t, err)
	m.Step(5)
	require.NoError(t, m.Clients[0].Net.Disconnect())
	m.Until(func() bool { return m.Clients[0].Net.State() == aether.Disconnected })
	_, err = record.Play(m.Clients[0].Net, bytes.NewReader(film(t, 1, 5, often).file))
	require.NoError(t, err)
	m.Step(2)
	assert.ErrorContains(t, recorder.Close(), "start a new recording for each match")
	info, _, err := readAll(file.Bytes())
	require.NoError(t, err)
	assert.False(t, info.Cut)
}

func TestMisuseOfARecorderIsRefused(t *testing.T) {
	g := side(t, aether.RoleServer, setup)
	_, err := record.Start(aether.NewServer(aether.Config{}), io.Discard, record.Config{})
	assert.ErrorContains(t, err, "AddPlugin")
	_, err = record.Start(g.net, nil, record.Config{})
	assert.ErrorContains(t, err, "nil")
	_, err = record.Start(g.net, io.Discard, record.Config{Backlog: -1})
	assert.ErrorContains(t, err, "negative")
	recorder, err := record.Start(g.net, io.Discard, record.Config{})
	require.NoError(t, err)
	assert.ErrorContains(t, recorder.Close(), "nothing was recorded")
}
