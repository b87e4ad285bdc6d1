package track

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/aethernet-go/aether/components"
)

// ReadFile reads the track at path. See Read.
func ReadFile(path string) (*Track, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("track: %w", err)
	}
	defer func() { _ = file.Close() }()
	t, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("track %s: %w", path, err)
	}
	return t, nil
}

// Read reads a track, plain or gzipped, in the forms that spreadsheets save:
// UTF-8, or UTF-16 with a byte-order mark; any line ends; commas, semicolons,
// tabs, bars or spaces between cells; decimal points or commas; title and blank
// rows; columns in any order and case; extra columns; and rows in any order.
// An error names its line.
func Read(r io.Reader) (*Track, error) {
	text, err := readText(r, MaxBytes)
	if err != nil {
		return nil, err
	}
	head, body, err := findHeader(text)
	if err != nil {
		return nil, err
	}
	p := parser{header: head, entities: map[string]int{}}
	if err := p.readRows(body); err != nil {
		return nil, err
	}
	if err := p.numbers.checkCommas(head.delimiter); err != nil {
		return nil, err
	}
	if len(p.rows) == 0 {
		return nil, atLine(head.line, errors.New("no rows follow the header; a track needs at least one"))
	}
	return p.assemble()
}

type row struct {
	Sample
	time float64
	line int
}

type parser struct {
	header   header
	numbers  numbers
	entities map[string]int
	rows     []row
}

func (p *parser) readRows(body []byte) error {
	limiter := &rowLimiter{text: bytes.NewReader(body)}
	reader := newCSV(limiter, p.header.delimiter)
	for {
		limiter.startRow()
		start := reader.InputOffset()
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
				err = fmt.Errorf("%w; close the quote or remove it", syntax.Err)
			}
			rowStart := len(body) - len(bytes.TrimLeft(body[start:], "\n"))
			return atLine(p.header.line+1+bytes.Count(body[:rowStart], []byte("\n")), err)
		}
		line, _ := reader.FieldPos(0)
		line += p.header.line
		if err := p.addRow(cells, line); err != nil {
			return atLine(line, err)
		}
	}
}

func (p *parser) addRow(cells []string, line int) error {
	filled := 0
	for i, cell := range cells {
		if cells[i] = strings.TrimSpace(cell); cells[i] != "" {
			filled = i + 1
		}
	}
	switch {
	case filled == 0, p.header.cell[columnTime] == 0 && strings.HasPrefix(cells[0], "#") && filled < p.header.width:
		return nil
	case filled > p.header.width:
		return fmt.Errorf("the row has %d cells and the header %d; with decimal commas, separate cells by semicolons", filled, p.header.width)
	case len(p.rows) == MaxRows:
		return fmt.Errorf("the track has over %d rows; cut it to a shorter time", MaxRows)
	}

	values := [columnCount]float64{columnQW: 1}
	entity := 0
	for column, cell := range p.header.cell {
		var err error
		switch {
		case cell < 0:
		case cell >= filled || cells[cell] == "":
			err = errors.New("the cell is empty; fill it in or remove the row")
		case column == columnEntity:
			entity, err = p.entity(cells[cell])
		case column == columnTime:
			values[column], err = p.numbers.parse(cells[cell], line, MaxTime)
		default:
			values[column], err = p.numbers.parse(cells[cell], line, MaxCoordinate)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", columnNames[column], err)
		}
	}
	q := components.Quat{X: values[columnQX], Y: values[columnQY], Z: values[columnQZ], W: values[columnQW]}
	if length := math.Sqrt(q.X*q.X + q.Y*q.Y + q.Z*q.Z + q.W*q.W); math.Abs(length-1) > 0.01 {
		return fmt.Errorf("qx,qy,qz,qw has length %.3g; a rotation is a quaternion of length 1", length)
	}
	position := components.Vec3{X: values[columnX], Y: values[columnY], Z: values[columnZ]}
	p.rows = append(p.rows, row{Sample{entity, position, q}, values[columnTime], line})
	return nil
}

func (p *parser) entity(label string) (int, error) {
	label = wholeNumber(label)
	if index, seen := p.entities[label]; seen {
		return index, nil
	}
	if strings.ContainsFunc(label, unicode.IsControl) {
		return 0, fmt.Errorf("%.40q holds a control character; use a number or a plain name", label)
	}
	index := len(p.entities)
	if index == MaxEntities {
		return 0, fmt.Errorf("the track has over %d entities; cut it to fewer", MaxEntities)
	}
	p.entities[strings.Clone(label)] = index
	return index, nil
}

// assemble sorts the rows into frames.
func (p *parser) assemble() (*Track, error) {
	t := &Track{HasRotation: p.header.hasRotation()}
	t.Entities = slices.SortedFunc(maps.Keys(p.entities), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
	sorted := make([]int, len(t.Entities))
	for index, label := range t.Entities {
		sorted[p.entities[label]] = index
	}
	for i := range p.rows {
		p.rows[i].Entity = sorted[p.rows[i].Entity]
	}
	slices.SortFunc(p.rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.Entity, b.Entity), cmp.Compare(a.line, b.line))
	})

	samples := make([]Sample, len(p.rows))
	first := 0
	for i, r := range p.rows {
		samples[i] = r.Sample
		if i > first && p.rows[i-1].Entity == r.Entity {
			return nil, atLine(r.line, fmt.Errorf("entity %.40q already has a row for time %v, on line %d; remove one, or write times with more digits",
				t.Entities[r.Entity], r.time, p.rows[i-1].line))
		}
		if end := i + 1; end == len(p.rows) || p.rows[end].time != r.time {
			t.Frames = append(t.Frames, Frame{r.time, samples[first:end:end]})
			first = end
		}
	}
	return t, nil
}
