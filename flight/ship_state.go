package flight

import (
	"cmp"
	"fmt"

	"github.com/aethernet-go/aether/components"
)

// ShipInput is what the pilot asks for in one tick.
type ShipInput struct {
	// Forward, Right and Up ask for a share of the top speed, or of full
	// thrust when decoupled.
	Forward, Right, Up float64 `net:"min=-1,max=1,bits=8"`
	// Pitch raises the nose, Yaw turns it right and Roll drops the right wing.
	// Each takes its axis over from Aim.
	Pitch, Yaw, Roll float64 `net:"min=-1,max=1,bits=8"`
	// Aim is the unit direction, in the world, to turn towards; zero for none.
	Aim components.Vec3 `net:"min=-1,max=1,bits=16"`
	// Decoupled and GearDown are switches, held for as long as they apply.
	Decoupled, GearDown bool
	// Environment is set by Sample. It is not sent: each side samples its own.
	Environment Environment `net:"-"`
}

// ShipSync is the state that changes every tick. Its zero value is a ship at
// rest at the origin. Only position, rotation and gear start a correction; an
// error in anything else that matters soon shows in those.
type ShipSync struct {
	Position components.Vec3 `net:"step=0.001,tolerance=0.1"`
	Rotation components.Quat `net:"bits=12,tolerance=0.05"`
	Velocity components.Vec3 `net:"step=0.01,tolerance=1000000"`
	// AngularVelocity is about the ship's own axes.
	AngularVelocity components.Vec3 `net:"step=0.001,tolerance=1000000,owner"`
	// Aim is the pilot's aim after smoothing, in the world.
	Aim components.Vec3 `net:"step=0.001,tolerance=1000000,owner"`
	// GForce is the acceleration that the pilot feels, impacts included, in
	// Earth gravities. It is 0 in free fall.
	GForce float64 `net:"step=0.01,tolerance=1000000,owner"`
	// AngleOfAttack is how far the nose is above the flight path.
	AngleOfAttack float64 `net:"step=0.001,tolerance=1000000,owner,angle"`
	Gear          GearSync
}

// GearSync is the state of the landing gear.
type GearSync struct {
	Down bool
	// Extension goes from 0, stowed, to 1.
	Extension float64 `net:"step=0.01,tolerance=1000000"`
	// Feet is how many of the four feet are on the ground.
	Feet uint8 `net:"min=0,max=4"`
}

// Landed reports whether the ship stands on its gear, and has all but stopped.
func (s ShipSync) Landed() bool { return s.Gear.Feet >= 3 && s.Velocity.Length() < 0.5 }

// ShipAux is the state that seldom changes. Start from DefaultShip.
type ShipAux struct {
	Mass float64
	// Gyration is the radius of gyration: the moment of inertia about any axis
	// is Mass times its square.
	Gyration float64
	Hull     Hull
	Thrust   Thrust
	Turn     Turn
	Aero     Aero
	Gear     Gear
}

// Hull is the sphere that collides.
type Hull struct {
	Radius float64
	// Bounce is the share of an impact's speed that comes back, from 0 to 1.
	Bounce   float64
	Friction float64
}

// Thrust is the limits of the thrusters.
type Thrust struct {
	// Main, Reverse, Side and Vertical are forces, in newtons.
	Main, Reverse, Side, Vertical float64
	// CruiseSpeed is the top coupled speed forwards, StrafeSpeed in any other
	// direction, and LandingSpeed in every direction with the gear down.
	CruiseSpeed, StrafeSpeed, LandingSpeed float64
	// Lag is the time constant with which a coupled ship settles on a speed.
	Lag float64
}

// Turn is the limits of rotation, and the tuning of the aim director.
type Turn struct {
	// PitchRate, YawRate and RollRate are in rad/s.
	PitchRate, YawRate, RollRate float64
	// Acceleration is in rad/s².
	Acceleration float64
	// AimSmoothing is the time constant with which ShipSync.Aim follows the
	// input, and AimLag the one with which the nose follows that.
	AimSmoothing, AimLag float64
	// Levelling is how briskly a coupled ship in gravity rolls upright, in
	// rad/s for each radian that it is off. At 0 it keeps its roll.
	Levelling float64
	// Bank is how far levelling leans into the hardest turn at cruise speed.
	Bank float64
}

