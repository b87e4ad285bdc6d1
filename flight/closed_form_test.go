package flight

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFreeFallIsHalfGTSquaredAndWeightless(t *testing.T) {
	nearAndFar(t, func(t *testing.T, origin vec3) {
		const seconds = 10
		r := inGravity(origin, 0)
		r.Rotation = Facing(vec(1, 2, 3), bodyUp())
		r.fly(seconds, ShipInput{Decoupled: true})
		requireNear(t, vec3{Y: -testG * seconds}, r.Velocity, 0.005)
		// Each tick moves at its final velocity, which adds g t dt / 2.
		requireNear(t, vec3{Y: -testG * seconds * (seconds + testDT) / 2}, r.Position.Sub(origin), 0.02)
		assert.Zero(t, r.GForce)
	})
}

func TestCircularOrbitKeepsItsRadiusAndPeriod(t *testing.T) {
	nearAndFar(t, func(t *testing.T, origin vec3) {
		const radius, laps = 1000, 5
		speed := math.Sqrt(testG * 500 * 500 / radius)
		r := inSpace(origin.Add(vec3{X: radius}))
		r.field, r.Velocity = Spherical{Center: origin, Radius: 500, Gravity: testG}, vec3{Z: speed}
		worst := 0.0
		r.fly(laps*2*math.Pi*radius/speed, ShipInput{Decoupled: true}, func() {
			worst = max(worst, math.Abs(r.Position.Sub(origin).Length()-radius))
		})
		assert.Less(t, worst, 0.5)
		requireNear(t, vec3{X: radius}, r.Position.Sub(origin), 1e-4*laps*2*math.Pi*radius)
	})
}

func TestFallInAirEndsAtTerminalVelocity(t *testing.T) {
	nearAndFar(t, func(t *testing.T, origin vec3) {
		for _, density := range []float64{0.3, 1.2, 1000} {
			r := inGravity(origin, density)
			r.fly(120, ShipInput{Decoupled: true})
			requireNear(t, vec3{Y: -math.Sqrt(2 * r.aux.Mass * testG / (density * r.aux.Aero.DragArea.Y))}, r.Velocity, 0.005)
			assert.InDelta(t, testG/earthGravity, r.GForce, 0.001)
			assert.InDelta(t, math.Pi/2, r.AngleOfAttack, 0.001)
		}
	})
}

func TestGearRestsWhereItsSpringsCarryTheWeight(t *testing.T) {
	nearAndFar(t, func(t *testing.T, origin vec3) {
		for _, rate := range []float64{20, 60, 128} {
			for _, mass := range []float64{1000, 10_000, 30_000} {
				r := overPad(origin, 6)
				r.aux.Mass, r.dt = mass, 1/rate
				r.fly(15, ShipInput{GearDown: true, Up: -1})
				height := r.aux.Gear.Length - mass*testG/(legCount*r.aux.Gear.Stiffness)
				assert.InDelta(t, height, r.Position.Y-origin.Y, 0.001, "%v kg at %v Hz", mass, rate)
				require.True(t, r.Landed())
			}
		}
	})
}

func TestOffCentreGearTiltsByItsLeverArms(t *testing.T) {
	r := overPad(vec3{}, 4)
	const front, back = 1.5, 3.0
	r.aux.Gear.Mounts = [legCount]vec3{vec(-2, 0, -front), vec(2, 0, -front), vec(-2, 0, back), vec(2, 0, back)}
	r.fly(10, ShipInput{GearDown: true, Up: -1})
	// Tilting carries the centre of mass forward over the feet, by height × tilt.
	sag := r.aux.Mass * testG / (2 * r.aux.Gear.Stiffness) / (front + back)
	tilt := sag * (back - front) / (front + back - 2*sag*r.Position.Y)
	assert.InEpsilon(t, tilt, -r.nose().Y, 0.02)
}

func TestDecoupledThrustIsForceOverMass(t *testing.T) {
	r := inSpace(vec3{})
	r.aux.Mass, r.aux.Thrust = 1000, Thrust{Main: 4000, Reverse: 3000, Side: 2000, Vertical: 1000}
	r.fly(2, ShipInput{Decoupled: true, Forward: 1, Right: 0.5, Up: -1})
	requireNear(t, vec(2, -2, -8), r.Velocity, 0.002)
	r.fly(1, ShipInput{Decoupled: true, Forward: -1})
	r.fly(5, ShipInput{Decoupled: true})
	requireNear(t, vec(2, -2, -5), r.Velocity, 0.002)
}

func TestLiftScalesWithDensityAndAngleOfAttack(t *testing.T) {
	const speed = 80
	for _, density := range []float64{0, 0.3, 1.2} {
		for _, attack := range []float64{-0.1, 0.1, 0.3} {
			r := inSpace(vec3{})
			r.aux.Aero.DragArea, r.field = vec3{}, Directional{AirDensity: density}
			r.Rotation, r.Velocity = rotationBy(vec3{X: attack}), vec3{Z: -speed}
			r.fly(testDT, ShipInput{Decoupled: true})
			lift := density / 2 * speed * speed * r.aux.Aero.LiftArea * math.Sin(attack) * math.Cos(attack)
			assert.InDelta(t, lift/r.aux.Mass, r.Velocity.Y/testDT, 0.001)
			assert.InDelta(t, speed, r.Velocity.Length(), 1e-4)
			assert.InDelta(t, attack, r.AngleOfAttack, 0.005)
		}
	}
}

func TestOwnTrigonometryMatchesTheStandardLibrary(t *testing.T) {
	for angle := -math.Pi + 0.001; angle < math.Pi; angle += 0.01 {
		sin, cos := math.Sincos(angle)
		require.InDelta(t, angle, atan2(3*sin, 3*cos), 1e-10)
		requireNear(t, vec(cos, sin, 0), rotationBy(vec3{Z: angle}).Rotate(bodyRight()), 1e-12)
	}
}
