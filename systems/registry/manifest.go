package registry

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication/wire"
)

// Manifest is the schema as text: a line for each type and field, whose first word names it.
type Manifest struct {
	Lines []string
	Hash  uint64
}

func (r *Registry) describe() Manifest {
	lines, taken := []string{fmt.Sprint("Aether wire revision ", wire.Revision)}, map[[2]string]bool{}
	add := func(class, detail, name string, t *schema.Type) {
		if taken[[2]string{class, name}] {
			r.Refuse(fmt.Errorf("aether: two of the types registered as %s are called %s; give one another name with aether.Name", class, name))
		}
		taken[[2]string{class, name}], lines = true, append(lines, name+" "+class+detail)
		if t != nil {
			lines = append(lines, t.Describe()...)
		}
	}
	for _, c := range r.Replicated {
		class, detail := "component", ""
		if c.Resource {
			class = "resource"
		}
		if c.Accepts != nil {
			detail += ", writable"
		}
		if c.Curved {
			detail += ", curved"
		}
		if c.Coarse {
			detail += ", coarse when far"
		}
		add(class, detail, c.Name, c.Type)
	}
	for _, m := range r.Messages {
		if m.Effect {
			add("effect", "", m.Name, m.Type)
		} else {
			add("message", ", "+m.Mode.String(), m.Name, m.Type)
		}
	}
	for _, t := range r.Inputs {
		add("input", "", t.Name, t)
	}
	if r.Join != nil {
		add("join payload", "", r.Join.Name, r.Join)
	}
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return Manifest{lines, binary.LittleEndian.Uint64(sum[:])}
}

// Question is what a server answers a hello with to have the client describe its schema: the line that names the revision.
// To a client of another revision it is a manifest that differs there.
func (m *Manifest) Question() []string { return m.Lines[:1] }

// Difference names the first thing that a client's schema and the server's disagree on.
func (m *Manifest) Difference(server []string) string {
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
	theirName, theirs := lacking(server, m.Lines)
	ourName, ours := lacking(m.Lines, server)
	switch {
	case theirName != "" && theirName == ourName:
		return fmt.Sprintf("%s is %.100q on the server and %q here%s", ourName, theirs, ours, fix)
	case theirName != "":
		return fmt.Sprintf("the server has %.100q (%.100q), which this client lacks%s", theirName, theirs, fix)
	case ourName != "":
		return fmt.Sprintf("this client has %s (%s), which the server lacks%s", ourName, ours, fix)
	}
	for i, line := range m.Lines[:min(len(m.Lines), len(server))] {
		if name, _, _ := strings.Cut(line, " "); line != server[i] {
			return name + " is in another place among its fields on the server" + fix
		}
	}
	return "the schemas differ" + fix
}
