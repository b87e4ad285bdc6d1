//go:build !js

package cluster

import (
	"fmt"
	"maps"
	"slices"

	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/lobby"
)

// The protocol's maps never change, so the game is given copies, and its own are copied.

func plainRequest(r lobby.Request) hubapi.Request {
	r.Properties, r.Party = maps.Clone(r.Properties), slices.Clone(r.Party)
	return hubapi.Request(r)
}

func publicRoom(r hubapi.Room) lobby.Room {
	r.Properties = maps.Clone(r.Properties)
	return lobby.Room(r)
}

func asError(failure *hubapi.Error) error {
	if failure == nil {
		return nil
	}
	return fmt.Errorf("aether: %w", failure)
}
