package record

import (
	"errors"
	"fmt"
	"io"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

// Save writes a server's replicated state as it is now, with its tick, level and pause.
func Save(net *aether.Plugin, to io.Writer) error {
	if to == nil {
		return errors.New("record: the writer is nil; pass one")
	}
	data, err := saved(net)
	if err != nil {
		return err
	}
	return saveFailure(writeAll(to, data))
}

func saved(net *aether.Plugin) ([]byte, error) {
	if err := attached(net); err != nil {
		return nil, err
	}
	frame, err := net.ExportState()
	if err != nil {
		return nil, err
	}
	return EncodeWorld(frame)
}

// EncodeWorld returns what Save writes, for a frame from ExportState. It may run on any goroutine, and so off the tick.
func EncodeWorld(frame *aether.StateFrame) ([]byte, error) { return assemble(frame, savedWorld) }

// EncodeEntity returns what SaveEntity does, for a frame from ExportEntity. It may run on any goroutine.
func EncodeEntity(frame *aether.StateFrame) ([]byte, error) { return assemble(frame, savedEntity) }

// assemble returns a file of one frame.
func assemble(frame *aether.StateFrame, of content) ([]byte, error) {
	if frame == nil || !frame.Whole {
		return nil, errors.New("record: that is not a whole state; pass a frame from ExportState or ExportEntity")
	}
	a, whole := assembler{content: of}, *frame
	whole.Tick = max(whole.Tick, 1) // a file has no tick zero
	data, err := a.add(nil, &whole)
	if err != nil {
		return nil, err
	}
	return a.finish(data)
}

func saveFailure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("record: the world was not saved: %w", err)
}

// SaveFile is Save to a path. A file that is there is replaced only once the new one is whole and on the disk,
// and keeps its mode. A symbolic link is followed. What a killed save left beside the file is removed.
func SaveFile(net *aether.Plugin, path string) error {
	data, err := saved(net)
	if err != nil {
		return err
	}
	return saveFailure(replaceFile(path, data))
}

// Load reads a saved world into a server that has started and has no clients yet. The entities
// get new network IDs, and Load returns them by their old ones. After an error nothing has changed.
func Load(net *aether.Plugin, file io.ReadSeeker) (map[aether.NetworkID]ecs.Entity, error) {
	if err := attached(net); err != nil {
		return nil, err
	}
	reader, err := Open(file)
	if err != nil {
		return nil, err
	}
	if reader.Info().Entity {
		return nil, errors.New("record: that is a saved entity, not a saved world; give it to LoadEntity")
	}
	if !reader.Info().Saved {
		// It lacks the rules that hide entities, so a server that took it would show them to everyone.
		return nil, errors.New("record: that is a recording, not a saved world; play it, or give a file that Save wrote")
	}
	frame, err := reader.Next()
	if err != nil {
		return nil, err
	}
	return net.ImportState(frame)
}
