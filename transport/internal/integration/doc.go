// Package integration tests the transports side by side, natively and in a browser. It has no code but its tests.
//
// They cannot be tests of package transport: "go mod tidy" in a game reads the tests of each package
// that the game imports, and would fetch every transport's modules.
package integration
