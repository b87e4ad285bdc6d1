//go:build !js

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/record"
)

// maxRecording bounds a file, because the page holds all of it in memory.
const maxRecording = 256 << 20

// watch serves a page that plays a recording. There is no match: the page's client does it all.
func watch(ctx context.Context, path string, o options, out io.Writer) error {
	recording, info, err := readRecording(path)
	if err != nil {
		return fmt.Errorf("cannot watch %s: %w\nGive -watch a file that -record wrote", path, err)
	}
	s, err := openSite(o)
	if err != nil {
		return err
	}
	defer s.close()
	s.addFile("match.aerec", recording)
	_, _ = fmt.Fprintln(out, "Building the browser's client…")
	if err := s.addPage(ctx, o.client, func(*http.Request) session { return session{Recording: "match.aerec"} }); err != nil {
		return err
	}
	if info.Cut {
		_, _ = fmt.Fprintln(out, "The recording is cut short. It plays as far as it is whole.")
	}
	_, _ = fmt.Fprintf(out, "\n  Watch %v of play at %s\n", info.Duration().Round(time.Second), s.url)
	s.start()
	<-ctx.Done()
	return nil
}

// readRecording reads every frame, so that damage is reported now and not halfway through.
func readRecording(path string) (recording []byte, info record.Info, err error) {
	switch stat, err := os.Stat(path); {
	case err != nil:
		return nil, info, err
	case !stat.Mode().IsRegular():
		return nil, info, errors.New("it is not a file")
	case stat.Size() > maxRecording:
		return nil, info, fmt.Errorf("it is larger than the %d MiB that a page will load", maxRecording>>20)
	}
	if recording, err = os.ReadFile(path); err != nil {
		return nil, info, err
	}
	reader, err := record.Open(bytes.NewReader(recording))
	if err != nil {
		return nil, info, err
	}
	info = reader.Info()
	if !slices.ContainsFunc(info.Types, func(t *aether.StateType) bool { return t.Name == "Pilot" }) {
		return nil, info, errors.New("it is from another game")
	}
	for err == nil {
		_, err = reader.Next()
	}
	if !errors.Is(err, io.EOF) {
		return nil, info, err
	}
	return recording, info, nil
}
