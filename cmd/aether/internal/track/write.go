package track

import (
	"encoding/csv"
	"io"
	"strconv"
)

// Write writes t as plain CSV, with every digit that Read needs to return the
// same values.
func Write(w io.Writer, t *Track) error {
	width := columnQX
	if t.HasRotation {
		width = columnCount
	}
	writer := csv.NewWriter(w)
	if err := writer.Write(columnNames[:width]); err != nil {
		return err
	}
	format := func(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }
	for _, frame := range t.Frames {
		for _, s := range frame.Samples {
			cells := [columnCount]string{
				format(frame.Time), t.Entities[s.Entity],
				format(s.Position.X), format(s.Position.Y), format(s.Position.Z),
				format(s.Rotation.X), format(s.Rotation.Y), format(s.Rotation.Z), format(s.Rotation.W),
			}
			if err := writer.Write(cells[:width]); err != nil {
				return err
			}
		}
	}
	writer.Flush()
	return writer.Error()
}