// Aero is how the ship meets air.
type Aero struct {
	// DragArea is the drag coefficient times the area, in m², for motion along
	// each of the ship's axes.
	DragArea components.Vec3
	// LiftArea is the wing area times the lift coefficient per radian of attack.
	LiftArea float64
}

const legCount = 4

// Gear is four legs that reach straight down from their mounts.
type Gear struct {
	// Mounts are in the ship's frame, from its centre of mass.
	Mounts [legCount]components.Vec3
	// Length is that of an unloaded leg.
	Length float64
	// Stiffness, in N/m, and Damping, in N s/m, are for each leg.
	Stiffness, Damping float64
	Friction           float64
	// DeployTime is how long the legs take to go out or in.
	DeployTime float64
}

// DefaultShip returns a ten-tonne ship about 5 m across, tuned for mouse aim and
// a keyboard.
func DefaultShip() ShipAux {
	return ShipAux{
		Mass: 10_000, Gyration: 2,
		Hull: Hull{Radius: 2, Bounce: 0.3, Friction: 0.3},
		Thrust: Thrust{
			Main: 600_000, Reverse: 600_000, Side: 600_000, Vertical: 600_000,
			CruiseSpeed: 100, StrafeSpeed: 40, LandingSpeed: 12, Lag: 0.23,
		},
		Turn: Turn{
			PitchRate: 1.8, YawRate: 1.6, RollRate: 2.6, Acceleration: 12,
			AimSmoothing: 0.04, AimLag: 0.15, Levelling: 2.5, Bank: 0.5,
		},
		Aero: Aero{DragArea: vec(25, 50, 8), LiftArea: 100},
		Gear: Gear{
			Mounts: [legCount]vec3{vec(-2.6, 0, -2.8), vec(2.6, 0, -2.8), vec(-2.6, 0, 2.8), vec(2.6, 0, 2.8)},
			Length: 2.9, Stiffness: 120_000, Damping: 32_000, Friction: 0.7, DeployTime: 0.6,
		},
	}
}

// Check implements Model.
func (Ship) Check(a ShipAux) error {
	err := cmp.Or(
		positive("Mass", a.Mass), positive("Gyration", a.Gyration),
		positive("Hull.Radius", a.Hull.Radius), fraction("Hull.Bounce", a.Hull.Bounce),
		notNegative("Hull.Friction", a.Hull.Friction),
		notNegative("Thrust.Main", a.Thrust.Main), notNegative("Thrust.Reverse", a.Thrust.Reverse),
		notNegative("Thrust.Side", a.Thrust.Side), notNegative("Thrust.Vertical", a.Thrust.Vertical),
		notNegative("Thrust.CruiseSpeed", a.Thrust.CruiseSpeed), notNegative("Thrust.StrafeSpeed", a.Thrust.StrafeSpeed),
		notNegative("Thrust.LandingSpeed", a.Thrust.LandingSpeed), notNegative("Thrust.Lag", a.Thrust.Lag),
		notNegative("Turn.PitchRate", a.Turn.PitchRate), notNegative("Turn.YawRate", a.Turn.YawRate),
		notNegative("Turn.RollRate", a.Turn.RollRate), notNegative("Turn.Acceleration", a.Turn.Acceleration),
		notNegative("Turn.AimSmoothing", a.Turn.AimSmoothing), notNegative("Turn.AimLag", a.Turn.AimLag),
		notNegative("Turn.Levelling", a.Turn.Levelling), notNegative("Turn.Bank", a.Turn.Bank),
		notNegative("Aero.DragArea.X", a.Aero.DragArea.X), notNegative("Aero.DragArea.Y", a.Aero.DragArea.Y),
		notNegative("Aero.DragArea.Z", a.Aero.DragArea.Z), notNegative("Aero.LiftArea", a.Aero.LiftArea),
		point("Gear.Mounts[0]", a.Gear.Mounts[0]), point("Gear.Mounts[1]", a.Gear.Mounts[1]),
		point("Gear.Mounts[2]", a.Gear.Mounts[2]), point("Gear.Mounts[3]", a.Gear.Mounts[3]),
		notNegative("Gear.Length", a.Gear.Length), notNegative("Gear.Stiffness", a.Gear.Stiffness),
		notNegative("Gear.Damping", a.Gear.Damping), notNegative("Gear.Friction", a.Gear.Friction),
		notNegative("Gear.DeployTime", a.Gear.DeployTime),
	)
	if err != nil {
		return fmt.Errorf("flight: ShipAux.%w (start from DefaultShip)", err)
	}
	return nil
}
