package main

import (
	"fmt"
	"image/color"
	"math"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/ebitenutil"
	"github.com/hajimehoshi/ebiten/v2/vector"
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/examples/football/game"
	"github.com/aethernet-go/aether/examples/football/match"
	"github.com/aethernet-go/aether/physics/box2d"
)

const (
	screenWidth, screenHeight = 960, 620
	// scale is in pixels a metre.
	scale = 22
	flash = 250 * time.Millisecond
)

var (
	night, grass, chalk = color.RGBA{18, 24, 30, 255}, color.RGBA{38, 104, 62, 255}, color.RGBA{190, 220, 198, 255}
	white, glass        = color.RGBA{250, 250, 245, 255}, color.RGBA{24, 32, 44, 255}
	wood, litWood       = color.RGBA{140, 104, 62, 255}, color.RGBA{222, 178, 104, 255}
	teams               = [2]color.RGBA{{70, 150, 255, 255}, {255, 96, 72, 255}}
)

// view draws a match.
type view struct {
	match *match.Match
	// The pictures are made in the first frame. dot is stretched into every rectangle.
	pitch, dot, disc *ebiten.Image
	predicted        ecs.ID
	flashUntil       time.Duration
}

func newView(m *match.Match) *view {
	v := &view{match: m, predicted: ecs.ComponentID[components.Predicted](m.App.World())}
	m.Thumps.OnPlay(func(game.Thump) { v.flashUntil = m.App.Now() + flash })
	return v
}

func pixel(at box2d.Vec) (x, y float32) {
	return float32(screenWidth/2 + at.X*scale), float32(screenHeight/2 - at.Y*scale)
}

func (v *view) prepare() {
	v.pitch, v.dot, v.disc = ebiten.NewImage(screenWidth, screenHeight), ebiten.NewImage(1, 1), ebiten.NewImage(64, 64)
	v.dot.Fill(color.White)
	vector.FillCircle(v.disc, 32, 32, 31, color.White, true)
	v.pitch.Fill(night)
	var outline vector.Path
	for _, corner := range game.Corners() {
		outline.LineTo(pixel(corner))
	}
	outline.Close()
	ink := func(c color.Color) *vector.DrawPathOptions {
		options := &vector.DrawPathOptions{AntiAlias: true}
		options.ColorScale.ScaleWithColor(c)
		return options
	}
	vector.FillPath(v.pitch, &outline, nil, ink(grass))
	vector.StrokePath(v.pitch, &outline, &vector.StrokeOptions{Width: 3}, ink(chalk))
	vector.StrokeCircle(v.pitch, screenWidth/2, screenHeight/2, 4*scale, 2, chalk, true)
	stamp(v.pitch, v.dot, box2d.Body{}, 0, 0.05, game.HalfHeight, chalk)
	for team, side := range []float64{-1, 1} {
		stamp(v.pitch, v.dot, box2d.Body{}, side*(game.HalfWidth+0.4), 0.4, game.HalfGoal, teams[team])
	}
}

// stamp draws a picture with half sizes in metres, some way ahead of a body's centre.
func stamp(on, picture *ebiten.Image, body box2d.Body, ahead, halfLength, halfWidth float64, tint color.Color) {
	options, size := ebiten.DrawImageOptions{}, float64(picture.Bounds().Dx())
	if size > 1 {
		options.Filter = ebiten.FilterLinear
	}
	x, y := pixel(body.Position)
	options.GeoM.Translate(-size/2, -size/2)
	options.GeoM.Scale(2*halfLength*scale/size, 2*halfWidth*scale/size)
	options.GeoM.Translate(ahead*scale, 0)
	options.GeoM.Rotate(-body.Angle)
	options.GeoM.Translate(float64(x), float64(y))
	options.ColorScale.ScaleWithColor(tint)
	on.DrawImage(picture, &options)
}

func (v *view) draw(screen *ebiten.Image, notice string) {
	if v.pitch == nil {
		v.prepare()
	}
	screen.DrawImage(v.pitch, nil)
	world, physics := v.match.App.World(), v.match.Physics
	for query := world.Query(ecs.All(physics.Bodies.ID(), physics.Shapes.ID())); query.Next(); {
		e := query.Entity()
		body, _ := physics.Bodies.Visual(e)
		v.drawBody(screen, e, *physics.Shapes.Get(e), body)
	}
	v.drawText(screen, notice)
}

func (v *view) drawBody(screen *ebiten.Image, e ecs.Entity, shape game.Shape, body box2d.Body) {
	m := v.match
	switch shape.Kind {
	case game.Car:
		if owner := ecs.ComponentID[components.NetworkOwner](m.App.World()); m.App.World().Has(e, owner) &&
			m.Voice.Speaking((*components.NetworkOwner)(m.App.World().Get(e, owner)).Client) {
			stamp(screen, v.disc, body, 0, 1.7, 1.7, color.NRGBA{255, 255, 255, 70})
		}
		if e == m.Me {
			stamp(screen, v.dot, body, 0, game.HalfCarLength+0.1, game.HalfCarWidth+0.1, white)
		}
		stamp(screen, v.dot, body, 0, game.HalfCarLength, game.HalfCarWidth, teams[shape.Team])
		stamp(screen, v.dot, body, 0.35, 0.2, 0.45, glass)
	case game.Ball:
		if left := float64(v.flashUntil-m.App.Now()) / float64(flash); left > 0 {
			stamp(screen, v.disc, body, 0, 2.2-left, 2.2-left, color.NRGBA{255, 240, 160, uint8(160 * left)})
		}
		stamp(screen, v.disc, body, 0, game.BallRadius, game.BallRadius, white)
		for range 3 {
			stamp(screen, v.disc, body, 0.55, 0.24, 0.24, glass)
			body.Angle += 2 * math.Pi / 3
		}
	case game.Crate:
		tint := wood
		if m.App.World().Has(e, v.predicted) {
			tint = litWood
		}
		stamp(screen, v.dot, body, 0, game.HalfCrate, game.HalfCrate, glass)
		stamp(screen, v.dot, body, 0, game.HalfCrate-0.05, game.HalfCrate-0.05, tint)
	}
}

func (v *view) drawText(screen *ebiten.Image, notice string) {
	net := v.match.Net
	if score := v.match.Score.Get(); score != nil {
		ebitenutil.DebugPrintAt(screen, fmt.Sprintf("Blue %2d : %-2d Red", score.Goals[0], score.Goals[1]), screenWidth/2-50, 14)
	}
	if code, err := v.match.Code(); err != nil {
		ebitenutil.DebugPrintAt(screen, wrap(err.Error(), screenWidth/2-80), 12, 2)
	} else if code != "" {
		ebitenutil.DebugPrintAt(screen, "Friends join with the code "+code, 12, 14)
	}
	status := "Hosting"
	if stats := net.Stats(); net.State() == aether.Disconnected {
		status = "Disconnected: " + net.Reason().Error()
	} else if net.State() != aether.Connected {
		status = net.State().String()
	} else if !net.IsServer() {
		path := map[bool]string{false: "direct", true: "relayed"}[stats.Relayed]
		status = fmt.Sprintf("%s, %s, %d ms, %d corrections. The light crates are predicted.", stats.Transport, path, stats.RTT.Milliseconds(), stats.Corrected)
	}
	ebitenutil.DebugPrintAt(screen, "Arrows or WASD drive. Hold V to talk. Esc for friends.   "+status+"\n"+notice, 12, screenHeight-38)
}
