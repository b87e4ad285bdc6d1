//go:build !js

package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/record"
)

// recording is a match's file. It is made at once, so that a bad name is reported
// before the client is built, and written to from when players can join.
type recording struct {
	file     *os.File
	recorder *record.Recorder
	net      *aether.Plugin
	began    aether.Tick
}

func createRecording(path string) (*recording, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot record: %w; give a new name in a folder that exists", err)
	}
	return &recording{file: file}, nil
}

// start must run on the room's goroutine.
func (r *recording) start(net *aether.Plugin) (err error) {
	r.net, r.began = net, net.App().Tick()
	r.recorder, err = record.Start(net, r.file, record.Config{})
	return err
}

// finish must come after the room has ended.
func (r *recording) finish(out io.Writer) error {
	path := r.file.Name()
	if r.recorder == nil || r.net.App().Tick() == r.began {
		return errors.Join(r.file.Close(), os.Remove(path)) // It is empty, and would be in the next attempt's way.
	}
	if err := errors.Join(r.recorder.Close(), r.file.Close()); err != nil {
		return fmt.Errorf("%s holds only part of the match: %w", path, err)
	}
	_, _ = fmt.Fprintf(out, "\nWatch the match: go run ./examples/arena -watch %q\n", path)
	return nil
}
