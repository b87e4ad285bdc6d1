package inspect

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/netid"
)

// question is what one request wants to see.
type question struct {
	player                   aether.ClientID
	entity                   aether.NetworkID
	firstPlayer, firstEntity int
	filter                   string
	// answer has room for the report, so that the app never waits for a browser.
	answer    chan *report
	abandoned <-chan struct{}
}

// parseQuestion gives a line for each wrong choice, which starts with its name so that the page can drop it.
func parseQuestion(query url.Values) (question, error) {
	var problems []error
	number := func(name string, bits int) uint64 {
		n, err := strconv.ParseUint(cmp.Or(query.Get(name), "0"), 10, bits)
		if err != nil {
			problems = append(problems, fmt.Errorf("%s must be a whole number below 2^%d", name, bits))
		}
		return n
	}
	q := question{player: aether.ClientID(number("player", 64)), firstPlayer: int(number("firstPlayer", 30)), firstEntity: int(number("firstEntity", 30))}
	q.filter = strings.TrimSpace(query.Get("filter"))
	var err error
	q.entity, err = parseID(strings.TrimSpace(query.Get("entity")))
	return q, errors.Join(append(problems, err)...)
}

// parseID undoes NetworkID.String.
func parseID(text string) (aether.NetworkID, error) {
	prefix, rest, found := strings.Cut(text, ":")
	if !found {
		prefix, rest = "0", cmp.Or(text, "0")
	}
	indexText, generationText, _ := strings.Cut(rest, ".")
	server, serverErr := strconv.ParseUint(prefix, 10, 16)
	index, indexErr := strconv.ParseUint(indexText, 10, 24)
	generation, generationErr := strconv.ParseUint(cmp.Or(generationText, "0"), 10, 24)
	if cmp.Or(serverErr, indexErr, generationErr) != nil {
		return 0, errors.New("entity must be a network ID, such as 12.0")
	}
	return netid.New(uint16(server), uint32(generation), uint32(index)), nil
}
