package flight

import (
	"errors"
	"fmt"
)

func positive(name string, v float64) error {
	if v > 0 && finite(v) {
		return nil
	}
	return fmt.Errorf("%s is %v; it must be finite and above 0", name, v)
}

func notNegative(name string, v float64) error {
	if v >= 0 && finite(v) {
		return nil
	}
	return fmt.Errorf("%s is %v; it must be finite and 0 or more", name, v)
}

func fraction(name string, v float64) error {
	if v >= 0 && v <= 1 {
		return nil
	}
	return fmt.Errorf("%s is %v; it must be from 0 to 1", name, v)
}

func point(name string, v vec3) error {
	if finiteVec(v) {
		return nil
	}
	return fmt.Errorf("%s is %v; it must be finite", name, v)
}

// checked is a ready shape or field, which can say what is wrong with it.
type checked interface{ check() error }

func checkIfReady[T any](part T) error {
	if ready, ok := any(part).(checked); ok {
		return ready.check()
	}
	return nil
}

var errNil = errors.New("it is nil; set it or leave it out")
