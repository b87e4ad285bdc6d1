// Package aethergen is what the code written by `aether gen` calls. A game does
// not use it by hand, and it may change together with the generator.
package aethergen
