package record

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

// SaveEntity returns a server's entity and its children as bytes, with what only an owner gets.
// [aether.Plugin.ExportEntity] says what is in them.
func SaveEntity(net *aether.Plugin, e ecs.Entity) ([]byte, error) {
	if err := attached(net); err != nil {
		return nil, err
	}
	frame, err := net.ExportEntity(e)
	if err != nil {
		return nil, err
	}
	return assemble(frame, savedEntity)
}

// LoadEntity adds what SaveEntity returned to any server's world, at any time, and returns the new entity. It and
// those of its children that had an owner belong to owner, or with zero to the server. After an error nothing has changed.
func LoadEntity(net *aether.Plugin, data []byte, owner aether.ClientID) (ecs.Entity, error) {
	if err := attached(net); err != nil {
		return ecs.Entity{}, err
	}
	reader, err := Open(bytes.NewReader(data))
	switch {
	case err != nil:
		return ecs.Entity{}, err
	case !reader.info.Entity:
		return ecs.Entity{}, errors.New("record: that is a recording or a world, not a saved entity; give what SaveEntity returned")
	case reader.info.Cut:
		return ecs.Entity{}, fmt.Errorf("%w: the saved entity lacks its end; use another copy", ErrCut)
	}
	frame, err := reader.Next()
	if err != nil {
		return ecs.Entity{}, err
	}
	return net.ImportEntity(frame, owner)
}
