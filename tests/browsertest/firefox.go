//go:build !js

package browsertest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// firefox is driven over WebDriver BiDi.
type firefox struct {
	bidi    *bidi
	options Options

	mu       sync.Mutex
	consoles map[string]*console // by window
}

func startFirefox(t testing.TB, options Options) *firefox {
	t.Helper()
	path, profile := find(t, firefoxVariable, "firefox-esr", "firefox"), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(profile, "user.js"), options.firefoxPrefs(), 0o600))
	// Without a display Firefox has no WebGL. A socket file could replace that of a display outside this network namespace.
	screen := exec.Command(find(t, "AETHER_XVFB", "Xvfb"), "-displayfd", "2", "-nolisten", "tcp", "-nolisten", "unix", "-screen", "0", "1920x1200x24")
	display := launch(t, screen, `^(\d+)$`, options.Timeout)
	command := exec.Command(path, "--no-remote", "--profile", profile, "--remote-debugging-port=0", "about:blank")
	command.Env = append(os.Environ(), "DISPLAY=:"+display, "MOZ_ENABLE_WAYLAND=0", "HOME="+profile, "MOZ_CRASHREPORTER_DISABLE=1")
	url := launch(t, command, `^WebDriver BiDi listening on (\S+)`, options.Timeout)

	ctx, cancel := context.WithTimeout(t.Context(), options.Timeout)
	defer cancel()
	f := &firefox{options: options, consoles: map[string]*console{}}
	var err error
	f.bidi, err = dialBidi(ctx, url+"/session", f.record)
	require.NoError(t, err, "connect to Firefox")
	t.Cleanup(func() {
		// Asked to close, it ends its child processes before the profile is removed.
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		_ = f.bidi.do(ctx, "browser.close", object{})
		select {
		case <-f.bidi.ctx.Done():
		case <-ctx.Done():
		}
	})
	require.NoError(t, f.bidi.do(ctx, "session.new", object{"capabilities": object{}}))
	require.NoError(t, f.bidi.do(ctx, "session.subscribe", object{"events": []string{"log.entryAdded"}}))
	return f
}

func (o Options) firefoxPrefs() (file []byte) {
	prefs := map[string]string{
		"network.dns.disabled": "true", "network.proxy.type": "0", "network.trr.mode": "5",
		"network.captive-portal-service.enabled": "false", "network.connectivity-service.enabled": "false",
		// Hiding addresses would send multicast.
		"media.peerconnection.ice.obfuscate_host_addresses": "false",
		"media.autoplay.default":                            "0",
		"webgl.force-enabled":                               "true",
	}
	if o.FakeMicrophone {
		prefs["media.navigator.streams.fake"], prefs["media.navigator.permission.disabled"] = "true", "true"
	}
	maps.Copy(prefs, o.Prefs)
	for name, value := range prefs {
		file = fmt.Appendf(file, "user_pref(%q, %s);\n", name, value)
	}
	return file
}

func (f *firefox) record(event json.RawMessage) {
	var entry struct {
		Level, Text string
		Source      struct{ Context string }
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if json.Unmarshal(event, &entry) == nil && f.consoles[entry.Source.Context] != nil {
		f.consoles[entry.Source.Context].add(entry.Text, entry.Level == "error")
	}
}

func (f *firefox) open(log *console) (window, error) {
	ctx, cancel := context.WithTimeout(f.bidi.ctx, f.options.Timeout)
	defer cancel()
	created, err := call[struct{ Context string }](ctx, f.bidi, "browsingContext.create", object{"type": "window"})
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	f.consoles[created.Context] = log
	f.mu.Unlock()
	w := &firefoxWindow{bidi: f.bidi, id: created.Context}
	w.ctx, w.cancel = context.WithCancel(f.bidi.ctx)
	return w, w.resize(ctx, f.options.Width, f.options.Height)
}

type firefoxWindow struct {
	bidi   *bidi
	id     string
	ctx    context.Context
	cancel context.CancelFunc
}

func (w *firefoxWindow) context() context.Context { return w.ctx }

func (w *firefoxWindow) close() {
	if w.ctx.Err() == nil {
		ctx, cancel := context.WithTimeout(w.ctx, 10*time.Second)
		defer cancel()
		_ = w.bidi.do(ctx, "browsingContext.close", object{"context": w.id})
		w.cancel()
	}
}

func (w *firefoxWindow) navigate(ctx context.Context, url string) error {
	return w.bidi.do(ctx, "browsingContext.navigate", object{"context": w.id, "url": url, "wait": "complete"})
}

func (w *firefoxWindow) run(ctx context.Context, script string) error {
	_, err := w.script(ctx, script)
	return err
}

// evaluate has the page make the JSON, since BiDi has a form of its own for values.
func (w *firefoxWindow) evaluate(ctx context.Context, expression string) (json.RawMessage, error) {
	quoted, _ := json.Marshal(expression) // A string always encodes.
	value, err := w.script(ctx, fmt.Sprintf("Promise.resolve((0, eval)(%s)).then(JSON.stringify)", quoted))
	var text string
	if err == nil && json.Unmarshal(value, &text) != nil {
		err = errors.New("the value is undefined")
	}
	return json.RawMessage(text), err
}

func (w *firefoxWindow) script(ctx context.Context, script string) (json.RawMessage, error) {
	outcome, err := call[struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails *struct{ Text string }
	}](ctx, w.bidi, "script.evaluate", object{"expression": script, "target": object{"context": w.id}, "awaitPromise": true})
	if outcome.ExceptionDetails != nil {
		err = errors.New(outcome.ExceptionDetails.Text)
	}
	return outcome.Result.Value, err
}

func (w *firefoxWindow) press(ctx context.Context, keys string) error {
	const enter = "\uE006"
	var actions []object
	for _, key := range strings.ReplaceAll(keys, "\r", enter) {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	return w.bidi.do(ctx, "input.performActions",
		object{"context": w.id, "actions": []object{{"type": "key", "id": "keyboard", "actions": actions}}})
}

func (w *firefoxWindow) resize(ctx context.Context, width, height int) error {
	return w.bidi.do(ctx, "browsingContext.setViewport", object{"context": w.id, "viewport": object{"width": width, "height": height}})
}

func (w *firefoxWindow) screenshot(ctx context.Context) ([]byte, error) {
	picture, err := call[struct{ Data []byte }](ctx, w.bidi, "browsingContext.captureScreenshot", object{"context": w.id})
	return picture.Data, err
}
