// Package aethergen is what the code written by `aether gen` calls. A game does
// not use it by hand. A release may ask for that code to be generated again.
package aethergen
