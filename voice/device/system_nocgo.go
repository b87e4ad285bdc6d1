//go:build !cgo

package device

import "errors"

var unsupported = errors.New("voice needs a build with cgo; install a C compiler and set CGO_ENABLED=1, or in a browser use package webaudio")

type system struct{}

func (system) open(string, bool, func([]float32)) (stop func(), err error) { return nil, unsupported }
