package flight

const (
	// Near the ground, a coupled ship with its gear down sinks no faster than
	// touchdownSpeed plus flareRate times the gap.
	touchdownSpeed = 1.5
	flareRate      = 1.0
	flareHeight    = 12.0

	// settledSpeed is where a coupled ship stops easing towards a speed and
	// takes it. Rounding would stall the easing, and leave the ship creeping.
	settledSpeed = 0.005
)

func (s *shipStep) fireThrusters() {
	limits := s.aux.Thrust
	perNewton := s.dt / s.aux.Mass
	low := vec(limits.Side, limits.Vertical, limits.Main).Scale(-perNewton)
	high := vec(limits.Side, limits.Vertical, limits.Reverse).Scale(perNewton)
	stick := vec(s.input.Right, s.input.Up, -s.input.Forward)

	if s.input.Decoupled {
		s.velocity = s.velocity.Add(throttle(stick, low, high))
		return
	}
	goal := s.wantedVelocity(stick)
	if goal.Sub(s.start).Length() > settledSpeed {
		goal = s.start.Lerp(goal, s.dt/(limits.Lag+s.dt))
	}
	// The goal is measured from the coasting velocity, so the thrusters also
	// make up for gravity and air.
	s.velocity = s.velocity.Add(minVec(maxVec(goal.Sub(s.velocity), low), high))
}

func (s *shipStep) wantedVelocity(stick vec3) vec3 {
	limits := s.aux.Thrust
	stick = limitLength(stick, 1)
	if s.input.GearDown {
		wanted := stick.Scale(limits.LandingSpeed)
		if s.groundGap < flareHeight {
			wanted.Y = max(wanted.Y, -touchdownSpeed-mul(flareRate, s.groundGap))
		}
		if up, known := s.input.Environment.up(); known {
			// Down is towards the ground even while the ship is still levelling.
			wanted = rotationBy(turnBetween(bodyUp(), s.toShip(up), bodyForward())).Rotate(wanted)
		}
		return wanted
	}
	strafe := limits.StrafeSpeed
	return throttle(stick, vec(-strafe, -strafe, -limits.CruiseSpeed), vec(strafe, strafe, strafe))
}

// throttle maps each axis of the stick from -1, 0 and 1 to low, 0 and high.
func throttle(stick, low, high vec3) vec3 {
	share := func(stick, low, high float64) float64 {
		if stick < 0 {
			return mul(-stick, low)
		}
		return mul(stick, high)
	}
	return vec(share(stick.X, low.X, high.X), share(stick.Y, low.Y, high.Y), share(stick.Z, low.Z, high.Z))
}
