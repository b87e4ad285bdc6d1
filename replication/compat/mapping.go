package compat

import (
	"fmt"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication/store"
)

// Pair is a type that both the server and a client have.
type Pair struct {
	// Server and Client are its places in each side's list.
	Server, Client int
	// Out converts to the client's type, and In from it.
	Out, In *schema.Conversion
	// Entry is the client's.
	Entry
}

// List pairs the types that are numbered together. A type that the other side lacks has nil.
type List struct{ byServer, byClient []*Pair }

// OfServer returns the pair of one of the server's types.
func (l *List) OfServer(index int) *Pair { return l.byServer[index] }

// OfClient returns the pair of one of the client's types, and false if it has none of that index.
func (l *List) OfClient(index uint64) (*Pair, bool) {
	if index >= uint64(len(l.byClient)) {
		return nil, false
	}
	return l.byClient[index], true
}

// Mapping is how a server's schema and one other stand to each other. It never changes.
type Mapping struct {
	Components, Messages, Inputs, Join List
	// Leads is as in the client's Description.
	Leads bool
	// Of the server's components, Unknown are those that the client lacks, Unpredictable those that it
	// does not have in full, and Coarse those that it takes with fewer bits from afar.
	Unknown, Unpredictable, Coarse store.Mask

	// schema is the client's. Its components that the server lacks have no fields.
	schema *store.Schema
	// exposed are the server's components with a field that only the client's build keeps for an owner.
	exposed store.Mask
}

func (m *Mapping) list(class Class) *List {
	switch class.list() {
	case Component:
		return &m.Components
	case Message:
		return &m.Messages
	case Input:
		return &m.Inputs
	}
	return &m.Join
}

// Match pairs a client's types with the server's, or says why the two cannot play together.
func Match(server, client *Description) (*Mapping, error) {
	type key struct {
		class    Class
		relation bool
		name     string
	}
	m, theirs := &Mapping{Leads: client.Leads}, map[key]*Pair{}
	for _, e := range client.Entries {
		l := m.list(e.Class)
		theirs[key{e.Class, e.Relation, e.Name}], l.byClient = &Pair{Client: len(l.byClient), Entry: e}, append(l.byClient, nil)
	}
	for _, e := range server.Entries {
		l, pair := m.list(e.Class), theirs[key{e.Class, e.Relation, e.Name}]
		if pair != nil {
			pair.Server, pair.Out, pair.In = len(l.byServer), schema.NewConversion(e.Type, pair.Type), schema.NewConversion(pair.Type, e.Type)
			l.byClient[pair.Client] = pair
		}
		if err := check(e, pair); err != nil {
			return nil, err
		}
		l.byServer = append(l.byServer, pair)
	}
	m.mapComponents(client.Predicts)
	return m, nil
}

func check(ours Entry, pair *Pair) error {
	if pair == nil && ours.Required {
		return fmt.Errorf("the server requires the %s %s, which this client lacks", ours.Class, ours.Name)
	} else if pair == nil {
		return nil
	}
	if lacking, field := pair.In.Unmatched(); lacking > 0 && ours.Required {
		return fmt.Errorf("the server requires all of the %s %s, and this client lacks %s or has it as another sort of value",
			ours.Class, ours.Name, ours.Path(&schema.Field{Name: field}))
	}
	if retired, _ := pair.Out.Unmatched(); retired > MaxRetired {
		return fmt.Errorf("this client's %s has %d numbers that the server's lacks, and the limit is %d", ours.Name, retired, MaxRetired)
	}
	return nil
}

func (m *Mapping) mapComponents(predicts bool) {
	components, absent := make([]*store.Component, len(m.Components.byClient)), &schema.Type{}
	for i, pair := range m.Components.byClient {
		if components[i] = (&store.Component{Type: absent}); pair != nil {
			components[i] = &store.Component{Type: pair.Type, Resource: pair.Class == Resource, Coarse: pair.Coarse}
		}
	}
	m.schema = store.NewSchema(components)
	for i, pair := range m.Components.byServer {
		if pair == nil || !pair.Out.Faithful || !predicts {
			m.Unpredictable.Set(i)
		}
		if pair == nil {
			m.Unknown.Set(i)
			continue
		}
		if pair.Coarse {
			m.Coarse.Set(i)
		}
		for field := range pair.Fields {
			if from, _ := pair.Out.Source(field); from != nil && !from.Owner && pair.Fields[field].Owner {
				m.exposed.Set(i)
			}
		}
	}
}

// Key returns the key of the shape in which the client gets rows of one of the server's.
func (m *Mapping) Key(of *store.Shape) store.ShapeKey {
	key := store.ShapeKey{Fine: of.Fine, Owner: of.Owner || of.Mask.Meets(&m.exposed)}
	for i := range of.Parts {
		if pair := m.Components.byServer[of.Parts[i].Index]; pair != nil {
			key.Mask.Set(pair.Client)
		}
	}
	return key
}
