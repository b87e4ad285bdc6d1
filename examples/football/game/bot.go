package game

import "math"

// Bot has the local player drive at the ball, and look again ten times a second. Give each bot another number.
func (g *Game) Bot(number int) {
	var held Controls
	stuck, reverse := 0, 0
	g.Controls.Sample(func(keys *Controls) {
		me, ball := g.Physics.Bodies.Get(g.Me), g.Physics.Bodies.Get(g.Ball)
		if me != nil && ball != nil && (int(g.App.Tick())+number)%6 == 0 {
			bearing := math.Atan2(ball.Position.Y-me.Position.Y, ball.Position.X-me.Position.X)
			held = Controls{Throttle: 1}
			if off := math.Remainder(bearing-me.Angle, 2*math.Pi); math.Abs(off) > 0.3 {
				held.Steer = int8(math.Copysign(1, off))
			}
			stuck++
			if math.Hypot(me.Velocity.X, me.Velocity.Y) > 2 {
				stuck = 0
			} else if stuck > 5 {
				stuck, reverse = 0, 6+2*number
			}
			if reverse > 0 {
				reverse--
				held = Controls{Throttle: -1}
			}
		}
		*keys = held
	})
}
