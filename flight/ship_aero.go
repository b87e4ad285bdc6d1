package flight

// minAirspeed is the speed under which a flight path has no direction, in m/s.
const minAirspeed = 0.5

// coast sets the velocity that gravity and air alone would give.
func (s *shipStep) coast() {
	env, aero := s.input.Environment, s.aux.Aero
	s.velocity = s.start.Add(s.toShip(env.Gravity).Scale(s.dt))
	if env.AirDensity == 0 {
		return
	}
	air := env.AirDensity * s.dt / (2 * s.aux.Mass)

	// Lift turns the path towards the nose, never past it, and adds no speed.
	// It follows sin α cos α, so it fades beyond 45°.
	if speed := hypot(s.start.Y, s.start.Z); speed > 0 {
		sinCos := (s.start.Y / speed) * (s.start.Z / speed)
		turn := min(air*aero.LiftArea*speed, 1) * sinCos
		s.velocity = rotationBy(bodyRight().Scale(turn)).Rotate(s.velocity)
	}

	// Dividing cannot reverse the ship at any speed, as subtracting could, and
	// it settles on the exact terminal velocity.
	drag := aero.DragArea.Scale(air * s.start.Length())
	s.velocity = vec(s.velocity.X/(1+drag.X), s.velocity.Y/(1+drag.Y), s.velocity.Z/(1+drag.Z))
}

func angleOfAttack(velocity vec3) float64 {
	if hypot(velocity.Y, velocity.Z) < minAirspeed {
		return 0
	}
	return atan2(-velocity.Y, -velocity.Z)
}
