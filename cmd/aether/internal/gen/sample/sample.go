// Package sample holds types with every kind of field, and their generated
// code, for the generator's tests and benchmarks.
package sample

import (
	"errors"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
)

//go:generate go run github.com/aethernet-go/aether/cmd/aether gen

// Ship is a typical component.
type Ship struct {
	Position components.Vec3 `net:"step=0.001,tolerance=0.01"`
	Velocity components.Vec3 `net:"min=-50,max=50,bits=11"`
	Rotation components.Quat
	Health   uint8 `net:"min=0,max=100"`
	Boosting bool
}

// Controls is a typical input.
type Controls struct {
	Right, Forward float32 `net:"min=-1,max=1,bits=8"`
	Weapon         Weapon  `net:"enum=8"`
	Fire           bool    `net:"press"`
}

type (
	// Weapon is an enum.
	Weapon uint8
	// Quat is a rotation by its name.
	Quat [4]float32
	// Level is a declared float.
	Level float32
	// Switch is a declared bool.
	Switch bool
)

// Numbers has each integer and float at each sort of precision.
type Numbers struct {
	Tiny     int8
	Byte     uint8
	Short    int16
	Word     uint32
	Plain    int `net:"tolerance=2"`
	Huge     uint64
	Full     int64  `net:"bits=64"`
	Narrow   int32  `net:"bits=5"`
	Unsigned uint64 `net:"min=3,max=1000"`
	Almost   int8   `net:"min=-100,max=127"`
	Single   float32
	Double   float64 `net:"tolerance=0.5"`
	Far      float32 `net:"step=0.01"`
	Between  float32 `net:"min=-0.25,max=7.3,step=0.2"`
	Below    float64 `net:"min=-9,max=-2,step=0.5"`
	Offset   Level   `net:"min=-40,max=-0.1,bits=7"`
	Lopsided float64 `net:"min=-3,max=100,bits=32"`
	Heading  float32 `net:"angle,min=-3.1416,max=3.1416,bits=9"`
	Spin     float64 `net:"angle"`
	Stepped  float64 `net:"snap,owner,step=0.1"`
	hidden   Switch
}

// Mixed has the fields that generated code leaves to the table, between others, and more fields than a mask has bits.
type Mixed struct {
	ecs.Relation
	Name   string `net:"maxlen=12"`
	Turret Quat   `net:"bits=9,tolerance=0.1"`
	Target ecs.Entity
	Aim    struct {
		W float64
		V [3]float64
	} `net:"quat,bits=16"`
	Escorts []Controls
	Berths  map[int8]Controls
	Secret  Note
	Cache   map[int]*Mixed `net:"-"`
	Cells   [8][8]bool
	Last    ecs.Entity
}

// Note codes itself.
type Note struct{ Text string }

// EncodeNet appends the text.
func (n *Note) EncodeNet(dst []byte) []byte { return append(dst, n.Text...) }

// DecodeNet refuses a long text.
func (n *Note) DecodeNet(src []byte) error {
	if n.Text = string(src); len(src) > 6 {
		return errors.New("the note is too long")
	}
	return nil
}

// Hide keeps the unexported field in use.
func (n *Numbers) Hide(hidden bool) { n.hidden = Switch(hidden) }
