// Package together tests features where they meet, on each role and strategy, through the public API.
// A test is a short story that is played once from each seat.
//
//	go test ./tests/together -run 'Teleport/host'
//	go test ./tests/together -tags tiny -run Types
//	go test ./tests/together -run '^$' -bench Growth -benchtime 1x
package together
