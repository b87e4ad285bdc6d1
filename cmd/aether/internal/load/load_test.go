//go:build !js

package load

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/tests/slow"
)

func TestBotsJoinLeaveAndAreHeardOf(t *testing.T) {
	slow.Test(t)
	serverIn, requests := io.Pipe()
	replies, serverOut := io.Pipe()
	served := make(chan error)
	go func() { served <- Serve(t.Context(), 1000, serverIn, serverOut) }()
	result, err := Drive(t.Context(), requests, replies, Options{Clients: 4, Duration: 2 * time.Second, Churn: 2, Links: "internet"})
	require.NoError(t, err)
	require.NoError(t, requests.Close())
	require.NoError(t, <-served)

	assert.Greater(t, result.Joins, 4)
	assert.Positive(t, result.Heard)
	assert.Greater(t, result.Checked, 100)
	assert.Positive(t, result.SystemMillis["aether.send"])
	assert.Positive(t, min(result.HeapMB[0], result.HeapMB[1], result.HeapMB[2]))
	assert.ErrorContains(t, Options{Clients: 0}.Check(), "--clients is 0")
}
