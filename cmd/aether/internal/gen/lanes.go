package gen

import (
	"fmt"
	"math"
	"strings"

	"github.com/aethernet-go/aether/internal/schema"
)

// Each function here mirrors the one of the same name in package schema.

func (p *printer) pack(t *schema.Type) {
	p.begin(t, "Pack", "(lanes []int64, v *T, shift uint) bool")
	p.bound(t, "lanes")
	for _, f := range t.Stored() {
		switch field := in("v", &f, ""); f.Kind {
		case schema.Bool:
			p.line("lanes[%d] = aethergen.Pick[int64](bool(%s), 1, 0)", f.Lane, field)
		case schema.Integer:
			if f.Bits > 0 && (f.Bits < uint(8*f.Size) || uint64(f.Hi-f.Lo) != 1<<f.Bits-1) {
				p.line("if n := int64(%s); n < %d || n > %d {\nreturn false\n}", field, f.Lo, f.Hi)
			}
			p.line("lanes[%d] = int64(%s)", f.Lane, field)
		case schema.Exact:
			p.line("if !aethergen.Within(float64(%s), %s) {\nreturn false\n}", field, literal(math.MaxFloat64))
			p.line("lanes[%[1]d] = aethergen.PackFloat%[2]d(float%[2]d(%[3]s))", f.Lane, 8*f.Size, field)
		case schema.Fixed:
			p.packFixed(&f, field)
		case schema.Rotation:
			p.line("if !aethergen.PackRotation(%s, &%s, %s, %d) {\nreturn false\n}", rotationLanes(&f, "lanes"), rotation("v", &f), limit(&f, f.Hi), f.Real)
		}
	}
	p.line("return true\n}")
}

func (p *printer) packFixed(f *schema.Field, field string) {
	if f.Bits == 0 {
		// Half the range needs no clamping after it is rounded.
		p.line("if !aethergen.Within(float64(%s), %s) {\nreturn false\n}", field, literal(f.Max/2))
		p.line("lanes[%d] = aethergen.Round(float64(%s) * %s)", f.Lane, field, scale(f, ""))
		return
	}
	lowest, highest, x := f.Min, f.Max, "x"
	if f.Size == 4 {
		lowest, highest = float64(float32(lowest)), float64(float32(highest))
	}
	if f.Origin != 0 {
		x = fmt.Sprintf("(x - (%s))", literal(f.Origin))
	}
	lo, hi := limit(f, f.Lo), limit(f, f.Hi)
	p.line("switch x := float64(%s); {", field)
	p.line("case x > %s && x < %s:\nlanes[%d] = min(max(aethergen.Round(%s*%s), %s), %s)", literal(lowest), literal(highest), f.Lane, x, scale(f, "x"), lo, hi)
	p.line("case x == %s:\nlanes[%d] = %s", literal(lowest), f.Lane, lo)
	p.line("case x == %s:\nlanes[%d] = %s", literal(highest), f.Lane, hi)
	p.line("default:\nreturn false\n}")
}

func differs(f *schema.Field) string {
	var tests []string
	for lane := f.Lane; lane < f.Lane+f.Lanes(); lane++ {
		tests = append(tests, fmt.Sprintf("a[%[1]d] != b[%[1]d]", lane))
	}
	return strings.Join(tests, " || ")
}

func (p *printer) diff(t *schema.Type) {
	p.begin(t, "Diff", "(a, b []int64) (changed uint64)")
	p.bound(t, "a", "b")
	for i, f := range t.Fields {
		p.line("if %s {\nchanged |= %#x\n}", differs(&f), schema.ChangeOf(i))
	}
	p.line("return changed\n}")
}

func (p *printer) apply(t *schema.Type) {
	p.begin(t, "Apply", "(v *T, lanes []int64, shift uint, changed uint64)")
	p.bound(t, "lanes")
	for i, f := range t.Stored() {
		if partsOf(&f) == nil {
			continue
		}
		p.line("if changed&%#x != 0 {", schema.ChangeOf(i))
		switch field := in("v", &f, ""); f.Kind {
		case schema.Bool:
			p.line("%s = lanes[%d] != 0", field, f.Lane)
		case schema.Integer:
			p.line("aethergen.SetInteger(&%s, lanes[%d])", field, f.Lane)
		case schema.Rotation:
			p.storeRotation(&f, fmt.Sprintf("aethergen.UnpackRotation(%s, %s)", rotationLanes(&f, "lanes"), limit(&f, f.Hi)))
		default:
			p.line("aethergen.SetFloat(&%s, %s)", field, number(&f, "lanes"))
		}
		p.line("}")
	}
	p.line("}")
}

func span(f *schema.Field, from, to string) string {
	if f.Angle {
		return fmt.Sprintf("aethergen.Wrap(%s - %s)", to, from)
	}
	return fmt.Sprintf("(%s - %s)", to, from)
}

func (p *printer) blend(t *schema.Type) {
	p.begin(t, "Blend", "(v, a, b *T, fraction float64)")
	for _, f := range t.Stored() {
		switch {
		case f.Snap:
		case f.Kind == schema.Rotation:
			p.line("{")
			p.storeRotation(&f, fmt.Sprintf("aethergen.Slerp(%s, %s, fraction, %d)", rotation("a", &f), rotation("b", &f), f.Real))
			p.line("}")
		case f.Kind == schema.Fixed || f.Kind == schema.Exact:
			from, to := "float64("+in("a", &f, "")+")", "float64("+in("b", &f, "")+")"
			// The conversion keeps the product from fusing with the sum.
			v := fmt.Sprintf("%s + float64(%s*fraction)", from, span(&f, from, to))
			if f.Bits == 0 || f.Kind == schema.Exact || f.Angle {
				p.line("aethergen.SetFloat(&%s, %s)", in("v", &f, ""), v)
				continue
			}
			p.line("{\nx := %s\nif fraction > 1 {\nx = min(max(x, %s), %s)\n}", v, literal(f.Min), literal(f.Max))
			p.line("aethergen.SetFloat(&%s, x)\n}", in("v", &f, ""))
		}
	}
	p.line("}")
}

func (p *printer) compare(t *schema.Type) {
	p.begin(t, "Compare", "(a, b []int64, shift uint, owner bool) (int, float64)")
	p.bound(t, "a", "b")
	p.line("var miss aethergen.Miss")
	open := false
	for i, f := range t.Fields {
		condition := differs(&f)
		if f.Owner {
			condition = "owner && (" + condition + ")"
		}
		switch {
		case f.Kind == schema.Blob:
		case !f.TakesTolerance():
			p.line("if %s {\nreturn %d, 1\n}", condition, i)
		default:
			p.line("if %s {\nmiss.Add(%d, %s, %s)\n}", condition, i, distance(&f), literal(f.Tolerance))
			open = true
		}
		if open && (i+1 == len(t.Fields) || t.Fields[i+1].Vector != f.Vector) {
			p.line("miss.EndVector()")
			open = false
		}
	}
	p.line("return miss.Worst()\n}")
}

func distance(f *schema.Field) string {
	switch f.Kind {
	case schema.Integer:
		return fmt.Sprintf("aethergen.Apart(a[%[1]d], b[%[1]d])", f.Lane)
	case schema.Rotation:
		return fmt.Sprintf("aethergen.Turn(%s, %s, %s)", rotationLanes(f, "a"), rotationLanes(f, "b"), limit(f, f.Hi))
	}
	return span(f, number(f, "a"), number(f, "b"))
}
