// Package project tests the repository itself: its layers and its manual. It has no code but its tests.
package project
