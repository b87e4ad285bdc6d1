package game

import (
	"strings"
	"unicode"

	"github.com/aethernet-go/aether"
)

// A player may say chatBurst lines at once, and then one a second.
const chatBurst = 5

// Line is a line of chat. The server fills in From, which is empty for its own news.
// It answers each line, in order: with that line, or with why it was Refused.
type Line struct {
	From    string `net:"maxlen=64"`
	Text    string `net:"maxlen=480"`
	Refused bool
}

func (g *Game) serveChat() {
	spokenUntil := map[*aether.Client]aether.Tick{}
	g.Net.OnLeave(func(player *aether.Client, _ aether.Reason) { delete(spokenUntil, player) })
	g.Chat.OnServer(func(from *aether.Client, line Line) {
		until, text := max(spokenUntil[from], g.App.Tick())+second, printable(line.Text)
		switch pilot := g.Pilots.Get(g.shipOf(from)); {
		case pilot == nil: // The player is on the way out.
		case text == "":
			g.report(g.Chat.SendTo(from, Line{Text: "Not sent: the line is empty", Refused: true}))
		case until > g.App.Tick()+chatBurst*second:
			g.report(g.Chat.SendTo(from, Line{Text: "Not sent: wait a second between lines", Refused: true}))
		default:
			spokenUntil[from] = until
			g.report(g.Chat.Broadcast(Line{From: pilot.Name(), Text: text}))
		}
	})
}

func (g *Game) announce(news string) { g.report(g.Chat.Broadcast(Line{Text: news})) }

// printable drops only what could pose as another line, or steer a terminal. A list
// of what to keep would lose joiners, and every character newer than Go's tables.
func printable(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r != '\t' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) {
			return -1
		}
		return r
	}, strings.ToValidUTF8(text, "")))
}
