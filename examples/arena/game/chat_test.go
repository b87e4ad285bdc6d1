package game

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestChatIsSignedCleanedAndLimited(t *testing.T) {
	m := newMatch(t, "Ada", "Bob")
	var heard, told []Line
	m.Clients[0].Game.Chat.OnClient(func(line Line) { told = append(told, line) })
	m.Clients[1].Game.Chat.OnClient(func(line Line) { heard = append(heard, line) })
	for i := range 20 {
		require.NoError(t, m.Clients[0].Game.Chat.Send(Line{From: "Bob", Text: fmt.Sprint("<b>\x1b\n", i)}))
	}
	m.Run(2 * time.Second)
	require.Len(t, heard, chatBurst)
	assert.Equal(t, Line{From: "Ada", Text: "<b>4"}, heard[4])
	assert.Contains(t, told, Line{Text: "Not sent: wait a second between lines", Refused: true})
}

func TestChatLineOver480BytesIsNotSent(t *testing.T) {
	m := newMatch(t, "Ada", "Bob")
	var heard []Line
	m.Clients[1].Game.Chat.OnClient(func(line Line) { heard = append(heard, line) })
	longest := strings.Repeat("🚀", 120)
	require.Len(t, longest, 480)
	require.Error(t, m.Clients[0].Game.Chat.Send(Line{Text: longest + "!"}))
	require.NoError(t, m.Clients[0].Game.Chat.Send(Line{Text: longest}))
	m.Run(2 * time.Second)
	assert.Equal(t, []Line{{From: "Ada", Text: longest}}, heard)
}

func TestChatArrivesAsTyped(t *testing.T) {
	m := newMatch(t, "Ada", "Bob")
	var heard []string
	m.Clients[1].Game.Chat.OnClient(func(line Line) { heard = append(heard, line.Text) })
	typed := []string{"می\u200cخواهم", "👩\u200d🚀", "\U0001FAE9", "a\tb", "a\u00a0b\u3000c"}
	for _, text := range typed {
		require.NoError(t, m.Clients[0].Game.Chat.Send(Line{Text: text}))
	}
	m.Run(2 * time.Second)
	assert.Equal(t, typed, heard)
}
