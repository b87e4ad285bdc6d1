package systems

import (
	"slices"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/transport"
)

// writeKey is one component of one entity.
type writeKey struct {
	id        netid.ID
	component int
}

// maxWritten is how many of a client's writes are remembered, to drop those that were overtaken.
const maxWritten = 1024

// sendWrites sends each value under this client's authority for as long as the server has another.
func (c *Client) sendWrites() {
	ms, pr := &c.mirrors, &c.predictor
	ms.writing = slices.DeleteFunc(ms.writing, func(m *mirror) bool {
		m.writes = m.authority && ms.present(m)
		return !m.writes
	})
	if !c.welcomed || c.App.Tick()%netid.Tick(c.welcome.Interval) != 0 {
		return
	}
	for _, m := range ms.writing {
		row := &m.replica.Newest().Row
		for i := range row.Shape.Parts {
			component := c.component(&row.Shape.Parts[i])
			value := c.Memory.Get(m.entity, component.ID)
			if component.Accepts == nil || value == nil {
				continue
			}
			if field, _ := pr.compare(component, value, row); field != nil {
				c.sendWrite(m.id, component, value, row.Shape.Fine)
			}
		}
	}
}

func (c *Client) sendWrite(id netid.ID, component *Component, value unsafe.Pointer, fine bool) {
	c.out.Reset()
	c.out.Sized(uint64(c.App.Tick()))
	c.out.Small(uint64(component.Index))
	payload, err := c.encoder.Value(component.Type, value, shiftOf(c.out.Bool(fine)))
	if err != nil {
		c.reportOnce(component.Name, err)
		return
	}
	c.payload.Refs = append(append(c.payload.Refs[:0], id), payload.Refs...)
	replication.WritePayload(&c.out, schema.Payload{Data: payload.Data, Refs: c.payload.Refs}, c.serverID())
	c.post(transport.Unreliable, CodeWrite, c.out.Bytes(), nil)
}

func shiftOf(fine bool) uint {
	if fine {
		return schema.FineBits
	}
	return 0
}

// overrule puts a value back to the server's, which did not take the client's.
func (c *Client) overrule(id netid.ID, index uint64) {
	m := c.mirrors.byID[id]
	if m == nil || !m.authority || index >= uint64(len(c.Replicated)) {
		return
	}
	if row := &m.replica.Newest().Row; row.Shape.Mask.Has(int(index)) {
		c.smoothing.hold(m.entity)
		c.mirrors.writePart(m, c.Replicated[index], row, true)
	}
}

// receiveWrite checks a value from a client, and reports whether it was sound.
func (p *Peer) receiveWrite(rest []byte) bool {
	s := p.Server
	s.in.Reset(rest)
	tick, index, fine := netid.Tick(s.in.Sized()), s.in.Small(), s.in.Bool()
	replication.ReadPayload(&s.in, &s.payload, s.ServerID)
	if !s.in.Done() || len(s.payload.Refs) == 0 || index >= uint64(len(s.Replicated)) || s.Replicated[index].Accepts == nil {
		return false
	}
	component, key := s.Replicated[index], writeKey{s.payload.Refs[0], int(index)}
	e := s.Entity(key.id)
	granted, current := (*components.Authority)(s.Memory.Get(e, s.authority.ID)), s.Memory.Get(e, component.ID)
	if granted == nil || granted.Client != p.ID || current == nil || !p.isSent(key.id, component) {
		p.Counts.RejectedInputs++
		return true
	}
	if tick <= p.written[key] {
		return true
	}
	value := component.scratch[2]
	if component.HasPointers {
		value = component.New()
	}
	component.Copy(value, current)
	if s.decoder.Value(component.Type, value, schema.Payload{Data: s.payload.Data, Refs: s.payload.Refs[1:]}, shiftOf(fine)) != nil {
		return false
	}
	if p.written == nil || len(p.written) >= maxWritten {
		p.written = map[writeKey]netid.Tick{}
	}
	p.written[key] = tick
	p.judgeWrite(key, component, e, value)
	return true
}

// isSent reports whether the client may see an entity's component.
func (p *Peer) isSent(id netid.ID, component *Component) bool {
	shape := p.View.Shape(id)
	return shape != nil && shape.Mask.Has(component.Index) && p.View.Allowed(id) &&
		(!component.OwnerOnly || p.Server.OwnerOf(p.Server.Entity(id)) == p.ID)
}

// revoke takes back all of a leaver's authority, which would otherwise pass to the next player with that ID.
func (p *Peer) revoke() {
	s := p.Server
	filter := arche.All(s.authority.ID)
	for query := s.World.Query(&filter); query.Next(); {
		if granted := (*components.Authority)(query.Get(s.authority.ID)); granted.Client == p.ID {
			granted.Client = 0
		}
	}
}

func (p *Peer) judgeWrite(key writeKey, component *Component, e Entity, value unsafe.Pointer) {
	s, accepted := p.Server, false
	if s.OwnerOf(e) != p.ID {
		// A client cannot write what it is not shown.
		for i := range component.Fields {
			if f := &component.Fields[i]; f.Owner {
				f.Assign(value, f.In(s.World.Get(e, component.ID)))
			}
		}
	}
	sent := component.New()
	component.Clone(sent, value)
	p.notify(component.Name, func() { accepted = component.Accepts(p, e, value) })
	if current := s.Memory.Get(e, component.ID); accepted && current != nil {
		if component.Copy(current, value); component.HasPointers {
			s.capture.keep(key, value)
		}
	}
	if !accepted || firstDifference(component, sent, value) != "" {
		p.post(transport.Unreliable, CodeOverrule, WriteControl("", uint64(key.id), uint64(key.component)), nil)
	}
}

// keep holds a value for as long as a component points into it, which arche hides from the collector.
func (c *capture) keep(key writeKey, value unsafe.Pointer) {
	s := &c.slots[key.id.Index()]
	if s.kept == nil {
		s.kept = map[int]unsafe.Pointer{}
	}
	s.kept[key.component] = value
}
