package flight

const (
	// minFootingCos keeps a leg from standing on a wall.
	minFootingCos = 0.3
	gearPasses    = 16
	// restingAcceleration is what may be left unsolved in a parked ship that
	// counts as still, in m/s² and rad/s².
	restingAcceleration = 0.02
)

// foot is a leg on the ground, in the ship's frame.
type foot struct {
	lever, normal vec3
	compression   float64
	// push and grip are the impulses so far in this step, per kilogram.
	push float64
	grip vec3
}

// moveGear extends or stows the legs, and casts a ray down each.
func (s *shipStep) moveGear(world Collider) {
	gear, state := &s.aux.Gear, &s.sync.Gear
	travel := s.dt / max(gear.DeployTime, s.dt)
	if !s.input.GearDown {
		travel = -travel
	}
	*state = GearSync{Down: s.input.GearDown, Extension: clamp(state.Extension+travel, 0, 1)}
	s.groundGap = flareHeight
	if state.Extension == 0 {
		return
	}

	length, reach := mul(gear.Length, state.Extension), gear.Length+flareHeight
	down := s.sync.Rotation.Rotate(vec3{Y: -reach})
	for _, mount := range gear.Mounts {
		hit, ok := trace(world, Sweep{From: s.sync.Position.Add(s.sync.Rotation.Rotate(mount)), Move: down})
		normal, distance := s.toShip(hit.Normal), mul(hit.Fraction, reach)
		if !ok || hit.Fraction == 0 || normal.Y < minFootingCos {
			continue
		}
		s.groundGap = min(s.groundGap, max(distance-gear.Length, 0))
		s.groundNormal = s.groundNormal.Add(normal)
		if distance < length {
			s.feet[state.Feet] = foot{lever: mount.Sub(vec3{Y: distance}), normal: normal, compression: length - distance}
			state.Feet++
		}
	}
}

// standOnGear applies the springs, dampers and friction. It solves for their
// forces at the end of the step, foot by foot, which is stable at any mass and
// tick rate and lets friction hold a ship still on a slope.
func (s *shipStep) standOnGear() {
	gear := &s.aux.Gear
	perNewton := s.dt / s.aux.Mass
	spring := mul(gear.Stiffness, perNewton)
	damper := mul(gear.Damping, perNewton) + mul(spring, s.dt)
	for range gearPasses {
		for i := range s.sync.Gear.Feet {
			f := &s.feet[i]

			wanted := mul(spring, f.compression) - mul(damper, s.velocityAt(f.lever).Dot(f.normal))
			push := max(f.push+(wanted-f.push)/(1+mul(damper, s.give(f.lever, f.normal))), 0)
			s.applyImpulse(f.lever, f.normal.Scale(push-f.push))
			f.push = push

			slip := flatten(s.velocityAt(f.lever), f.normal)
			grip := limitLength(f.grip.Sub(slip.Scale(1/s.give(f.lever, slip.Normalize()))), gear.Friction*push)
			s.applyImpulse(f.lever, grip.Sub(f.grip))
			f.grip = grip
		}
	}
	if s.parked() && max(s.velocity.Length(), s.spin.Length()) < restingAcceleration*s.dt {
		s.velocity, s.spin = vec3{}, vec3{}
	}
}

func (s *shipStep) velocityAt(lever vec3) vec3 { return s.velocity.Add(s.spin.Cross(lever)) }

// give returns the speed that a point gains along a direction from a unit impulse.
func (s *shipStep) give(lever, along vec3) float64 {
	arm := lever.Cross(along)
	return 1 + arm.Dot(arm)/(s.aux.Gyration*s.aux.Gyration)
}

func (s *shipStep) applyImpulse(lever, impulse vec3) {
	s.velocity = s.velocity.Add(impulse)
	s.spin = s.spin.Add(lever.Cross(impulse).Scale(1 / (s.aux.Gyration * s.aux.Gyration)))
}
