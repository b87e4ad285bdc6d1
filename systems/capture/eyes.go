package capture

import (
	"container/list"

	"github.com/aethernet-go/aether/netid"
)

// eyes lists the located entities of each owner, in the order that they came.
type eyes struct {
	byOwner map[netid.ClientID]*list.List
	places  map[netid.ID]eye
}

type eye struct {
	owner   netid.ClientID
	element *list.Element
}

func newEyes() eyes { return eyes{map[netid.ClientID]*list.List{}, map[netid.ID]eye{}} }

func (e *eyes) set(id netid.ID, owner netid.ClientID, sees bool) {
	if !sees {
		owner = 0
	}
	old := e.places[id]
	if old.owner == owner {
		return
	}
	if old.owner != 0 {
		e.byOwner[old.owner].Remove(old.element)
		delete(e.places, id)
		if e.byOwner[old.owner].Len() == 0 {
			delete(e.byOwner, old.owner)
		}
	}
	if owner != 0 {
		if e.byOwner[owner] == nil {
			e.byOwner[owner] = list.New()
		}
		e.places[id] = eye{owner, e.byOwner[owner].PushBack(id)}
	}
}

func (e *eyes) each(owner netid.ClientID, yield func(netid.ID) bool) {
	if all := e.byOwner[owner]; all != nil {
		for at := all.Front(); at != nil; at = at.Next() {
			if id, _ := at.Value.(netid.ID); !yield(id) {
				return
			}
		}
	}
}
