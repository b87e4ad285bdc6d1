//go:build !js

package quic_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLinksNoOtherTransportsDependencies(t *testing.T) {
	deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	assert.Contains(t, string(deps), "quic-go/quic-go")
	assert.NotRegexp(t, `pion/|coder/websocket|webtransport|http3|testify`, string(deps))
}
