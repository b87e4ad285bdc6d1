package systems

import (
	"errors"
	"reflect"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
)

// capture keeps the store equal to the world.
type capture struct {
	*Server
	env    schema.Env
	blobs  schema.Encoder
	filter arche.Mask
	plans  map[arche.Mask]*plan

	scans            uint64
	tables           []*table
	tableOf          map[unsafe.Pointer]*table
	scanning, single source
	rows             []changes
	reviser          reviser
	lanes            []int64

	slots     []slot
	resources []resource
	// doubted may have been despawned. early were read between scans, and may have changed back since.
	doubted, early []Entity
	inScan         bool
	changed        []replication.Slot
	removed        []netid.ID

	// eyes are the entities that each client looks from by default.
	eyes   map[netid.ClientID][]netid.ID
	forced []netid.ID
	announcer
}

// slot is what capture remembers of one entity.
type slot struct {
	entity Entity
	owner  netid.ClientID
	// forced says that some client was told to predict it.
	forced, fine, private, eye, early bool
	kept                              map[int]unsafe.Pointer
}

type resource struct {
	source
	id netid.ID
}

func (c *capture) init(s *Server) {
	c.Server, c.filter = s, arche.All(s.tags.network)
	c.env = schema.Env{ID: c.identify, Fault: s.fault}
	c.blobs.Env = &c.env
	c.reviser.init(c)
	c.plans, c.tableOf, c.eyes = map[arche.Mask]*plan{}, map[unsafe.Pointer]*table{}, map[netid.ClientID][]netid.ID{}
	for _, component := range s.Replicated {
		if component.Resource {
			c.resources = append(c.resources, resource{source: source{plan: c.newPlan([]*Component{component}), columns: make([]unsafe.Pointer, 1)}})
		}
	}
}

func (s *Server) captureTick() {
	tick, interval := s.App.Tick(), netid.Tick(s.interval)
	if tick/interval <= s.Store.Tick()/interval {
		return
	}
	c := &s.capture
	s.Store.Begin(tick)
	c.inScan = true
	s.crew.expectMore(true)
	c.scan()
	c.captureResources()
	for _, e := range c.early {
		c.captureOne(e)
	}
	c.doubted = append(c.doubted, c.early...)
	for _, e := range c.doubted {
		if id := c.ids.ID(e); id != 0 && c.Memory.Get(e, c.tags.network) == nil {
			c.remove(id)
		} else if id != 0 {
			c.slots[id.Index()].early = false
		}
	}
	c.doubted, c.early, c.inScan = c.doubted[:0], c.early[:0], false
	s.Store.Commit()
	s.sender.due = true
}

// publish tells the observers of a capture. It only reads the store, so workers may be sending meanwhile.
func (c *capture) publish() {
	for _, observe := range c.AfterCapture {
		observe(c.changed, c.removed)
	}
	c.changed, c.removed = c.changed[:0], c.removed[:0]
}

// identify returns the ID of a living entity that replicates, and issues one if it is new.
func (c *capture) identify(e Entity) netid.ID {
	marker := (*components.NetworkEntity)(c.Memory.Get(e, c.tags.network))
	if marker == nil {
		return 0
	}
	if marker.ID = c.ids.ID(e); marker.ID != 0 {
		return marker.ID
	}
	if marker.ID = c.add(e); marker.ID == 0 {
		return 0
	}
	if displaced := c.ids.Bind(marker.ID, e); displaced != 0 {
		c.remove(displaced)
	}
	if !c.inScan {
		c.revisit(marker.ID)
	}
	return marker.ID
}

func (c *capture) add(e Entity) netid.ID {
	id := c.Store.Add()
	if id == 0 {
		c.reportOnce("full", errors.New("aether: the server has run out of network IDs; keep under 16,777,215 replicated entities"))
		return 0
	}
	for len(c.slots) <= int(id.Index()) {
		c.slots = append(c.slots, slot{})
	}
	c.slots[id.Index()] = slot{entity: e}
	return id
}

func (c *capture) remove(id netid.ID) {
	s := &c.slots[id.Index()]
	c.setEye(id, s, 0, false)
	c.noteDespawn(id, s)
	c.Store.Remove(id.Index())
	c.ids.Unbind(id)
	c.removed = append(c.removed, id)
}

func (c *capture) forgetWorld() {
	for index := range c.Store.Slots() {
		if id := c.Store.ID(index); id != 0 {
			c.remove(id)
		}
	}
	for i := range c.resources {
		c.resources[i].id = 0
	}
	clear(c.tableOf)
	c.tables, c.doubted, c.early = nil, nil, nil
}

// revisit has the next capture read an entity whole.
func (c *capture) revisit(id netid.ID) {
	if s := &c.slots[id.Index()]; !s.early {
		s.early, c.early = true, append(c.early, s.entity)
	}
}

// captureNow reads an entity that a message names: its rules decide who may
// hear of it, and it must reach those who do even if it dies before the next capture.
func (c *capture) captureNow(e Entity) netid.ID {
	id := c.identify(e)
	if id != 0 && !c.sender.due && !c.inScan {
		c.revisit(id)
		c.captureOne(e)
	}
	return id
}

func (c *capture) captureResources() {
	for i := range c.resources {
		r := &c.resources[i]
		if r.columns[0] = c.resource(r.parts[0]); r.columns[0] == nil {
			if r.id != 0 {
				c.remove(r.id)
				r.id = 0
			}
			continue
		}
		if r.id == 0 {
			r.id = c.add(Entity{})
			c.Store.SetTraits(r.id.Index(), replication.Traits{Always: true, Critical: true, ForOthers: replication.Direct})
		}
		if c.put(&r.source, 0, r.id.Index(), false, r.public, everything, 0) && len(c.AfterCapture) > 0 {
			c.changed = append(c.changed, r.id.Index())
		}
	}
}

// resource returns the value of a resource, or nil if the world has none.
func (c *Core) resource(component *Component) unsafe.Pointer {
	value := reflect.ValueOf(c.World.Resources().Get(component.ResID))
	if value.Kind() != reflect.Pointer {
		return nil
	}
	return value.UnsafePointer()
}
