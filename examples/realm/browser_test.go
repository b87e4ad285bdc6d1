//go:build !js

package main

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/tests/browsertest"
)

func TestABrowserWalksAcrossABorderAndOutlivesItsZone(t *testing.T) {
	browser := browsertest.Start(t, browsertest.Options{})
	node, err := cluster.Start(cluster.Config{Kinds: (&realm{creatures: 400}).kinds(), Dir: t.TempDir(), NATSAddr: "127.0.0.1:0", BindAddr: "127.0.0.1:0",
		Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	defer func() { assert.NoError(t, node.Close()) }()
	routes, err := site(node)
	require.NoError(t, err)
	page := browser.Open(t, browsertest.Serve(t, routes))
	shows := func(status string) { page.Wait(`document.getElementById("state").textContent === "` + status + `"`) }

	shows("Connected, zone 0")
	page.Run(`onkeydown({code: "KeyD"})`)
	shows("Connected, zone 1")
	page.Run(`onblur(); document.querySelectorAll("button")[1].click()`)
	shows("Reconnecting, zone 1")
	shows("Connected, zone 1")
	page.Run(`onkeydown({code: "KeyS"})`)
	shows("Connected, zone 3")
	assert.Greater(t, browsertest.Eval[int](page, `step(0, 0, 0).dots.byteLength / 12`), 10)
	assert.Empty(t, page.Errors())
}
