// Package apply writes replicas into a client's world, and has the game hear of it. Its callers choose which state to show, and when.
package apply
