package record

import (
	"fmt"
	"io"

	"github.com/aethernet-go/aether"
)

// MaxSpeed bounds a player's speed.
const MaxSpeed = 1024

// leap is how many seconds of a recording one frame plays through. Past it the player seeks instead.
const leap = 2

// Player plays a recording into a client's world as if it were a server. What
// its methods change shows in the next frame. Use it on the app's goroutine.
type Player struct {
	net      *aether.Plugin
	reader   *Reader
	playback *aether.Playback

	at, speed       float64
	paused, seeking bool
	// pushed is the tick of the newest frame that the playback has.
	pushed aether.Tick
	err    error
}

// Play starts a recording, or shows a saved world, on a client whose app has started and
// that is in no match: see Config.ManualConnect. The file must stay open while it plays.
func Play(net *aether.Plugin, file io.ReadSeeker) (*Player, error) {
	if err := attached(net); err != nil {
		return nil, err
	}
	reader, err := Open(file)
	if err != nil {
		return nil, err
	}
	info := reader.Info()
	if _, err := reader.At(info.First); err != nil {
		return nil, err
	}
	p := &Player{net: net, reader: reader, at: float64(info.First), speed: 1, seeking: true}
	if p.playback, err = net.StartPlayback(p.drive); err != nil {
		return nil, err
	}
	if info.Cut {
		net.Logger().Warn("record: the recording is cut short, and plays to its last whole block", "tick", info.Last)
	}
	return p, nil
}

func (p *Player) drive() {
	if p.err != nil {
		return
	}
	if err := p.advance(); err != nil && p.playback.Active() {
		p.err, p.at = err, min(p.at, float64(p.pushed))
		p.net.Logger().Error("record: the playback has stopped", "error", err)
		_ = p.playback.Show(p.at, 0) // it fails only as advance has
	}
}

func (p *Player) advance() error {
	app, info := p.net.App(), &p.reader.info
	if !p.seeking && !p.paused {
		// The app's step is rounded to nanoseconds, so that whole steps give whole ticks.
		p.at = min(p.at+p.speed*float64(app.Delta())/float64(app.Step()), float64(info.Last))
	}
	if p.seeking || p.at-float64(p.pushed) > float64(leap*info.TickRate) {
		if err := p.jump(); err != nil {
			return err
		}
		p.seeking = false
	}
	for float64(p.pushed) <= p.at && p.pushed < info.Last {
		if err := p.push(p.reader.Next()); err != nil {
			return err
		}
	}
	if p.paused || p.Ended() {
		return p.playback.Show(p.at, 0)
	}
	return p.playback.Show(p.at, p.speed)
}

func (p *Player) jump() error {
	frame, err := p.reader.At(aether.Tick(p.at))
	if err == nil && p.pushed != 0 && frame.Tick > p.pushed {
		// The second push then takes the place of all that waits, whose effects are of the time that is skipped.
		err = p.push(frame, nil)
	}
	return p.push(frame, err)
}

func (p *Player) push(frame *aether.StateFrame, err error) error {
	if err == nil {
		err = p.playback.Push(frame)
	}
	if err == nil {
		p.pushed = frame.Tick
	}
	return err
}

// Info describes the recording.
func (p *Player) Info() Info { return p.reader.Info() }

// Position returns the time that is shown, in ticks.
func (p *Player) Position() float64 { return p.at }

// Ended reports whether the last frame has been reached. It stays in the world.
func (p *Player) Ended() bool { return p.at >= float64(p.reader.info.Last) }

// Paused reports whether SetPaused has stopped time.
func (p *Player) Paused() bool { return p.paused }

// SetPaused stops or restarts time. Seeking works meanwhile.
func (p *Player) SetPaused(paused bool) { p.paused = paused }

// Speed returns how many times faster than life the recording plays.
func (p *Player) Speed() float64 { return p.speed }

// SetSpeed sets how many times faster than life the recording plays: above 0, and up to MaxSpeed.
func (p *Player) SetSpeed(speed float64) error {
	if !(speed > 0 && speed <= MaxSpeed) {
		return fmt.Errorf("record: a speed of %g is out of range; use above 0 and up to %d, or SetPaused", speed, MaxSpeed)
	}
	p.speed = speed
	return nil
}

// SeekTick moves to a tick, or to the nearer end. Entities that exist at both times stay the same entities.
// The effects of the time between are not shown.
func (p *Player) SeekTick(tick aether.Tick) {
	p.at, p.seeking, p.err = float64(min(max(tick, p.reader.info.First), p.reader.info.Last)), true, nil
}

// Err returns why playing stopped before the end, such as a corrupt block. A seek tries again.
func (p *Player) Err() error { return p.err }

// Close ends the playback, as does the client's Connect or Disconnect. The next frame empties the world. The file stays open.
func (p *Player) Close() { p.playback.Close() }
