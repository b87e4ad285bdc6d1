package game

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// MaxName is in characters, each of up to utf8.UTFMax bytes.
const MaxName = 16

// CheckName says what is wrong with a name, in words for its player. An empty one leaves the choice to the server.
func CheckName(name string) error {
	switch length := utf8.RuneCountInString(name); {
	case name == "":
	case length > MaxName:
		return fmt.Errorf("that name has %d characters, and the limit is %d", length, MaxName)
	// A name stands inside other lines, whose direction it must not change.
	case printable(name) != name || strings.ContainsFunc(name, func(r rune) bool { return r == '\t' || unicode.Is(unicode.Bidi_Control, r) }):
		return errors.New("a name cannot hold control characters, or start or end with a space")
	case appearance(name) == "":
		return errors.New("a name needs a character that can be seen")
	}
	return nil
}

// appearance is the same for names that differ only in case, spacing, encoding or what cannot be seen.
func appearance(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.White_Space, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(name))
}
