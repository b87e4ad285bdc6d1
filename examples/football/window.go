package main

import (
	"errors"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	"github.com/aethernet-go/aether/examples/football/game"
	"github.com/aethernet-go/aether/examples/football/match"
)

// window is the session as an ebiten.Game.
type window struct {
	session *session
	menu    *menu // nil while it is closed
	// match is the one that audio and view are of.
	match *match.Match
	audio audio
	view  *view
	last  time.Time
	// talking says that the talk key is down, and talked that it ever was.
	talking, talked bool
}

// audio is what a desktop's sound and a browser's have in common.
type audio interface {
	OpenMicrophone()
	Err() error
	Close()
}

func play(s *session) error {
	w := &window{session: s}
	w.show(s.match)
	defer func() { w.audio.Close() }()
	ebiten.SetWindowTitle("Football")
	ebiten.SetWindowSize(screenWidth, screenHeight)
	ebiten.SetWindowResizingMode(ebiten.WindowResizingModeEnabled)
	ebiten.SetTPS(ebiten.SyncWithFPS)
	ebiten.SetRunnableOnUnfocused(true)
	return ebiten.RunGame(w)
}

func (w *window) show(m *match.Match) {
	if w.audio != nil {
		w.audio.Close()
	}
	w.match, w.audio, w.view, w.last = m, startAudio(m.Voice), newView(m), time.Now()
}

// Update runs a frame of the real length. The match goes on behind the menu.
func (w *window) Update() error {
	if err := w.updateMenu(); err != nil {
		return err
	}
	var controls game.Controls
	if w.menu == nil {
		controls.Throttle = held(ebiten.KeyW, ebiten.KeyUp) - held(ebiten.KeyS, ebiten.KeyDown)
		controls.Steer = held(ebiten.KeyA, ebiten.KeyLeft) - held(ebiten.KeyD, ebiten.KeyRight)
	}
	w.match.Controls.Set(controls)
	w.talk(w.menu == nil && ebiten.IsKeyPressed(ebiten.KeyV))
	now := time.Now()
	dt := now.Sub(w.last)
	w.last = now
	return w.match.Update(dt)
}

func (w *window) updateMenu() error {
	escape := inpututil.IsKeyJustPressed(ebiten.KeyEscape)
	switch {
	case w.menu == nil && escape:
		w.menu = openMenu(w.session)
	case w.menu != nil && (escape || w.menu.update()):
		w.menu.close()
		w.menu = nil
	}
	if w.session.match == nil {
		return errors.New(w.menu.problem)
	}
	if w.session.match != w.match {
		w.show(w.session.match)
	}
	return nil
}

// talk opens the microphone only for a player who uses it.
func (w *window) talk(pressed bool) {
	if pressed && !w.talking {
		w.audio.OpenMicrophone()
		w.talked = true
	}
	w.talking = pressed
	w.match.Voice.Talk(pressed)
}

func held(key, other ebiten.Key) int8 {
	if ebiten.IsKeyPressed(key) || ebiten.IsKeyPressed(other) {
		return 1
	}
	return 0
}

// Draw implements ebiten.Game.
func (w *window) Draw(screen *ebiten.Image) {
	notice := w.session.notice
	if err := w.audio.Err(); err != nil && w.talked {
		notice = err.Error()
	}
	w.view.draw(screen, notice)
	if w.menu != nil {
		w.menu.draw(screen)
	}
}

// Layout implements ebiten.Game.
func (*window) Layout(int, int) (width, height int) { return screenWidth, screenHeight }
