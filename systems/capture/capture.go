package capture

import (
	"errors"
	"slices"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/internal/workers"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// Capture reads the world into the store.
type Capture struct {
	// OnNews, if set, is told of each entity that spawns, dies, or changes its components or owner.
	OnNews func(netid.ID)
	// Anchor is a zone's. It has the last word on what an entity goes with.
	Anchor func(e world.Entity, slot store.Slot, found netid.ID) netid.ID
	// Exact is a zone's. It writes a ghost's last true place, if it has one, and returns the tick of that state.
	Exact func(ghost world.Entity, place unsafe.Pointer) netid.Tick

	world *world.World
	store *store.Store
	scene *interest.Scene

	env        schema.Env
	blobs      blobReader
	filter     arche.Mask
	mayPredict mayPredict
	plans      map[arche.Mask]*plan

	scans uint64
	// tables are in the order of this scan, and before in that of the last.
	tables, before []*table
	tableOf        map[unsafe.Pointer]*table
	single         source
	rows           []changes
	quantizer      *quantizer
	lanes          []int64
	bySlot         []uint32

	entities  []entity // by slot
	resources []resource
	// doubted may have been despawned. early were read between scans, and may have changed back since.
	doubted, early []world.Entity
	// again are to be read at the next capture too.
	again, removed, forced, copies []netid.ID
	// open says that the store is in the middle of a tick, from the capture to its Finish.
	open bool
	eyes eyes
}

// entity is what is remembered of one slot.
type entity struct {
	entity world.Entity
	plan   *plan
	owner  netid.ClientID
	// forced says that some client was told to predict it.
	forced, fine, private, early bool
	// copied says that it is a ghost which clients predict, and listed that it is among the copies.
	copied, listed bool
}

type resource struct {
	source
	id netid.ID
}

// New returns the capture of a world whose registration has closed.
func New(w *world.World, into *store.Store, scene *interest.Scene, pool *workers.Pool) *Capture {
	c := &Capture{world: w, store: into, scene: scene, filter: arche.All(w.Tags.Network),
		mayPredict: mayPredict{w.Tags.Network, w.Types.Owner.ID, w.Tags.Strategies},
		plans:      map[arche.Mask]*plan{}, tableOf: map[unsafe.Pointer]*table{},
		quantizer: newQuantizer(w, into, scene, pool), eyes: newEyes()}
	c.env = schema.Env{ID: c.Identify, Fault: w.Log.Fault}
	c.blobs = newBlobReader(w, into, &c.env)
	scene.Attached, scene.Spread = w.Types.Attachment != nil, w.Types.Attached(w.Types.Located)
	for _, component := range w.Types.Replicated {
		if component.Resource {
			c.resources = append(c.resources, resource{source: source{plan: c.newPlan([]*registry.Component{component}), columns: make([]unsafe.Pointer, 1)}})
		}
	}
	w.OnReset(c.forget)
	return c
}

// Tick captures the world as it is, and commits the store and the scene. Finish must follow.
func (c *Capture) Tick(tick netid.Tick) {
	c.store.Begin(tick)
	c.scene.Begin()
	c.open = true
	for _, id := range c.again {
		if c.store.Alive(id) {
			c.revisit(id)
		}
	}
	c.again = c.again[:0]
	c.scan()
	c.captureResources()
	for _, e := range c.early {
		c.captureOne(e)
	}
	c.doubted = append(c.doubted, c.early...)
	for _, e := range c.doubted {
		if id := c.world.IDs.ID(e); id != 0 && c.world.Get(e, c.world.Tags.Network) == nil {
			c.remove(id)
		} else if id != 0 {
			c.entities[c.store.Slot(id)].early = false
		}
	}
	c.doubted, c.early = c.doubted[:0], c.early[:0]
	c.captureCopies(tick)
	c.store.Commit()
	c.scene.Commit()
}

// Finish follows the clients' work on a captured tick.
func (c *Capture) Finish() {
	c.scene.Finish()
	c.store.Finish()
	c.open, c.removed = false, c.removed[:0]
}

// Removed lists the IDs that have ended since the capture before this one.
func (c *Capture) Removed() []netid.ID { return c.removed }

// Entity returns the entity in a slot, which is zero for a resource.
func (c *Capture) Entity(slot store.Slot) world.Entity { return c.entities[slot].entity }

// Resource returns the ID under which a resource is sent, or zero.
func (c *Capture) Resource(component *registry.Component) netid.ID {
	return c.resources[slices.IndexFunc(c.resources, func(r resource) bool { return r.parts[0] == component })].id
}

// Eyes yields the entities that a client looks from by default, oldest first.
func (c *Capture) Eyes(client netid.ClientID, yield func(netid.ID) bool) { c.eyes.each(client, yield) }

// Partial yields the entities whose public rows do not hold all their values as numbers.
func (c *Capture) Partial(yield func(world.Entity) bool) {
	for _, t := range c.tables {
		for i := 0; (t.plan.secrets || len(t.plan.public.Blobs) > 0) && i < len(t.entities); i++ {
			if !yield(t.entities[i]) {
				return
			}
		}
	}
}

// Identify returns the ID of a living entity that replicates, and issues one if it is new.
func (c *Capture) Identify(e world.Entity) netid.ID {
	marker := (*components.NetworkEntity)(c.world.Get(e, c.world.Tags.Network))
	if marker == nil {
		return 0
	}
	marker.ID = c.world.IDs.ID(e)
	if marker.ID != 0 {
		return marker.ID
	}
	marker.ID = c.add(e)
	if marker.ID == 0 {
		return 0
	}
	if displaced := c.world.IDs.Bind(marker.ID, e); displaced != 0 {
		c.remove(displaced)
	}
	if !c.open {
		c.revisit(marker.ID)
	}
	return marker.ID
}

// Now is Identify for an entity that a message names. It is read at once: its rules decide who
// may hear of it, and it must reach those who do even if it dies before the next capture.
func (c *Capture) Now(e world.Entity) netid.ID {
	id := c.Identify(e)
	if id != 0 && !c.open {
		c.revisit(id)
		c.captureOne(e)
	}
	return id
}

func (c *Capture) add(e world.Entity) netid.ID {
	id := c.store.Add()
	if id == 0 {
		c.world.Log.ReportOnce("full", errors.New("aether: the server has run out of network IDs; keep under 16,777,215 replicated entities"))
		return 0
	}
	c.place(c.store.Slot(id), e)
	return id
}

func (c *Capture) place(slot store.Slot, e world.Entity) {
	c.scene.Add(slot)
	c.entities = buffer.Grow(c.entities, int(slot)+1)
	c.entities[slot] = entity{entity: e}
	if stirred := &c.quantizer.stirred; *stirred != nil {
		*stirred = buffer.Grow(*stirred, int(slot>>6)+1)
	}
}

// Stirred starts a set that gains each entity whose components may have changed, by however little. The store must be empty. The caller clears the bits.
func (c *Capture) Stirred() *buffer.Bitmap {
	c.quantizer.stirred = make(buffer.Bitmap, 1)
	return &c.quantizer.stirred
}

func (c *Capture) remove(id netid.ID) {
	c.eyes.set(id, 0, false)
	c.store.Remove(c.store.Slot(id))
	c.scene.Remove(c.store.Slot(id))
	c.world.IDs.Unbind(id)
	c.removed = append(c.removed, id)
	if c.OnNews != nil {
		c.OnNews(id)
	}
}

func (c *Capture) forget() {
	for slot := range c.store.Slots() {
		if !c.store.Dead(slot) {
			c.remove(c.store.ID(slot))
		}
	}
	for i := range c.resources {
		c.resources[i].id = 0
	}
	clear(c.tableOf)
	c.tables, c.doubted, c.early = nil, nil, nil
}

// revisit has the next capture read an entity whole.
func (c *Capture) revisit(id netid.ID) {
	if s := &c.entities[c.store.Slot(id)]; !s.early {
		s.early, c.early = true, append(c.early, s.entity)
	}
}

func (c *Capture) captureResources() {
	for i := range c.resources {
		r := &c.resources[i]
		r.columns[0] = c.world.Value(world.Entity{}, r.parts[0])
		if r.columns[0] == nil {
			if r.id != 0 {
				c.remove(r.id)
				r.id = 0
			}
			continue
		}
		if r.id == 0 {
			r.id = c.add(world.Entity{})
			c.scene.SetTraits(c.store.Slot(r.id), interest.Traits{Always: true, Critical: true, ForOthers: wire.Direct})
		}
		c.put(&r.source, 0, c.store.Slot(r.id), false, r.public, everything, 0)
	}
}
