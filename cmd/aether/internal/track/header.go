package track

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	columnTime = iota
	columnEntity
	columnX
	columnY
	columnZ
	columnQX
	columnQY
	columnQZ
	columnQW
	columnCount
)

var columnNames = [columnCount]string{"time", "entity", "x", "y", "z", "qx", "qy", "qz", "qw"}

const (
	delimiters    = ",;\t| "
	maxTitleLines = 100
	headerAdvice  = "a track needs the columns time,entity,x,y,z and may have qx,qy,qz,qw"
)

// header says where a file keeps each column.
type header struct {
	line      int
	delimiter rune
	width     int
	cell      [columnCount]int // -1 for a column that is absent
	known     int
	repeated  string
}

func (h *header) hasRotation() bool { return slices.Max(h.cell[columnQX:]) >= 0 }

// findHeader returns the line that names the most columns, and the text after
// it. Titles and a spreadsheet's "sep=" hint may come first.
func findHeader(text []byte) (best header, body []byte, err error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return best, nil, errors.New("the file is empty; " + headerAdvice)
	}
	for number := 1; number <= maxTitleLines && len(text) > 0 && best.known < columnQX; number++ {
		var line []byte
		line, text, _ = bytes.Cut(text, []byte("\n"))
		if len(line) > MaxRowBytes {
			return best, nil, atLine(number, errLongRow)
		}
		for _, delimiter := range delimiters {
			if h := parseHeader(line, number, delimiter); h.known > best.known {
				best, body = h, text
			}
		}
	}
	if best.known == 0 {
		return best, nil, atLine(1, errors.New("no header row; "+headerAdvice))
	}
	return best, body, atLine(best.line, best.check())
}

func parseHeader(line []byte, number int, delimiter rune) header {
	h := header{line: number, delimiter: delimiter}
	for column := range h.cell {
		h.cell[column] = -1
	}
	cells, err := newCSV(bytes.NewReader(bytes.TrimPrefix(line, []byte("#"))), delimiter).Read()
	if err != nil {
		return h
	}
	h.width = len(cells)
	for i, cell := range cells {
		name := strings.ToLower(strings.TrimSpace(cell))
		switch column := slices.Index(columnNames[:], name); {
		case column < 0:
		case h.cell[column] >= 0:
			h.repeated = name
		default:
			h.cell[column] = i
			h.known++
		}
	}
	return h
}

func (h *header) check() error {
	if h.repeated != "" {
		return fmt.Errorf("the header names %s twice; remove one", h.repeated)
	}
	var missing []string
	for column, name := range columnNames {
		if h.cell[column] < 0 && (column < columnQX || h.hasRotation()) {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("the header lacks %s; %s", strings.Join(missing, ", "), headerAdvice)
	}
	return nil
}

func newCSV(r io.Reader, delimiter rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma = delimiter
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	// Trimming would swallow the empty cells between tabs.
	reader.TrimLeadingSpace = delimiter != '\t'
	return reader
}

func atLine(line int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", line, err)
}
