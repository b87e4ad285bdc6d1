package schema

// PackFloat writes the lane of a Fixed or Exact field for a number, clamped to
// the field's range. The lane keeps what it holds if v is not a number.
func (f *Field) PackFloat(lane *int64, v float64, shift uint) {
	if f.Kind == Exact {
		f.packExact(lane, v)
	} else {
		f.packFixed(lane, v, shift)
	}
}
