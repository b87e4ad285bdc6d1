package hubapi

import (
	"strconv"
	"strings"
)

// ZoneRoom returns the ID of the room that is one zone of a kind's world.
func ZoneRoom(kind string, number int) string { return kind + "-" + strconv.Itoa(number) }

// ZoneNumber undoes ZoneRoom, for a world of so many zones.
func ZoneNumber(kind, room string, zones int) (int, bool) {
	number, err := strconv.Atoi(strings.TrimPrefix(room, kind+"-"))
	return number, err == nil && number >= 0 && number < zones && room == ZoneRoom(kind, number)
}
