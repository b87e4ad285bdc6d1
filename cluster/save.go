//go:build !js

package cluster

import (
	"fmt"
	"slices"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster/internal/protocol"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/record"
)

// The most bytes that are stored. A character's leave its record within the 1 MiB of a NATS message.
const maxCheckpoint, maxCharacter = 64 << 20, 512 << 10

// checkpoint copies the world without the characters, which are in their records, and without what goes when a player does.
func (r *runner) checkpoint(characters map[aether.NetworkID]bool) {
	if !r.info.Lasting {
		return
	}
	net, world := r.room.Net, r.room.App.World()
	frame, err := net.ExportState()
	if err != nil {
		// One field must not keep the rest of the world from being saved.
		r.log.Error("aether: a checkpoint lacks a field", "error", err)
	}
	owners := ecs.ComponentID[components.NetworkOwner](world)
	frame.Entities = slices.DeleteFunc(frame.Entities, func(state aether.EntityState) bool {
		e := net.Entity(state.ID)
		return characters[state.ID] || !e.IsZero() && net.Owner(e) != nil && !(*components.NetworkOwner)(world.Get(e, owners)).Persistent
	})
	r.outbox.background(func() {
		if data, ok := r.encode("the room's world", record.EncodeWorld, frame, maxCheckpoint); ok {
			r.driver.post(func() { r.listed.Checkpoint(data) })
		}
	})
}

// store passes a guest's news to the protocol.
func (r *runner) store(seat *protocol.Seat, n news) {
	r.outbox.background(func() {
		var data []byte
		if n.character != nil {
			data, n.changed = r.encode(fmt.Sprintf("the character of player %d", seat.Player), record.EncodeEntity, n.character, maxCharacter)
		}
		r.driver.post(func() {
			if n.changed {
				seat.Save(data)
			}
			if n.left {
				seat.Leave(n.next, n.moving)
			}
		})
	})
}

func (r *runner) encode(what string, encode func(*aether.StateFrame) ([]byte, error), frame *aether.StateFrame, limit int) ([]byte, bool) {
	data, err := encodeWithin(encode, frame, limit)
	if err != nil {
		r.metrics.saveFailures.Inc()
		r.log.Error("aether: a save failed, and the one before stands", "of", what, "error", err)
	}
	return data, err == nil
}

func encodeWithin(encode func(*aether.StateFrame) ([]byte, error), frame *aether.StateFrame, limit int) ([]byte, error) {
	data, err := encode(frame)
	if err == nil && len(data) > limit {
		err = fmt.Errorf("it takes %d bytes, and the limit is %d; keep less in it", len(data), limit)
	}
	return data, err
}
