package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/cmd/aether/internal/bench"
)

func runBench(t *testing.T, csv string, args ...string) (result bench.Result, err error) {
	if csv != "" {
		path := filepath.Join(t.TempDir(), "track.csv")
		require.NoError(t, os.WriteFile(path, []byte(csv), 0o600))
		args = append(args, "--track", path)
	}
	var out bytes.Buffer
	command := rootCommand()
	command.SetOut(&out)
	command.SetArgs(append([]string{"bench", "--json"}, args...))
	if err = command.Execute(); err == nil {
		require.NoError(t, json.Unmarshal(out.Bytes(), &result))
	}
	return result, err
}

func circles(header, row string) string {
	text := header
	for step := range 40 {
		for entity := range 3 {
			angle := float64(step+entity) / 7
			text += fmt.Sprintf(row, float64(step)/100, entity, math.Cos(angle), math.Sin(angle))
		}
	}
	return text
}

func TestTrackGivesTheSameResultAsASpreadsheetSavesIt(t *testing.T) {
	plain, err := runBench(t, circles("time,entity,x,y,z\n", "%g,%d,%g,0,%g\n"))
	require.NoError(t, err)
	saved, err := runBench(t, circles("\ufeffY;Time;ENTITY;X;Z\r\n", "0;%g;%d;%g;%g\r\n\r\n"))
	require.NoError(t, err)
	assert.Equal(t, 3, plain.Entities)
	assert.Equal(t, []float64{plain.BytesPerClientStep, plain.MaxError}, []float64{saved.BytesPerClientStep, saved.MaxError})
}

func TestTrackPlaysOverRealQUICThroughABadLink(t *testing.T) {
	result, err := runBench(t, circles("time,entity,x,y,z\n", "%g,%d,%g,0,%g\n"), "--net", "quic", "--rtt", "40ms", "--loss", "0.05")
	require.NoError(t, err)
	assert.InDelta(t, 0.0004, result.MaxError, 0.0001)
	assert.Greater(t, result.WireKBPerSecond, result.BytesPerClientStep*100/1000, "headers are counted")
}

func TestBadBenchArgumentsSayWhatToDo(t *testing.T) {
	for want, args := range map[string]string{"use sim or quic": "room --net tcp", "from 0 to 0.5": "room --loss 5", "give one workload": "", "siege": "sieg"} {
		_, err := runBench(t, "", strings.Fields(args)...)
		assert.ErrorContains(t, err, want)
	}
	_, err := runBench(t, "time,entity,x,y,z\n0,1,0,0,0\n0.1,1,zero,0,0\n")
	assert.ErrorContains(t, err, "line 3")
}
