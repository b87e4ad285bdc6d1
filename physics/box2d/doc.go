// Package box2d fits package physics to github.com/ByteArena/box2d.
//
// A Box2D world remembers its contacts and their order, so two that were given the same poses drift apart. Here each step
// builds them again, in the kit's order, and the impulses that start the solver are kept by tick. A replay then repeats a step exactly.
package box2d
