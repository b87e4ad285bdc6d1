package components

//go:generate go run ../cmd/aether gen --type Transform

// Transform is a ready position and rotation. Registered, it replicates to
// 1 mm at any distance up to 10^9 m and to 0.35°.
type Transform struct {
	Position Vec3 `net:"step=0.001"`
	Rotation Quat
}
