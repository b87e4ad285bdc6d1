// Package slow keeps "go test ./..." quick. The variable CI switches on the long tests and the full numbers of seeds.
package slow

import (
	"flag"
	"os"
	"testing"
)

func inCI() bool { return os.Getenv("CI") == "true" }

// Test skips a test, unless CI=true or -run selects it.
func Test(t testing.TB) {
	t.Helper()
	if !inCI() && flag.Lookup("test.run").Value.String() == "" {
		t.Skip("this test is slow: name it with -run, or set CI=true")
	}
}

// Pick returns full when CI=true, and otherwise quick: a number of seeds, say.
func Pick[T any](quick, full T) T {
	if inCI() {
		return full
	}
	return quick
}
