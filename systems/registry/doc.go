// Package registry holds what the game registered, in the order of the wire. It reads no entity.
package registry
