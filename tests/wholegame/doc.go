// Package wholegame plays random whole games on the public API, and checks the nine rules of
// docs/guarantees.md against what the game and the player see: the arche worlds, the callbacks and Visual.
//
// A seed makes a scenario, which is some settings and a list of actions. A failure prints the
// shortest list that still shows it, and the command that plays that list again.
//
//	go test ./tests/wholegame -seeds 20000 -timeout 0
//	go test ./tests/wholegame -seed 17 -rules 4,5
//	go test ./tests/wholegame -actions run,warp,link
//	go test ./tests/wholegame -run HostQuits -migrations 1000 -v
//	go test ./tests/wholegame -run AcrossZones -worlds 5000 -timeout 0
//	GODEBUG=clobberfree=1 GOGC=5 go test ./tests/wholegame -rules 9
//
// The same game is played on two to four zones, with mail, crashes, moves, partitions and bad routes. There each zone
// records the truth of the entities that it owns, and a check finds its server with homeOf, keeperOf or eachServer.
//
// To add a feature, register it in game_test.go, add what it replicates to state in state_test.go,
// and give it rows in the table of actions_test.go. A new check is a row in the table of checks_test.go.
package wholegame
