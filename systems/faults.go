package systems

import (
	"fmt"
	"runtime/debug"

	"github.com/aethernet-go/aether/internal/schema"
)

// faults counts the values that could not be sent as they were.
type faults struct {
	byField  map[*schema.Field]*Fault
	all      []*Fault
	reported map[string]bool
}

// Fault counts how often a field was clamped, or held at its last value.
type Fault struct {
	Field string
	Count uint64
}

func (f *faults) init(c *Core) {
	f.byField, f.reported = map[*schema.Field]*Fault{}, map[string]bool{}
	for _, component := range c.Replicated {
		f.add(component.Type, component.Type)
	}
	for _, message := range c.messages {
		f.add(message.Type, message.Type)
	}
	for _, in := range c.inputs {
		f.add(in.schema(), in.schema())
	}
	if c.join != nil {
		f.add(c.join.Type, c.join.Type)
	}
}

func (f *faults) add(root, t *schema.Type) {
	if t == nil {
		return
	}
	for i := range t.Fields {
		f.byField[&t.Fields[i]] = &Fault{Field: root.Path(&t.Fields[i])}
		f.add(root, t.Fields[i].Element)
	}
}

func (c *Core) fault(field *schema.Field) {
	fault := c.faults.byField[field]
	if fault.Count++; fault.Count == 1 {
		c.faults.all = append(c.faults.all, fault)
		c.Logger.Warn("aether: a field is NaN, infinite, out of range or too long, so it is clamped or held; fix the value or widen its tag", "field", fault.Field)
	}
}

// Faults lists the fields that have been clamped or held.
func (c *Core) Faults() []*Fault { return c.faults.all }

// report tells the game of an error that no call could return.
func (c *Core) report(err error) {
	c.Logger.Error("aether: error", "error", err)
	emit(c.Events.Error, err)
}

// reportOnce is for an error that would come again on every tick.
func (c *Core) reportOnce(key string, err error) {
	if !c.faults.reported[key] {
		c.faults.reported[key] = true
		c.report(err)
	}
}

// contain, when deferred, keeps a panic in a handler from ending the match for everyone.
func (c *Core) contain(what string, from *Peer) {
	cause := recover()
	if cause == nil {
		return
	}
	sender := "the server"
	if from != nil {
		sender = fmt.Sprintf("client %d", from.ID)
	}
	err := fmt.Errorf("aether: the handler of %s from %s panicked: %v\n%s", what, sender, cause, debug.Stack())
	if c.report(err); c.World.IsLocked() {
		// arche cannot unlock a world without the query that the handler dropped.
		c.App.Stop(err)
	}
}
