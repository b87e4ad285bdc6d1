package flight

const (
	maxSlides = 4
	// skin is the gap left after a contact. It is far above the rounding of a
	// position, so the next sweep starts outside.
	skin = 1e-3
	// minBounceSpeed keeps a body that lies on the ground from hopping, in m/s.
	minBounceSpeed = 1
)

// ball is a body as the scenery meets it.
type ball struct{ radius, bounce, friction float64 }

// slide moves the ball for dt, along whatever it meets. Time that is left after
// the last contact is dropped, so no path goes untraced.
func (b ball) slide(world Collider, position, velocity vec3, dt float64) (newPosition, newVelocity vec3) {
	for range maxSlides {
		sweep := Sweep{position, velocity.Scale(dt), b.radius}
		hit, ok := trace(world, sweep)
		if !ok {
			return sweep.At(1), velocity
		}
		position = sweep.At(hit.Fraction).Add(hit.Normal.Scale(hit.Depth + skin))
		velocity = b.rebound(velocity, hit.Normal)
		dt *= 1 - hit.Fraction
	}
	return position, velocity
}

func (b ball) rebound(velocity, normal vec3) vec3 {
	impact := -velocity.Dot(normal)
	if impact <= 0 {
		return velocity
	}
	along := flatten(velocity, normal)
	along = along.Sub(limitLength(along, b.friction*impact))
	if impact < minBounceSpeed {
		return along
	}
	return along.Add(normal.Scale(b.bounce * impact))
}
