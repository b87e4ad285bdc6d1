package main

import (
	"image"
	"image/color"
	"strings"
	"unicode"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/ebitenutil"
	"github.com/hajimehoshi/ebiten/v2/inpututil"
	"github.com/hajimehoshi/ebiten/v2/vector"

	"github.com/aethernet-go/aether/examples/football/match"
	"github.com/aethernet-go/aether/transport/nearby"
)

const (
	menuLeft, menuTop, menuWidth, rowHeight = 220, 130, 520, 26
	// The rows of nearby games follow these.
	hostRow, codeRow, fixedRows = 0, 1, 2
	maxListed, codeLength       = 8, 6
)

// menu hosts for friends, and joins them by a code or from the list of nearby games.
type menu struct {
	session *session
	list    *nearby.List // nil where there is no network to look at
	games   []nearby.Game
	row     int
	code    []rune
	problem string
}

func openMenu(s *session) *menu {
	m := &menu{session: s}
	var err error
	if m.list, err = match.Nearby(); err != nil {
		m.problem = err.Error()
	}
	return m
}

func (m *menu) close() {
	if m.list != nil {
		_ = m.list.Close() // There is nothing to do about it.
	}
}

// update reports whether the player has started another match.
func (m *menu) update() bool {
	if m.list != nil {
		m.games = m.list.Games()
		m.games = m.games[:min(len(m.games), maxListed)]
	}
	m.typeCode()
	chosen := inpututil.IsKeyJustPressed(ebiten.KeyEnter)
	switch {
	case inpututil.IsKeyJustPressed(ebiten.KeyUp):
		m.row--
	case inpututil.IsKeyJustPressed(ebiten.KeyDown):
		m.row++
	case inpututil.IsMouseButtonJustPressed(ebiten.MouseButtonLeft):
		for row := range fixedRows + len(m.games) {
			if image.Pt(ebiten.CursorPosition()).In(rowBounds(row)) {
				m.row, chosen = row, row != codeRow || len(m.code) == codeLength
			}
		}
	}
	m.row = min(max(m.row, 0), fixedRows+len(m.games)-1)
	if !chosen {
		return false
	}
	err := m.choose()
	if err != nil {
		m.problem = err.Error()
	}
	return err == nil
}

func (m *menu) typeCode() {
	for _, r := range ebiten.AppendInputChars(nil) {
		if len(m.code) < codeLength && r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			m.row, m.code = codeRow, append(m.code, unicode.ToUpper(r))
		}
	}
	if inpututil.IsKeyJustPressed(ebiten.KeyBackspace) && len(m.code) > 0 {
		m.code = m.code[:len(m.code)-1]
	}
}

func (m *menu) choose() error {
	switch m.row {
	case hostRow:
		return m.session.host(true)
	case codeRow:
		return m.session.join(string(m.code))
	}
	return m.session.join(m.games[m.row-fixedRows].Addr)
}

func rowBounds(row int) image.Rectangle {
	return image.Rect(0, 0, menuWidth, rowHeight).Add(image.Pt(menuLeft, menuTop+(row+1)*rowHeight))
}

func (m *menu) draw(screen *ebiten.Image) {
	rows := []string{"Host a match for friends", "Join by code: " + string(m.code) + strings.Repeat("_", codeLength-len(m.code))}
	for _, game := range m.games {
		rows = append(rows, "Join nearby: "+game.Name)
	}
	footer := m.problem
	if footer == "" && len(m.games) == 0 {
		footer = "No match is on this network yet."
	}
	fill := func(r image.Rectangle, c color.Color) {
		vector.FillRect(screen, float32(r.Min.X), float32(r.Min.Y), float32(r.Dx()), float32(r.Dy()), c, false)
	}
	fill(rowBounds(-1).Union(rowBounds(len(rows)+2)).Inset(-8), night)
	fill(rowBounds(m.row), grass)
	for i, text := range append(append([]string{"Up, Down and Enter choose. Esc goes back."}, rows...), wrap(footer, menuWidth-20)) {
		at := rowBounds(i - 1).Min
		ebitenutil.DebugPrintAt(screen, text, at.X+10, at.Y+5)
	}
}

// wrap breaks text into lines of so many pixels.
func wrap(text string, width int) string {
	const glyphWidth = 6
	var lines []string
	for _, word := range strings.Fields(strings.TrimPrefix(text, "aether: ")) {
		if last := len(lines) - 1; last >= 0 && (len(lines[last])+1+len(word))*glyphWidth <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}
