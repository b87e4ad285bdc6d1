// Package physics puts a rigid-body engine under prediction. It creates, orders, steps and removes the bodies on
// every role, and has a client predict only those that are near enough to touch.
//
// It knows no engine, and works in two dimensions or three. Package box2d fits it to Box2D.
package physics
