package state

import (
	"errors"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/replication/handover"
	"github.com/aethernet-go/aether/systems/player"
	"github.com/aethernet-go/aether/systems/server"
	"github.com/aethernet-go/aether/systems/world"
)

// maxNesting bounds the collections within collections of a record.
const maxNesting = 64

var errRecord = errors.New("aether: the old host's record of an entity is malformed")

// Inherit puts a copy's entities and resources, with their IDs, in place of those that a new server has. The server goes on from a tick.
func Inherit(s *server.Server, w *world.World, match *player.Match, from *handover.Copy, tick netid.Tick) error {
	frame := &replication.StateFrame{Whole: true, Tick: tick, Level: from.Level, Paused: from.Paused}
	types, ids := newSampler(w, Saved(w), schema.FineBits, knownIDs(w)).types, from.Entities.IDs()
	layouts := map[string]*replication.StateLayout{}
	for _, id := range ids {
		var in bitio.Reader
		in.Reset(from.Entities[id])
		layout, key := new(replication.StateLayout), []rune(nil)
		for range in.Count(len(types), 1) {
			at := in.Count(len(types)-1, 0)
			layout.Types, key = append(layout.Types, types[at]), append(key, rune(at))
		}
		if layouts[string(key)] == nil {
			layouts[string(key)] = layout
		}
		if frame.Add(netid.ID(id), layouts[string(key)], readValues(&in, maxNesting)); !in.Done() {
			return errRecord
		}
	}
	empty(w)
	made, err := Import(s, w, match, frame)
	for i := 0; err == nil && i < len(ids); i++ {
		if id := netid.ID(ids[i]); id != 0 && !s.Adopt(made[id], id) {
			err = errRecord
		}
	}
	return err
}

// empty removes all that replicates.
func empty(w *world.World) {
	w.NoticeReset()
	for _, e := range w.With(nil, w.Tags.Network) {
		if w.Alive(e) {
			w.Destroy(e)
		}
	}
	for _, component := range w.Types.Replicated {
		if component.Resource {
			w.RemoveResource(component)
		}
	}
}

func writeValues(w *bitio.Writer, v replication.StateValues) {
	w.Sized(uint64(len(v.Lanes)))
	for _, lane := range v.Lanes {
		w.Sized(bitio.Zigzag(lane))
	}
	w.Sized(uint64(len(v.Blobs)))
	for _, blob := range v.Blobs {
		w.Block(blob.Bytes)
		writeValues(w, blob.Elements)
	}
}

func readValues(in *bitio.Reader, depth int) (v replication.StateValues) {
	if depth == 0 {
		in.Fail()
	}
	for range in.Count(handover.MaxCopy, 1) {
		v.Lanes = append(v.Lanes, bitio.Unzigzag(in.Sized()))
	}
	for range in.Count(handover.MaxCopy, 3) {
		v.Blobs = append(v.Blobs, replication.StateBlob{Bytes: in.Block(nil, handover.MaxCopy), Elements: readValues(in, depth-1)})
	}
	return v
}
