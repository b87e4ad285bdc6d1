package game

import (
	"strings"
	"unicode"

	"github.com/aethernet-go/aether"
)

// A player may say chatBurst lines at once, and then one a second.
const chatBurst = 5

// Line is a line of chat. The server fills in From, which is empty for its own news.
type Line struct {
	From string `net:"maxlen=16"`
	Text string `net:"maxlen=480"`
}

func (g *Game) serveChat() {
	spokenUntil := map[*aether.Client]aether.Tick{}
	g.Net.OnLeave(func(player *aether.Client, _ aether.Reason) { delete(spokenUntil, player) })
	g.Chat.OnServer(func(from *aether.Client, line Line) {
		until := max(spokenUntil[from], g.App.Tick()) + second
		if until > g.App.Tick()+chatBurst*second {
			g.report(g.Chat.SendTo(from, Line{Text: "Not sent: wait a second between lines"}))
		} else if text := printable(line.Text); text != "" {
			spokenUntil[from] = until
			g.report(g.Chat.Broadcast(Line{From: g.Hello.Of(from).Name, Text: text}))
		}
	})
}

func (g *Game) announce(news string) { g.report(g.Chat.Broadcast(Line{Text: news})) }

// printable drops what could pose as another line, or steer a terminal.
func printable(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) && r != unicode.ReplacementChar {
			return r
		}
		return -1
	}, text))
}
