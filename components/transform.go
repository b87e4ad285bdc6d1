package components

//go:generate go run ../cmd/aether gen --type Transform

// Transform is a ready position and rotation. Registered, it replicates to
// 1 mm at any distance up to 10^9 m and to 0.35°.
type Transform struct {
	Position Vec3 `net:"step=0.001"`
	Rotation Quat
}

// ToWorld returns the transform that is given relative to t, as seen from where t is. It suits aether.Attach.
func (t Transform) ToWorld(local Transform) Transform {
	return Transform{t.Position.Add(t.Rotation.Rotate(local.Position)), t.Rotation.Mul(local.Rotation)}
}

// ToLocal undoes ToWorld.
func (t Transform) ToLocal(world Transform) Transform {
	back := t.Rotation.Inverse()
	return Transform{back.Rotate(world.Position.Sub(t.Position)), back.Mul(world.Rotation)}
}
