package flight_test

import (
	"fmt"
	"log"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/flight"
)

func ExampleShip() {
	pad := flight.Box{Center: components.Vec3{Y: -1}, HalfSize: components.Vec3{X: 10, Y: 1, Z: 10}}
	world, err := flight.NewSet(pad)
	if err != nil {
		log.Fatal(err)
	}
	hangar := flight.Directional{Gravity: components.Vec3{Y: -9.8}, AirDensity: 1.2}

	model, aux := flight.Ship{}, flight.DefaultShip()
	ship := flight.ShipSync{Position: components.Vec3{Y: 40}}
	for range 10 * 60 {
		input := model.Sample(flight.ShipInput{GearDown: true, Up: -1}, ship, hangar)
		ship = model.Step(input, ship, aux, world, 1.0/60)
	}
	fmt.Printf("landed: %v, %.2f m above the pad, at %.1f g\n", ship.Landed(), ship.Position.Y, ship.GForce)
	// Output: landed: true, 2.70 m above the pad, at 1.0 g
}
