package gen

import (
	"math"

	"github.com/aethernet-go/aether/internal/schema"
)

// write and read mirror schema's Encoder and Decoder.

func (p *printer) write(t *schema.Type) {
	p.begin(t, "Write", "(w aethergen.Writer, v *T, shift uint) bool")
	p.line("var lanes [%d]int64\nif !aetherPack%s(lanes[:], v, shift) {\nreturn false\n}", t.Lanes, suffix(t))
	for i, f := range t.Stored() {
		switch {
		case partsOf(&f) == nil:
			p.line("w.Field(%d)", i)
		case f.Kind == schema.Rotation:
			p.line("w.Rotation(%s, %s, %s)", rotationLanes(&f, "lanes"), limit(&f, f.Hi), width(&f))
		case f.Bits == 0:
			p.line("w.Unbounded(lanes[%d])", f.Lane)
		case f.Lo == 0:
			p.line("w.Bits(uint64(lanes[%d]), %s)", f.Lane, width(&f))
		default:
			p.line("w.Bits(uint64(lanes[%d]-(%s)), %s)", f.Lane, limit(&f, f.Lo), width(&f))
		}
	}
	p.line("return true\n}")
}

func (p *printer) read(t *schema.Type) {
	p.begin(t, "Read", "(r aethergen.Reader, v *T, shift uint)")
	p.line("var lanes [%d]int64", t.Lanes)
	for i, f := range t.Stored() {
		switch {
		case partsOf(&f) == nil:
			p.line("r.Field(%d)", i)
		case f.Kind == schema.Rotation:
			p.line("r.Rotation(%s, %s, %s)", rotationLanes(&f, "lanes"), limit(&f, f.Hi), width(&f))
		case f.Kind != schema.Fixed && f.Bits > 0 && f.Lo == 0 && uint64(f.Hi) == 1<<f.Bits-1:
			p.line("lanes[%d] = int64(r.Bits(%d))", f.Lane, f.Bits)
		default:
			p.line("lanes[%d] = r.Lane(%s, %s, %s)", f.Lane, limit(&f, f.Lo), limit(&f, f.Hi), width(&f))
		}
		if f.Kind == schema.Exact {
			p.line("r.Require(aethergen.Within(%s, %s))", number(&f, "lanes"), literal(math.MaxFloat64))
		}
	}
	p.line("if !r.Failed() {\naetherApply%s(v, lanes[:], shift, ^uint64(0))\n}\n}", suffix(t))
}
