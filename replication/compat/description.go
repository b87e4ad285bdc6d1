package compat

import (
	"errors"
	"fmt"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication/store"
)

// Limits on a client's description.
const (
	MaxTypes  = 4096
	MaxFields = 16384
	// MaxRetired bounds the numbers in one of its types that the server's lacks, since each costs the server work on every update.
	MaxRetired = 64
)

// Class says what a type is registered as.
type Class uint8

// The classes.
const (
	Component Class = iota
	Resource
	Message
	Bytes
	Effect
	Input
	Join
)

func (c Class) String() string {
	return [...]string{"component", "resource", "message", "message", "effect", "input", "join payload"}[c]
}

// list returns the class that stands for all those whose types are numbered together on the wire.
func (c Class) list() Class {
	switch c {
	case Resource:
		return Component
	case Bytes, Effect:
		return Message
	}
	return c
}

// Entry is one registered type. That of plain bytes has no fields.
type Entry struct {
	*schema.Type
	Class Class
	// Coarse is as in store.Component.
	Coarse bool
	// Required is the server's alone, and is not written.
	Required bool
}

// Description is all that one build has registered, with each list in the order of the wire.
type Description struct {
	Entries []Entry
	// Predicts says that it has predicted systems, and Leads that its ticks run ahead of the server's.
	Predicts, Leads bool
}

// Write encodes the description.
func (d *Description) Write() []byte {
	var w bitio.Writer
	w.Bool(d.Predicts)
	w.Bool(d.Leads)
	w.Sized(uint64(len(d.Entries)))
	for _, e := range d.Entries {
		w.Small(uint64(e.Class))
		w.Bool(e.Coarse)
		w.Block([]byte(e.Name))
		e.WriteOutline(&w)
	}
	return w.Bytes()
}

var errMalformed = errors.New("the client's description of its schema is malformed")

// Parse decodes a description from anywhere.
func Parse(data []byte) (*Description, error) {
	var in bitio.Reader
	in.Reset(data)
	d := &Description{Predicts: in.Bool(), Leads: in.Bool()}
	count, room, replicated := in.Sized(), MaxFields, 0
	if count > MaxTypes {
		return nil, fmt.Errorf("the client has %d types, and a schema other than the server's may have %d", count, MaxTypes)
	}
	for range count {
		class, coarse := in.Small(), in.Bool()
		t, err := schema.ReadOutline(&in, string(in.Block(nil, schema.MaxName)), &room)
		if errors.Is(err, schema.ErrTooManyFields) {
			return nil, fmt.Errorf("the client has more fields than the %d that a schema other than the server's may have", MaxFields)
		}
		if Class(class).list() == Component {
			replicated++
		}
		if err != nil || class > uint64(Join) || replicated > store.MaxComponents {
			return nil, errMalformed
		}
		d.Entries = append(d.Entries, Entry{Type: t, Class: Class(class), Coarse: coarse})
	}
	if !in.Done() {
		return nil, errMalformed
	}
	return d, nil
}
