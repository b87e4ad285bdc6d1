package flight

import "math"

// minLandingCos is the steepest slope that a ship leans to, about 35°.
const minLandingCos = 0.82

// smoothAim moves the ship's aim towards the pilot's.
func (s *shipStep) smoothAim() {
	nose := s.sync.Rotation.Rotate(bodyForward())
	if s.input.Aim == (vec3{}) {
		s.sync.Aim = nose
		return
	}
	aim := direction(s.sync.Aim)
	if aim == (vec3{}) {
		aim = nose
	}
	turn := turnBetween(aim, s.input.Aim, Facing(aim, s.sync.Rotation.Rotate(bodyUp())).Rotate(bodyUp()))
	s.sync.Aim = rotationBy(turn.Scale(s.dt / (s.aux.Turn.AimSmoothing + s.dt))).Rotate(aim)
}

// steer spins the ship towards the rates that the pilot and the director want.
func (s *shipStep) steer() {
	turn, in := s.aux.Turn, &s.input
	auto := s.directedSpin()
	wanted := vec(
		takeOver(auto.X, in.Pitch, turn.PitchRate),
		takeOver(auto.Y, -in.Yaw, turn.YawRate),
		takeOver(auto.Z, -in.Roll, turn.RollRate),
	)
	s.spin = s.spin.Add(limitLength(wanted.Sub(s.spin), turn.Acceleration*s.dt))
}

// takeOver hands an axis from the director to the stick as the stick moves.
func takeOver(auto, stick, limit float64) float64 {
	return mul(stick, limit) + mul(1-math.Abs(stick), clamp(auto, -limit, limit))
}

// directedSpin returns the spin that the aim director wants.
func (s *shipStep) directedSpin() vec3 {
	aim := s.toShip(s.sync.Aim)
	up, upright := s.input.Environment.up()
	up, upright = s.toShip(up), upright && !s.input.Decoupled
	aiming := s.input.Aim != (vec3{})

	if upright && s.input.GearDown {
		// To land, the ship lies flat and the aim only picks its heading. An
		// aim straight down says little about that, and counts for as little.
		up = s.leanToGround(up)
		turn := turnBetween(bodyUp(), up, bodyForward())
		if heading := flatten(aim, up); aiming {
			yaw := turnBetween(flatten(bodyForward(), up).Normalize(), heading.Normalize(), up)
			turn = turn.Add(yaw.Scale(heading.Length()))
		}
		return s.spinToClose(turn)
	}

	var spin vec3
	if aiming {
		spin = s.spinToClose(turnBetween(bodyForward(), aim, bodyUp()))
	}
	if upright {
		// Levelling fades as the nose nears the vertical, where roll has no level.
		spin.Z = mul(s.aux.Turn.Levelling*hypot(up.X, up.Y), atan2(-up.X, up.Y)+s.bank())
	}
	return spin
}

// leanToGround tilts up towards a slope as the ship nears it. A ship that came
// down level would touch with one side, and might tip over.
func (s *shipStep) leanToGround(up vec3) vec3 {
	normal := s.groundNormal.Normalize()
	if normal.Dot(up) < minLandingCos {
		return up
	}
	return normal.Lerp(up, s.groundGap/flareHeight).Normalize()
}

// spinToClose returns the fastest spin along turn that can stop at its end.
func (s *shipStep) spinToClose(turn vec3) vec3 {
	limits := s.aux.Turn
	angle, about := turn.Length(), turn.Normalize()
	rate := min(angle/(limits.AimLag+s.dt), math.Sqrt(limits.Acceleration*angle))
	// Slowing all axes alike keeps the nose on the straight way to the aim. An
	// axis that cannot turn at all does not hold the others back.
	shares := [...]float64{math.Abs(about.X), math.Abs(about.Y), math.Abs(about.Z)}
	for i, limit := range [...]float64{limits.PitchRate, limits.YawRate, limits.RollRate} {
		if limit > 0 && rate*shares[i] > limit {
			rate = limit / shares[i]
		}
	}
	return about.Scale(rate)
}

func (s *shipStep) bank() float64 {
	hardest := s.aux.Turn.YawRate * s.aux.Thrust.CruiseSpeed
	if hardest == 0 {
		return 0
	}
	return mul(s.aux.Turn.Bank, clamp(s.spin.Y*max(-s.start.Z, 0)/hardest, -1, 1))
}
