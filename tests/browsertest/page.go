//go:build !js

package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// window is what a Page needs of a browser. Each context given to it derives from its own.
type window interface {
	context() context.Context
	navigate(ctx context.Context, url string) error
	run(ctx context.Context, script string) error
	evaluate(ctx context.Context, expression string) (json.RawMessage, error)
	press(ctx context.Context, keys string) error
	resize(ctx context.Context, width, height int) error
	screenshot(ctx context.Context) ([]byte, error)
	close()
}

// Page is one window. Its methods fail the test on an error, so call them on the test's goroutine.
type Page struct {
	t       testing.TB
	window  window
	timeout time.Duration
	console console
}

// Open loads url in a window of its own, whose timers and animation frames run
// as in the foreground. A failed test logs the page's console.
func (b *Browser) Open(t testing.TB, url string) *Page {
	t.Helper()
	p := &Page{t: t, timeout: b.timeout}
	var err error
	p.window, err = b.engine.open(&p.console)
	require.NoError(t, err, "open a window")
	t.Cleanup(func() {
		p.Close()
		if t.Failed() {
			t.Logf("console of %s:\n%s", url, strings.Join(p.Console(), "\n"))
		}
	})
	p.step("load "+url, func(ctx context.Context) error { return p.window.navigate(ctx, url) })
	return p
}

// Console returns every console message so far. A Go program's output is among them.
func (p *Page) Console() []string {
	all, _ := p.console.read()
	return all
}

// Errors returns the console errors and uncaught exceptions so far, and in Chromium the failed loads.
func (p *Page) Errors() []string {
	_, errors := p.console.read()
	return errors
}

// Close closes the window, as a user would.
func (p *Page) Close() { p.window.close() }

// Context returns a context that ends with the page. In Chromium it is the page's chromedp context.
func (p *Page) Context() context.Context { return p.window.context() }

// Do runs chromedp actions, such as clicks. It works in Chromium only.
func (p *Page) Do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	p.step("act on the page", func(ctx context.Context) error { return chromedp.Do(ctx, actions...) })
}

// Press presses and releases a key for each character. "\r" is Enter.
func (p *Page) Press(keys string) {
	p.t.Helper()
	p.step("press keys", func(ctx context.Context) error { return p.window.press(ctx, keys) })
}

// Resize sets the size of the viewport, and waits until the page has been told.
func (p *Page) Resize(width, height int) {
	p.t.Helper()
	p.step("resize", func(ctx context.Context) error { return p.window.resize(ctx, width, height) })
	// Resize and media query events come with the next frame.
	p.Run("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
}

// Run runs a script, and waits for it if it gives a promise.
func (p *Page) Run(script string) {
	p.t.Helper()
	p.step(script, func(ctx context.Context) error { return p.window.run(ctx, script) })
}

// Eval returns an expression's value, decoded from JSON. It waits for a promise.
func Eval[T any](p *Page, expression string) (value T) {
	p.t.Helper()
	p.step(expression, func(ctx context.Context) error {
		text, err := p.window.evaluate(ctx, expression)
		if err != nil {
			return err
		}
		return json.Unmarshal(text, &value)
	})
	return value
}

// Wait returns once the expression is truthy. One that throws is tried again.
func (p *Page) Wait(condition string) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.Context(), p.timeout)
	defer cancel()
	outcome := "it stayed false"
	for {
		met, err := p.window.evaluate(ctx, fmt.Sprintf("(async () => Boolean(await (%s)))()", condition))
		if string(met) == "true" {
			return
		}
		if ctx.Err() != nil {
			p.t.Fatalf("waited %v for %s: %s", p.timeout, condition, outcome)
		}
		if err != nil {
			outcome = err.Error()
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// Screenshot returns the window as a PNG.
func (p *Page) Screenshot() (picture []byte) {
	p.t.Helper()
	p.step("take a screenshot", func(ctx context.Context) (err error) {
		picture, err = p.window.screenshot(ctx)
		return err
	})
	return picture
}

func (p *Page) step(what string, do func(context.Context) error) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.Context(), p.timeout)
	defer cancel()
	require.NoError(p.t, do(ctx), what)
}
