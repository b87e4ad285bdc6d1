package flight

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aethernet-go/aether/components"
)

// Environment is the gravity and air at one point.
type Environment struct {
	// Gravity is in m/s².
	Gravity components.Vec3
	// AirDensity is in kg/m³; Earth's is 1.2 at sea level.
	AirDensity float64
}

// Field gives the environment at each point. Directional, Spherical and Volumes
// are ready.
type Field interface {
	At(position components.Vec3) Environment
}

func environmentAt(field Field, position vec3) Environment {
	if field == nil {
		return Environment{}
	}
	return field.At(position)
}

// usable returns e with whatever makes no sense taken out.
func (e Environment) usable() Environment {
	if !finiteVec(e.Gravity) {
		e.Gravity = vec3{}
	}
	if !finite(e.AirDensity) || e.AirDensity < 0 {
		e.AirDensity = 0
	}
	return e
}

// minGravity is the weakest pull that says which way is up, in m/s².
const minGravity = 0.1

func (e Environment) up() (up vec3, known bool) {
	return e.Gravity.Normalize().Scale(-1), e.Gravity.Length() >= minGravity
}

// Directional is a Field that is the same everywhere, as in a hangar.
type Directional Environment

// At implements Field.
func (d Directional) At(components.Vec3) Environment { return Environment(d) }

func (d Directional) check() error {
	return cmp.Or(point("Directional.Gravity", d.Gravity), notNegative("Directional.AirDensity", d.AirDensity))
}

// Spherical is the Field of a planet. Gravity falls with the square of the
// distance outside it, and linearly to nothing at its centre.
type Spherical struct {
	Center components.Vec3
	Radius float64
	// Gravity and AirDensity are the values at the surface.
	Gravity, AirDensity float64
	// AirHeight is where the air ends. Density follows the square of the
	// height that is left.
	AirHeight float64
}

// At implements Field.
func (s Spherical) At(position components.Vec3) Environment {
	inward := s.Center.Sub(position)
	distance := inward.Length()
	strength := distance / s.Radius
	if distance > s.Radius {
		strength = 1 / (strength * strength)
	}
	e := Environment{Gravity: inward.Normalize().Scale(s.Gravity * strength)}
	if height := max(distance-s.Radius, 0); height < s.AirHeight {
		left := 1 - height/s.AirHeight
		e.AirDensity = s.AirDensity * left * left
	}
	return e
}

func (s Spherical) check() error {
	height := notNegative
	if s.AirDensity > 0 {
		height = positive
	}
	return cmp.Or(point("Spherical.Center", s.Center), positive("Spherical.Radius", s.Radius),
		notNegative("Spherical.Gravity", s.Gravity), notNegative("Spherical.AirDensity", s.AirDensity),
		height("Spherical.AirHeight", s.AirHeight))
}

// Region is a part of space. Sphere, Box and Plane are ready.
type Region interface {
	Contains(position components.Vec3) bool
}

// Volume is a field that holds within a region.
type Volume struct {
	// Region is nil for everywhere.
	Region   Region
	Field    Field
	Priority int
}

// Volumes is the Field of a level. Where volumes overlap, the highest priority
// wins, and then the first listed. Outside them all is a vacuum without gravity.
type Volumes struct{ byPriority []Volume }

// NewVolumes returns the volumes as one field. A sample tries each in turn.
func NewVolumes(volumes ...Volume) (*Volumes, error) {
	for index, volume := range volumes {
		if volume.Field == nil {
			return nil, fmt.Errorf("flight: volume %d has no Field; give it a Directional or a Spherical", index)
		}
		if err := cmp.Or(checkIfReady(volume.Region), checkIfReady(volume.Field)); err != nil {
			return nil, fmt.Errorf("flight: volume %d: %w", index, err)
		}
	}
	sorted := slices.Clone(volumes)
	slices.SortStableFunc(sorted, func(a, b Volume) int { return cmp.Compare(b.Priority, a.Priority) })
	return &Volumes{sorted}, nil
}

// At implements Field.
func (v *Volumes) At(position components.Vec3) Environment {
	if v == nil {
		return Environment{}
	}
	for _, volume := range v.byPriority {
		if volume.Region == nil || volume.Region.Contains(position) {
			return volume.Field.At(position)
		}
	}
	return Environment{}
}
