//go:build !js

package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/tests/browsertest"
	"github.com/aethernet-go/aether/tests/slow"
)

func TestPageJoinsAndIsTransferred(t *testing.T) {
	slow.Test(t)
	r := newRig(t, cluster.Config{Kinds: kinds()})
	site := browsertest.ServeWasm(t, "./testdata/page")
	page := browsertest.Start(t, browsertest.Options{}).Open(t, site+"#"+r.hub.Status().HubURL)
	page.Wait("globalThis.report")
	assert.Equal(t, "20 gold in a dungeon over webtransport", browsertest.Eval[string](page, "report"))
	assert.Empty(t, page.Errors())
}
