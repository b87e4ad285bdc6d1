//go:build !js

package main

import (
	"fmt"
	"io"
	"os"

	"github.com/aethernet-go/aether/record"
)

// record writes the match to a new file. Call finish when the match is over.
func (s *server) record(path string, out io.Writer) (finish func() error, err error) {
	recorder, err := record.Create(s.game.Net, path, record.Config{})
	if err != nil {
		return nil, fmt.Errorf("cannot record: %w", err)
	}
	began := s.game.App.Tick()
	return func() error {
		switch err := recorder.Close(); {
		case s.game.App.Tick() == began:
			return os.Remove(path) // It is empty, and would be in the next attempt's way.
		case err != nil:
			return fmt.Errorf("%s holds only part of the match: %w", path, err)
		}
		_, _ = fmt.Fprintf(out, "\nWatch the match: go run ./examples/arena -watch %q\n", path)
		return nil
	}, nil
}
