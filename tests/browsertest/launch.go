//go:build !js

package browsertest

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// launch runs a program until the test ends. It waits for a line of the
// program's error output to match ready, and returns the pattern's group.
func launch(t testing.TB, command *exec.Cmd, ready string, timeout time.Duration) string {
	t.Helper()
	output, err := command.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Signal(os.Interrupt)
		defer time.AfterFunc(10*time.Second, func() { _ = command.Process.Kill() }).Stop()
		_ = command.Wait()
	})
	defer time.AfterFunc(timeout, func() { _ = output.Close() }).Stop()
	pattern := regexp.MustCompile(ready)
	var said []string
	for lines := bufio.NewScanner(output); lines.Scan(); said = append(said, lines.Text()) {
		if match := pattern.FindStringSubmatch(lines.Text()); match != nil {
			go func() { _, _ = io.Copy(io.Discard, output) }() // A full pipe would stop the program.
			return match[1]
		}
	}
	t.Fatalf("%s did not start:\n%s", command.Path, strings.Join(said, "\n"))
	return ""
}
