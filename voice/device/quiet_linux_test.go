//go:build cgo

package device

import (
	"os"
	"os/exec"
	"testing"

	"github.com/gen2brain/malgo"
	"github.com/stretchr/testify/require"
)

func TestAMissingDeviceWritesNothingToStderr(t *testing.T) {
	const variable = "AETHER_TEST_NO_DEVICE"
	if os.Getenv(variable) != "" {
		_, err := (&system{found: []malgo.Backend{malgo.BackendAlsa}}).open("", false, func([]float32) {})
		require.Error(t, err)
		return
	}
	again := exec.Command(os.Args[0], "-test.run", t.Name())
	// With no configuration ALSA knows no device.
	again.Env = append(os.Environ(), variable+"=1", "ALSA_CONFIG_PATH="+os.DevNull)
	output, err := again.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.NotContains(t, string(output), "ALSA")
}
