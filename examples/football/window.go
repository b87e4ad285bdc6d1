package main

import (
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/aethernet-go/aether/examples/football/game"
	"github.com/aethernet-go/aether/examples/football/match"
)

// window is the match as an ebiten.Game.
type window struct {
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

func play(m *match.Match) error {
	w := &window{match: m, audio: startAudio(m.Voice), view: newView(m), last: time.Now()}
	defer w.audio.Close()
	ebiten.SetWindowTitle("Football")
	ebiten.SetWindowSize(screenWidth, screenHeight)
	ebiten.SetWindowResizingMode(ebiten.WindowResizingModeEnabled)
	ebiten.SetTPS(ebiten.SyncWithFPS)
	ebiten.SetRunnableOnUnfocused(true)
	return ebiten.RunGame(w)
}

// Update runs a frame of the real length.
func (w *window) Update() error {
	w.match.Controls.Set(game.Controls{
		Throttle: held(ebiten.KeyW, ebiten.KeyUp) - held(ebiten.KeyS, ebiten.KeyDown),
		Steer:    held(ebiten.KeyA, ebiten.KeyLeft) - held(ebiten.KeyD, ebiten.KeyRight),
	})
	w.talk(ebiten.IsKeyPressed(ebiten.KeyV))
	now := time.Now()
	dt := now.Sub(w.last)
	w.last = now
	return w.match.Update(dt)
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
	notice := ""
	if err := w.audio.Err(); err != nil && w.talked {
		notice = err.Error()
	}
	w.view.draw(screen, notice)
}

// Layout implements ebiten.Game.
func (*window) Layout(int, int) (width, height int) { return screenWidth, screenHeight }
