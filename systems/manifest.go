package systems

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication"
)

// manifest is the schema as text: a line for each type and field, whose first word names it.
type manifest struct {
	lines []string
	hash  uint64
}

func (m *manifest) build(r *Registry) (err error) {
	add := func(kind, name string, t *schema.Type) {
		line := name + " " + kind
		class, _, _ := strings.Cut(kind, ",")
		if slices.ContainsFunc(m.lines, func(l string) bool { return strings.HasPrefix(l+",", name+" "+class+",") }) {
			err = fmt.Errorf("aether: two of the types registered as %s are called %s; give one another name with aether.Name", class, name)
		}
		if m.lines = append(m.lines, line); t != nil {
			m.lines = append(m.lines, t.Describe()...)
		}
	}
	m.lines = []string{fmt.Sprint("Aether wire revision ", replication.Revision)}
	for _, c := range r.Replicated {
		kind := "component"
		if c.Resource {
			kind = "resource"
		}
		if c.Accepts != nil {
			kind += ", writable"
		}
		add(kind, c.Name, c.Type)
	}
	for _, message := range r.messages {
		add(message.describe(), message.Name, message.Type)
	}
	for _, in := range r.inputs {
		add("input", in.schema().Name, in.schema())
	}
	if r.join != nil {
		add("join payload", r.join.Type.Name, r.join.Type)
	}
	sum := sha256.Sum256([]byte(strings.Join(m.lines, "\n")))
	m.hash = binary.LittleEndian.Uint64(sum[:])
	return err
}

// Hash identifies the schema, after Start.
func (r *Registry) Hash() uint64 { return r.manifest.hash }

// difference names the first thing that a client's schema and the server's disagree on.
func (m *manifest) difference(server []string) string {
	const fix = "; build both from the same registrations"
	lacking := func(these, others []string) (name, rest string) {
		for _, line := range these {
			if !slices.Contains(others, line) {
				name, rest, _ = strings.Cut(line, " ")
				return name, rest
			}
		}
		return "", ""
	}
	theirName, theirs := lacking(server, m.lines)
	ourName, ours := lacking(m.lines, server)
	switch {
	case theirName != "" && theirName == ourName:
		return fmt.Sprintf("%s is %.100q on the server and %q here%s", ourName, theirs, ours, fix)
	case theirName != "":
		return fmt.Sprintf("the server has %.100q (%.100q), which this client lacks%s", theirName, theirs, fix)
	case ourName != "":
		return fmt.Sprintf("this client has %s (%s), which the server lacks%s", ourName, ours, fix)
	}
	for i, line := range m.lines[:min(len(m.lines), len(server))] {
		if name, _, _ := strings.Cut(line, " "); line != server[i] {
			return name + " is in another place among its fields on the server" + fix
		}
	}
	return "the schemas differ" + fix
}
