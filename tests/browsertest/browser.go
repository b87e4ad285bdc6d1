//go:build !js

package browsertest

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/tests/slow"
)

const pathVariable = "AETHER_CHROMIUM"

// Options adjust a browser. The zero value works.
type Options struct {
	// FakeMicrophone grants getUserMedia a device that beeps.
	FakeMicrophone bool
	// MicrophoneWAV names a file that the fake microphone plays instead. It implies FakeMicrophone.
	MicrophoneWAV string
	// Flags are extra switches, as "--name" or "--name=value". One replaces a default of the same name.
	Flags []string
	// Width and Height size each window, 800 by 600 by default.
	Width, Height int
	// Timeout bounds each step on a page, 60 s by default.
	Timeout time.Duration
}

// Browser is a running Chromium. It stops when its test ends.
type Browser struct {
	ctx     context.Context
	timeout time.Duration
}

// Find returns Chromium's path. Without one it skips the test, or fails it when CI=true.
func Find(t testing.TB) string {
	t.Helper()
	if setting := os.Getenv(pathVariable); setting != "" {
		path, err := exec.LookPath(setting)
		require.NoError(t, err, "%s must name a Chromium executable", pathVariable)
		return path
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	const missing = "this test needs a browser: put chromium on PATH or set " + pathVariable
	if os.Getenv("CI") == "true" {
		t.Fatal(missing)
	}
	t.Skip(missing)
	return ""
}

// Start launches a headless Chromium with an empty profile that resolves no name but localhost.
func Start(t testing.TB, options Options) *Browser {
	t.Helper()
	slow.Test(t)
	if options.Timeout == 0 {
		options.Timeout = time.Minute
	}
	if options.Width == 0 || options.Height == 0 {
		options.Width, options.Height = 800, 600
	}
	// chromedp adds --no-sandbox itself, and only as root.
	settings := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(Find(t)),
		chromedp.WindowSize(options.Width, options.Height),
	})
	for _, flag := range options.flags() {
		if name, value, ok := strings.Cut(strings.TrimPrefix(flag, "--"), "="); ok {
			settings = append(settings, chromedp.Flag(name, value))
		} else {
			settings = append(settings, chromedp.Flag(name, true))
		}
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), settings...)
	t.Cleanup(release)
	ctx, stop := chromedp.NewContext(allocator)
	t.Cleanup(stop)
	require.NoError(t, chromedp.Do(ctx), "start Chromium")
	return &Browser{ctx: ctx, timeout: options.Timeout}
}

func (o Options) flags() []string {
	flags := []string{
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run",
		"--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1, EXCLUDE ::1",
		// Casting and WebRTC's address hiding would both send multicast.
		"--disable-features=Translate,MediaRouter,DialMediaRouteProvider,WebRtcHideLocalIpsWithMdns",
		"--allow-loopback-in-peer-connection",
		"--use-angle=swiftshader", "--enable-unsafe-swiftshader",
		"--autoplay-policy=no-user-gesture-required",
	}
	if o.FakeMicrophone || o.MicrophoneWAV != "" {
		flags = append(flags, "--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream")
	}
	if o.MicrophoneWAV != "" {
		flags = append(flags, "--use-file-for-fake-audio-capture="+o.MicrophoneWAV)
	}
	return append(flags, o.Flags...)
}
