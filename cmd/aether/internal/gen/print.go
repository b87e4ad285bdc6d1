package gen

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/aethernet-go/aether/internal/schema"
)

// printer collects source for gofmt to lay out.
type printer struct{ bytes.Buffer }

func (p *printer) line(format string, args ...any) { _, _ = fmt.Fprintf(p, format+"\n", args...) }

func (p *printer) code(t *schema.Type) {
	p.line("\n// AetherCode gives registration the typed code for %s.", t.Name)
	p.line("func (*%[1]s) AetherCode() aethergen.Code {\nreturn aethergen.Funcs[%[1]s]{\nFingerprint: %[2]q,", t.Name, t.Fingerprint())
	for _, name := range []string{"Pack", "Write", "Read", "Diff", "Apply", "Blend", "Compare"} {
		p.line("%[1]s: aether%[1]s%[2]s,", name, suffix(t))
	}
	p.line("}.Code()\n}")
	p.pack(t)
	p.write(t)
	p.read(t)
	p.diff(t)
	p.apply(t)
	p.blend(t)
	p.compare(t)
}

// suffix keeps the functions of types ship and Ship apart.
func suffix(t *schema.Type) string {
	if first := t.Name[0]; first >= 'A' && first <= 'Z' {
		return t.Name
	}
	return "_" + t.Name
}

// begin opens a function. In its signature, T stands for the type.
func (p *printer) begin(t *schema.Type, name, signature string) {
	p.line("\nfunc aether%s%s%s {", name, suffix(t), strings.ReplaceAll(signature, "*T", "*"+t.Name))
}

// bound checks the length of each slice of lanes once.
func (p *printer) bound(t *schema.Type, slices ...string) {
	for _, name := range slices {
		if t.Lanes > 1 {
			p.line("_ = %s[%d]", name, t.Lanes-1)
		}
	}
}

// in returns a field, or a part of it, in the value that a pointer names.
func in(pointer string, f *schema.Field, part string) string {
	if f.Name == "" || f.Name[0] == '[' {
		return "(*" + pointer + ")" + f.Name + part
	}
	return pointer + "." + f.Name + part
}

// literal reads back as the same float64.
func literal(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }

// limit returns one end of a field's lanes. Only quantized fields have finer ones.
func limit(f *schema.Field, lane int64) string {
	if lane == 0 || f.Kind != schema.Fixed && f.Kind != schema.Rotation {
		return strconv.FormatInt(lane, 10)
	}
	return fmt.Sprintf("int64(%d)<<shift", lane)
}

func width(f *schema.Field) string {
	if f.Bits == 0 || f.Kind != schema.Fixed && f.Kind != schema.Rotation {
		return strconv.Itoa(int(f.Bits))
	}
	return fmt.Sprintf("%d+shift", f.Bits)
}

// scale returns a Fixed field's steps in one unit, for a number with the sign of the given one.
func scale(f *schema.Field, signed string) string {
	steps := literal(f.Scale)
	if f.Scale != f.NegativeScale {
		steps = fmt.Sprintf("aethergen.Pick[float64](%s < 0, %s, %s)", signed, literal(f.NegativeScale), steps)
	}
	return fmt.Sprintf("(%s * float64(int64(1)<<shift))", steps)
}

// number returns the float64 that a float's lane stands for.
func number(f *schema.Field, lanes string) string {
	lane := fmt.Sprintf("%s[%d]", lanes, f.Lane)
	if f.Kind == schema.Exact {
		return fmt.Sprintf("aethergen.UnpackFloat%d(%s)", 8*f.Size, lane)
	}
	v := fmt.Sprintf("float64(%s)/%s", lane, scale(f, lane))
	if f.Origin != 0 {
		v = literal(f.Origin) + "+" + v
	}
	return fmt.Sprintf("aethergen.Ends(%s, %s, %s, %s, %s, %s)", v, literal(f.Min), literal(f.Max), lane, limit(f, f.Lo), limit(f, f.Hi))
}

func rotationLanes(f *schema.Field, lanes string) string {
	return fmt.Sprintf("(*[4]int64)(%s[%d:])", lanes, f.Lane)
}

func rotation(pointer string, f *schema.Field) string {
	var parts []string
	for _, part := range partsOf(f) {
		parts = append(parts, "float64("+in(pointer, f, part)+")")
	}
	return "[4]float64{" + strings.Join(parts, ", ") + "}"
}

// storeRotation needs a block of its own.
func (p *printer) storeRotation(f *schema.Field, q string) {
	p.line("q := %s", q)
	for i, part := range partsOf(f) {
		p.line("aethergen.SetFloat(&%s, q[%d])", in("v", f, part), i)
	}
}
