//go:build !js

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/flight"
	"github.com/aethernet-go/aether/tests/browsertest"
)

const (
	scene = `(await import("/main.js")).scene`
	mine  = scene + ".Ships.find(s => s.Mine)"
	// coarse draws few pixels, because WebGL is in software here.
	coarse = "/?resolution=0.15"
	// lanName gives loopback a name under which a page is not secure, as on a LAN.
	lanName = "--host-resolver-rules=MAP arena.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
)

// ship is an expression for a ship as a page last drew it.
func ship(name string) string { return fmt.Sprintf(`%s.Ships.find(s => s.Name === %q)`, scene, name) }

func value[T any](page *browsertest.Page, expression string) T {
	return browsertest.Eval[T](page, "(async () => "+expression+")()")
}

func key(page *browsertest.Page, event, code string) {
	page.Run(fmt.Sprintf(`document.body.dispatchEvent(new KeyboardEvent(%q, {code: %q, bubbles: true}))`, event, code))
}

// host runs a server with its page.
func host(t *testing.T, o options) *running {
	s := start(t, o)
	require.NoError(t, s.addPage(t.Context(), builtClient(t), s.session))
	return s
}

func (r *running) join(t *testing.T, browser *browsertest.Browser, name string) *browsertest.Page {
	page := browser.Open(t, r.url+coarse+"&name="+name)
	drawSeldom(page)
	page.Wait(mine + ".Health")
	return page
}

// drawSeldom spares the processor, which draws in software here. The game goes on between frames, as on a slow screen.
func drawSeldom(page *browsertest.Page) {
	page.Run(`{
		const request = requestAnimationFrame;
		window.requestAnimationFrame = (draw) => setTimeout(() => request(draw), 500);
	}`)
}

func (r *running) setScores(score uint16) {
	r.do(func() { r.main.game.Pilots.Each(func(_ ecs.Entity, pilot *game.Pilot) { pilot.Score = score }) })
}

// place puts a pilot's ship at rest, facing as it did.
func (r *running) place(t *testing.T, name string, at components.Vec3) {
	r.do(func() {
		r.main.game.Pilots.Each(func(e ecs.Entity, pilot *game.Pilot) {
			if pilot.Name() == name {
				assert.NoError(t, r.main.game.Ships.Place(e, flight.ShipSync{Position: at, Rotation: r.main.game.Ships.Sync.Get(e).Rotation}, flight.DefaultShip()))
			}
		})
	})
}

// lineUp takes a shooter far from everything, and puts a victim in its sights.
func (r *running) lineUp(t *testing.T, shooter, victim string) {
	r.do(func() {
		g, ships := r.main.game, map[string]ecs.Entity{}
		game.All(g, g.Pilots, func(e ecs.Entity, pilot *game.Pilot) { ships[pilot.Name()] = e })
		from := g.Ships.Sync.Get(ships[shooter])
		from.Position = components.Vec3{Y: 2000}
		inSights := flight.ShipSync{Position: from.Position.Add(game.Nose(from).Scale(80))}
		assert.NoError(t, g.Ships.Place(ships[victim], inSights, flight.DefaultShip()))
	})
}

func centreOf(page *browsertest.Page, selector string) (x, y float64) {
	box := value[struct{ X, Y, Width, Height float64 }](page, fmt.Sprintf("document.querySelector(%q).getBoundingClientRect().toJSON()", selector))
	return box.X + box.Width/2, box.Y + box.Height/2
}

// click uses the mouse, which moves the focus and misses what is covered. It aims at a page that has settled.
func click(page *browsertest.Page, selector string) {
	page.Wait(fmt.Sprintf(`(target => {
		const box = target.getBoundingClientRect();
		return target.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
	})(document.querySelector(%q))`, selector))
	page.Do(chromedp.MouseClickXY(centreOf(page, selector)))
}

// checkLayout fails if a part of the page covers another, leaves the window or has small text.
// It keeps a picture if AETHER_SCREENSHOTS names a directory.
func checkLayout(t *testing.T, page *browsertest.Page, name string) {
	t.Helper()
	page.Run(`new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))`)
	assert.Empty(t, value[[]string](page, `{
		const shown = (selector) => [...document.querySelectorAll(selector)].filter(e => e.checkVisibility());
		const parts = shown(rooms.open ? "#rooms, #rooms :is(h2, p, input, button)" : "details, #feed, #chat, #notice, #banner, #hint, #gauges, #stick, #pad, #timeline, #timeline :is(h2, input, button, select)");
		const faults = shown("#hud *, #rooms *").filter(e => parseFloat(getComputedStyle(e).fontSize) < 12).map(e => e.outerHTML + " is small");
		parts.forEach((part, i) => {
			const a = part.getBoundingClientRect();
			if (a.left < 0 || a.top < 0 || a.right > innerWidth || a.bottom > innerHeight || part.id !== "link" && part.scrollWidth > part.clientWidth + 1) faults.push(part.id + " is cut off");
			for (const other of parts.slice(i + 1).filter(other => !part.contains(other))) {
				const b = other.getBoundingClientRect();
				if (a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom) faults.push(part.id + " meets " + other.id);
			}
		});
		return faults;
	}`), name)
	if directory := os.Getenv("AETHER_SCREENSHOTS"); directory != "" {
		require.NoError(t, os.WriteFile(filepath.Join(directory, "arena-"+name+".png"), page.Screenshot(), 0o644))
	}
}
