package components_test

import (
	"fmt"
	"math"

	"github.com/aethernet-go/aether/components"
)

func ExampleTransform() {
	tank := components.Transform{
		Position: components.Vec3{X: 10},
		Rotation: components.AxisAngle(components.Vec3{Z: 1}, math.Pi/2),
	}
	muzzle := tank.Position.Add(tank.Rotation.Rotate(components.Vec3{X: 2}))
	fmt.Printf("%.1f %.1f\n", muzzle.X, muzzle.Y)
	// Output: 10.0 2.0
}
