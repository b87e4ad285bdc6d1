package track

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var groupedThousands = regexp.MustCompile(`^[+-]?[1-9]\d{0,2},\d{3}$`)

// numbers parses the numbers of one file. It holds the file to one decimal
// mark, so that a thousands separator is never taken for one.
type numbers struct {
	point, comma sighting
	// commaIsDecimal is set by a number whose comma cannot separate thousands.
	commaIsDecimal bool
}

// sighting is the first number that had a certain mark.
type sighting struct {
	line int
	text string
}

func (n *numbers) parse(text string, line int, limit float64) (float64, error) {
	plain := strings.Replace(text, "\u2212", "-", 1)
	points, commas := strings.Count(plain, "."), strings.Count(plain, ",")
	value, err := strconv.ParseFloat(strings.Replace(plain, ",", ".", 1), 64)
	if err != nil || math.IsNaN(value) || strings.ContainsAny(plain, "xX_") {
		return 0, fmt.Errorf("%.40q is not a number; write it like 1234.5, with no unit or thousands separator", text)
	}
	if math.Abs(value) > limit {
		return 0, fmt.Errorf("%.40q is outside ±%g; a track is in seconds and metres", text, limit)
	}
	if points > 0 && n.point.line == 0 {
		n.point = sighting{line, text}
	}
	if commas > 0 {
		if n.comma.line == 0 {
			n.comma = sighting{line, text}
		}
		n.commaIsDecimal = n.commaIsDecimal || !groupedThousands.MatchString(plain)
	}
	if n.point.line > 0 && n.comma.line > 0 {
		return 0, fmt.Errorf("%.40q (line %d) and %.40q (line %d) use different marks; use one decimal mark and no thousands separator",
			n.point.text, n.point.line, n.comma.text, n.comma.line)
	}
	return value, nil
}

// checkCommas refuses a comma-separated file whose commas could all be
// separating thousands. Other delimiters are the sign of a decimal comma.
func (n *numbers) checkCommas(delimiter rune) error {
	if delimiter != ',' || n.comma.line == 0 || n.commaIsDecimal {
		return nil
	}
	return atLine(n.comma.line, fmt.Errorf("%q could be a decimal or thousands; use a decimal point and no thousands separator", n.comma.text))
}

// wholeNumber turns 12.0 into 12, as a spreadsheet may write one label both
// ways. Any other label stays as it is.
func wholeNumber(label string) string {
	whole, fraction, _ := strings.Cut(strings.Replace(label, ",", ".", 1), ".")
	if whole != "" && fraction != "" && strings.Trim(whole, "0123456789") == "" && strings.Trim(fraction, "0") == "" && !groupedThousands.MatchString(label) {
		return whole
	}
	return label
}
