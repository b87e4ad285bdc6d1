//go:build !js

package main

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// watcher ends the run once the client has shown both entities.
type watcher struct {
	strings.Builder
	done func()
}

func (w *watcher) Write(line []byte) (int, error) {
	n, err := w.Builder.Write(line)
	if strings.Count(w.String(), "my player") > 1 && strings.Contains(w.String(), "a remote entity") {
		w.done()
	}
	return n, err
}

func TestClientFollowsTheServerOverQUIC(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	out := &watcher{done: cancel}
	require.NoError(t, both(ctx, time.Minute, out))
	assert.Regexp(t, `my player is at [1-9]`, out.String())
	assert.Contains(t, out.String(), "Disconnected")
}
