package flight

import (
	"math"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCoupledShipReachesCruiseSpeedThenStopsAndHovers(t *testing.T) {
	r := inGravity(vec3{}, 1.2)
	r.fly(3, ShipInput{Forward: 1})
	requireNear(t, vec3{Z: -100}, r.Velocity, 1)
	r.fly(6, ShipInput{})
	hover := r.ShipSync
	r.fly(10, ShipInput{})
	assert.Equal(t, hover, r.ShipSync, "a hovering ship has nothing to send")
	assert.InDelta(t, 0, r.Position.Y, 0.001)
}

func TestEachStickAxisTurnsItsOwnWayAtItsRate(t *testing.T) {
	turn := DefaultShip().Turn
	for input, want := range map[ShipInput]vec3{
		{Pitch: 1, Aim: vec3{Y: -1}}: {X: turn.PitchRate},
		{Yaw: 0.5}:                   {Y: -turn.YawRate / 2},
		{Roll: 1}:                    {Z: -turn.RollRate},
	} {
		r := inSpace(vec3{})
		r.fly(0.5, input)
		requireNear(t, want, r.AngularVelocity, 1e-5)
		assert.Equal(t, input.Pitch > 0, r.nose().Y > 0.1)
		assert.Equal(t, input.Yaw > 0, r.nose().X > 0.1)
		assert.Equal(t, input.Roll > 0, r.top().X > 0.1)
		r.fly(0.5, ShipInput{})
		assert.Zero(t, r.AngularVelocity.Length())
	}
}

func TestNoseSettlesOnTheAimWithoutOvershoot(t *testing.T) {
	for aim, seconds := range map[vec3]float64{vec(0.2, 0.1, -1): 0.7, {X: 1}: 1.6, {Y: -1}: 1.6, {Z: 1}: 2.6} {
		r := inSpace(vec3{})
		off := math.Pi
		r.fly(seconds, ShipInput{Aim: aim}, func() {
			now := turnBetween(r.nose(), aim.Normalize(), bodyUp()).Length()
			require.LessOrEqual(t, now, off+1e-5)
			require.LessOrEqual(t, math.Abs(r.AngularVelocity.Y), r.aux.Turn.YawRate+1e-5)
			off = now
		})
		assert.Less(t, off, 0.01, "aim %v", aim)
	}
}

func TestAimIsSmoothed(t *testing.T) {
	r := inSpace(vec3{})
	r.fly(testDT, ShipInput{Aim: vec3{X: 1}})
	assert.InDelta(t, math.Pi/2*testDT/(testDT+r.aux.Turn.AimSmoothing), math.Asin(r.Aim.X), 1e-5)
}

func TestCoupledShipBanksIntoATurnAndLevelsAfterIt(t *testing.T) {
	r := inGravity(vec3{}, 1.2)
	r.Rotation = Facing(bodyForward(), vec3{Y: -1})
	r.fly(4, ShipInput{Forward: 1, Aim: bodyForward()})
	requireNear(t, bodyUp(), r.top(), 0.01)
	r.fly(0.8, ShipInput{Forward: 1, Aim: bodyRight()})
	assert.Less(t, r.Rotation.Rotate(bodyRight()).Y, -0.1)
	r.fly(4, ShipInput{Forward: 1, Aim: bodyRight()})
	requireNear(t, bodyUp(), r.top(), 0.01)
	requireNear(t, vec3{X: 100}, r.Velocity, 0.5)
}

func TestGearAndOneKeyLandAShipFromAnyAttitude(t *testing.T) {
	nearAndFar(t, func(t *testing.T, origin vec3) {
		random := seeded()
		for range 50 {
			r := overPad(origin, 50)
			r.Rotation, r.Velocity = Facing(randomVec(random, 1), randomVec(random, 1)), randomVec(random, 5)
			hardest := 0.0
			r.fly(9, ShipInput{GearDown: true, Up: -1, Aim: randomVec(random, 1)}, func() {
				if r.Gear.Feet > 0 {
					hardest = max(hardest, r.GForce)
				}
			})
			require.True(t, r.Landed(), "%+v", r.ShipSync)
			require.Less(t, hardest, 4.0)
			requireNear(t, bodyUp(), r.top(), 0.001)
		}
	})
}

func TestLandedShipStaysPutOnASlopeAndTakesOffAgain(t *testing.T) {
	nearAndFar(t, func(t *testing.T, origin vec3) {
		for _, normal := range []vec3{bodyUp(), vec(0.3, 1, 0.2), vec(0.45, 1, 0), vec(0.58, 1, 0), vec(0, 1, -0.58)} {
			r := inGravity(origin.Add(vec3{Y: 8}), 0)
			r.world = Plane{origin, normal}
			r.fly(10, ShipInput{GearDown: true, Up: -1})
			parked := *r
			assert.Less(t, hypot(r.Position.X-origin.X, r.Position.Z-origin.Z), 1.0, "it stays where it came down")
			r.fly(60, ShipInput{GearDown: true, Aim: bodyRight()})
			require.EqualValues(t, legCount, r.Gear.Feet)
			requireNear(t, parked.Position, r.Position, 0.001)
			requireNear(t, parked.nose(), r.nose(), 0.001)
			r.fly(2, ShipInput{GearDown: true, Up: 1})
			assert.Zero(t, r.Gear.Feet)
			assert.Greater(t, r.Position.Y-origin.Y, 20.0)
		}
	})
}

func TestShipLandsInWeakGravity(t *testing.T) {
	r := overPad(vec3{}, 20)
	r.field = Directional{Gravity: vec3{Y: -1}}
	for i := 0; i < 600 && r.Gear.Feet == 0; i++ {
		r.fly(testDT, ShipInput{GearDown: true, Up: -1})
	}
	r.fly(5, ShipInput{GearDown: true})
	assert.True(t, r.Landed(), "%+v", r.ShipSync)
}

func TestGearLiftsAShipOffItsBelly(t *testing.T) {
	r := overPad(vec3{}, 3)
	r.fly(5, ShipInput{Decoupled: true})
	assert.InDelta(t, r.aux.Hull.Radius, r.Position.Y, 0.002)
	assert.False(t, r.Landed())
	r.fly(5, ShipInput{Decoupled: true, GearDown: true})
	assert.True(t, r.Landed())
	assert.Greater(t, r.Position.Y, 2.6)
}

func TestWildInputGainsNothing(t *testing.T) {
	honest, wild := inGravity(vec3{}, 1.2), inGravity(vec3{}, 1.2)
	honest.fly(1, ShipInput{Forward: 1, Roll: -1, Decoupled: true})
	wild.fly(1, ShipInput{
		Forward: 1e9, Up: math.NaN(), Roll: math.Inf(-1), Aim: vec3{X: math.Inf(1)}, Decoupled: true,
		Environment: Environment{Gravity: vec3{Y: 100}},
	})
	assert.Equal(t, honest.ShipSync, wild.ShipSync)
}

func TestEveryBadAuxValueIsNamedAndMovesNothing(t *testing.T) {
	aux := DefaultShip()
	require.NoError(t, Ship{}.Check(aux))
	moving := ShipSync{Velocity: vec3{X: 1}}
	var spoil func(v reflect.Value, name string)
	spoil = func(v reflect.Value, name string) {
		switch v.Kind() {
		case reflect.Struct:
			for i := range v.NumField() {
				spoil(v.Field(i), name+"."+v.Type().Field(i).Name)
			}
		case reflect.Array:
			for i := range v.Len() {
				spoil(v.Index(i).Field(0), name)
			}
		default:
			v.SetFloat(math.NaN())
			assert.ErrorContains(t, Ship{}.Check(aux), name)
			assert.Equal(t, moving, Ship{}.Step(ShipInput{}, moving, aux, nil, testDT))
			aux = DefaultShip()
		}
	}
	spoil(reflect.ValueOf(&aux).Elem(), "ShipAux")
	assert.ErrorContains(t, Walker{}.Check(WalkerAux{}), "WalkerAux.Radius is 0")
}

func TestShipWithNothingButMassAndHullStillFalls(t *testing.T) {
	r := overPad(vec3{}, 5)
	r.aux = ShipAux{Mass: 1, Gyration: 1, Hull: Hull{Radius: 1}}
	r.fly(3, ShipInput{Forward: 1, Aim: bodyRight()})
	r.fly(1, ShipInput{Forward: 1, Aim: bodyRight(), GearDown: true})
	requireNear(t, vec3{Y: 1}, r.Position, 0.002)
}
