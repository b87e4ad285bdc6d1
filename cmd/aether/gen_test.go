//go:build !js

package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestGenCheckPassesOnFreshCodeAndFailsOnOther(t *testing.T) {
	check := func(args ...string) error {
		command := rootCommand()
		command.SetArgs(append([]string{"gen", "--check", "../../components"}, args...))
		return command.ExecuteContext(t.Context())
	}
	assert.NoError(t, check("--type", "Transform"))
	assert.ErrorContains(t, check("--type", "Transform,Vec3"), "aether_gen.go is stale")
	assert.ErrorContains(t, check("--type", "Transform", "--output", "other.go"), "other.go is stale or missing")
}
