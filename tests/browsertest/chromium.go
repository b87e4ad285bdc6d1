//go:build !js

package browsertest

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// chromium is driven over the DevTools protocol.
type chromium struct{ ctx context.Context }

func startChromium(t testing.TB, options Options) chromium {
	t.Helper()
	// chromedp adds --no-sandbox itself, and only as root.
	settings := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(Find(t)),
		chromedp.WindowSize(options.Width, options.Height),
	})
	for _, flag := range options.chromiumFlags() {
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
	return chromium{ctx}
}

func (o Options) chromiumFlags() []string {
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

func (c chromium) open(log *console) (window, error) {
	ctx, cancel := chromedp.NewContext(c.ctx)
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			failed := message.IsException() || message.Type == chromedp.ConsoleError
			log.add(message.Text, failed && !strings.HasSuffix(message.URL, "/favicon.ico"))
		}
	}()
	_, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	return chromiumWindow{ctx, cancel}, err
}

type chromiumWindow struct {
	ctx    context.Context
	cancel context.CancelFunc
}

func (w chromiumWindow) context() context.Context { return w.ctx }
func (w chromiumWindow) close()                   { w.cancel() }

func (chromiumWindow) navigate(ctx context.Context, url string) error {
	return chromedp.Do(ctx, chromedp.Navigate(url))
}

func (chromiumWindow) run(ctx context.Context, script string) error {
	return chromedp.Do(ctx, chromedp.Evaluate[chromedp.Void](script, chromedp.EvalAwaitPromise))
}

func (chromiumWindow) evaluate(ctx context.Context, expression string) (json.RawMessage, error) {
	return chromedp.Run(ctx, chromedp.Evaluate[json.RawMessage](expression, chromedp.EvalAwaitPromise))
}

func (chromiumWindow) press(ctx context.Context, keys string) error {
	return chromedp.Do(ctx, chromedp.KeyEvent(keys))
}

func (chromiumWindow) resize(ctx context.Context, width, height int) error {
	return chromedp.Do(ctx, chromedp.EmulateViewport(int64(width), int64(height)))
}

func (chromiumWindow) screenshot(ctx context.Context) ([]byte, error) {
	return chromedp.Run(ctx, chromedp.CaptureScreenshot())
}
