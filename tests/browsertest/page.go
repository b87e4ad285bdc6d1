//go:build !js

package browsertest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// Page is one window. Its methods fail the test on an error, so call them on the test's goroutine.
type Page struct {
	t       testing.TB
	ctx     context.Context
	close   context.CancelFunc
	timeout time.Duration

	mu      sync.Mutex
	console []string
	errors  []string
}

// Open loads url in a window of its own, whose timers and animation frames run
// as in the foreground. A failed test logs the page's console.
func (b *Browser) Open(t testing.TB, url string) *Page {
	t.Helper()
	ctx, cancel := chromedp.NewContext(b.ctx)
	p := &Page{t: t, ctx: ctx, close: cancel, timeout: b.timeout}
	t.Cleanup(func() {
		p.Close()
		if t.Failed() {
			t.Logf("console of %s:\n%s", url, strings.Join(p.Console(), "\n"))
		}
	})
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			p.record(message)
		}
	}()
	_, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	require.NoError(t, err, "open a window")
	p.Do(chromedp.Navigate(url))
	return p
}

func (p *Page) record(message chromedp.ConsoleMessage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.console = append(p.console, message.Text)
	failed := message.IsException() || message.Type == chromedp.ConsoleError
	if failed && !strings.HasSuffix(message.URL, "/favicon.ico") {
		p.errors = append(p.errors, message.Text)
	}
}

// Console returns every console message so far. A Go program's output is among them.
func (p *Page) Console() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.console)
}

// Errors returns the console errors, failed loads and uncaught exceptions so far.
func (p *Page) Errors() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.errors)
}

// Close closes the window, as a user would.
func (p *Page) Close() { p.close() }

// Context returns the page's chromedp context.
func (p *Page) Context() context.Context { return p.ctx }

// Do runs chromedp actions, such as clicks and key presses.
func (p *Page) Do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	run(p, "act on the page", chromedp.Steps(actions...))
}

// Run runs a script, and waits for it if it gives a promise.
func (p *Page) Run(script string) {
	p.t.Helper()
	Eval[chromedp.Void](p, script)
}

// Eval returns an expression's value, decoded from JSON. It waits for a promise.
func Eval[T any](p *Page, expression string) T {
	p.t.Helper()
	return run(p, expression, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Wait returns once the expression is truthy. One that throws is tried again.
func (p *Page) Wait(condition string) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, p.timeout)
	defer cancel()
	check := chromedp.Evaluate[bool](fmt.Sprintf("(async () => Boolean(await (%s)))()", condition), chromedp.EvalAwaitPromise)
	outcome := "it stayed false"
	for {
		met, err := chromedp.Run(ctx, check)
		if met {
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
func (p *Page) Screenshot() []byte {
	p.t.Helper()
	return run(p, "take a screenshot", chromedp.CaptureScreenshot())
}

func run[T any](p *Page, what string, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, p.timeout)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	require.NoError(p.t, err, what)
	return value
}
