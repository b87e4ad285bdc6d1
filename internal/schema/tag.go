package schema

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Tag is a parsed `net` struct tag: its options by name. A flag has the value 1.
type Tag struct {
	Skip    bool
	Group   string
	Options map[string]float64
}

const (
	numberOptions = "step min max bits enum maxlen tolerance"
	flagOptions   = "owner press snap angle quat exact"
)

// ParseTag reads the text of a `net` tag.
func ParseTag(text string) (Tag, error) {
	tag := Tag{Options: map[string]float64{}}
	if text = strings.TrimSpace(text); text == "" || text == "-" {
		tag.Skip = text == "-"
		return tag, nil
	}
	for option := range strings.SplitSeq(text, ",") {
		key, value, hasValue := strings.Cut(option, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if tag.has(key) || key == "group" && tag.Group != "" {
			return tag, fmt.Errorf("the tag gives %s twice; remove one", key)
		}
		switch {
		case key == "group":
			if value == "" {
				return tag, errors.New("group needs a name, as in group=motion")
			}
			tag.Group = value
		case slices.Contains(strings.Fields(flagOptions), key):
			if hasValue {
				return tag, fmt.Errorf("%s takes no value; write it alone", key)
			}
			tag.Options[key] = 1
		case slices.Contains(strings.Fields(numberOptions), key):
			number, err := strconv.ParseFloat(value, 64)
			if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
				return tag, fmt.Errorf("%s=%q is not a number; write it as in %s=8", key, value, key)
			}
			if number == 0 {
				number = 0 // and not -0, which would describe another schema
			}
			tag.Options[key] = number
		default:
			return tag, fmt.Errorf("unknown tag option %q; use one of: %s group %s", key, numberOptions, flagOptions)
		}
	}
	return tag, tag.check()
}

func (t Tag) check() error {
	for _, whole := range []struct {
		key   string
		limit float64
	}{{"bits", 64}, {"enum", 1 << 31}, {"maxlen", MaxBytes}} {
		if v, ok := t.Options[whole.key]; ok && (v < 1 || v > whole.limit || v != math.Trunc(v)) {
			return fmt.Errorf("%s=%g is out of range; use a whole number from 1 to %.0f", whole.key, v, whole.limit)
		}
	}
	switch o := t.Options; {
	case t.has("step") && (o["step"] < 1e-12 || o["step"] > 1e12):
		return fmt.Errorf("step=%g is out of range; use 1e-12 to 1e12", o["step"])
	case o["tolerance"] < 0:
		return errors.New("tolerance is negative; use zero or more")
	case t.has("min") != t.has("max"):
		return errors.New("a range needs both min and max")
	case t.has("min") && o["min"] >= o["max"]:
		return fmt.Errorf("min=%g is not below max=%g", o["min"], o["max"])
	}
	return nil
}

func (t Tag) has(key string) bool {
	_, ok := t.Options[key]
	return ok
}

// over returns t with the options of an enclosing field filled in. A field
// that states its own precision takes none of the enclosing one's.
func (t Tag) over(outer Tag) Tag {
	precision := []string{"step", "min", "max", "bits", "enum", "exact"}
	own := slices.ContainsFunc(precision, t.has)
	merged := Tag{Group: t.Group, Options: map[string]float64{}}
	if merged.Group == "" {
		merged.Group = outer.Group
	}
	for key, value := range outer.Options {
		if !own || !slices.Contains(precision, key) {
			merged.Options[key] = value
		}
	}
	for key, value := range t.Options {
		merged.Options[key] = value
	}
	return merged
}
