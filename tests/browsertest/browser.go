//go:build !js

package browsertest

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/tests/slow"
)

const (
	chromiumVariable = "AETHER_CHROMIUM"
	firefoxVariable  = "AETHER_FIREFOX"
)

// Options adjust a browser. The zero value works.
type Options struct {
	// Firefox starts Firefox in place of Chromium, on a display of its own from Xvfb.
	Firefox bool
	// FakeMicrophone grants getUserMedia a device that beeps.
	FakeMicrophone bool
	// MicrophoneWAV names a file that Chromium's fake microphone plays instead. It implies FakeMicrophone.
	MicrophoneWAV string
	// Flags are extra switches for Chromium, as "--name" or "--name=value". One replaces a default of the same name.
	Flags []string
	// Prefs are extra preferences for Firefox, each value a JavaScript literal. One replaces a default of the same name.
	Prefs map[string]string
	// Width and Height size each window, 800 by 600 by default.
	Width, Height int
	// Timeout bounds each step on a page, 60 s by default.
	Timeout time.Duration
}

// Browser is a running Chromium or Firefox. It stops when its test ends.
type Browser struct {
	engine  engine
	timeout time.Duration
}

type engine interface {
	// open makes an empty window, whose messages go to log.
	open(log *console) (window, error)
}

// Start launches a browser that shows nothing, has an empty profile, and resolves no name but localhost.
func Start(t testing.TB, options Options) *Browser {
	t.Helper()
	slow.Test(t)
	if options.Timeout == 0 {
		options.Timeout = time.Minute
	}
	if options.Width == 0 || options.Height == 0 {
		options.Width, options.Height = 800, 600
	}
	if options.Firefox {
		return &Browser{startFirefox(t, options), options.Timeout}
	}
	return &Browser{startChromium(t, options), options.Timeout}
}

// Each runs test as the subtest "chromium". When CI=true or AETHER_FIREFOX is set, it also runs it as "firefox".
func Each(t *testing.T, options Options, test func(*testing.T, *Browser)) {
	t.Helper()
	options.Firefox = false
	t.Run("chromium", func(t *testing.T) { test(t, Start(t, options)) })
	if os.Getenv("CI") == "true" || os.Getenv(firefoxVariable) != "" {
		options.Firefox = true
		t.Run("firefox", func(t *testing.T) { test(t, Start(t, options)) })
	}
}

// Firefox reports whether the browser is Firefox.
func (b *Browser) Firefox() bool {
	_, is := b.engine.(*firefox)
	return is
}

// Find returns Chromium's path. Without one it skips the test, or fails it when CI=true.
func Find(t testing.TB) string {
	t.Helper()
	return find(t, chromiumVariable, "chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
}

func find(t testing.TB, variable string, names ...string) string {
	t.Helper()
	if setting := os.Getenv(variable); setting != "" {
		path, err := exec.LookPath(setting)
		require.NoError(t, err, "%s must name the executable of %s", variable, names[0])
		return path
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	missing := "this test needs a browser: put " + names[0] + " on PATH or set " + variable
	if os.Getenv("CI") == "true" {
		t.Fatal(missing)
	}
	t.Skip(missing)
	return ""
}
