package record

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/aethernet-go/aether"
)

// ErrTooSlow is wrapped in the error of a recording whose writer fell behind by more than Config.Backlog.
var ErrTooSlow = errors.New("record: the recording stopped, because writing fell behind")

const (
	defaultKeyFrames = 5 * time.Second
	defaultBacklog   = 128 << 20
)

// Config tune a recording. The zero value works.
type Config struct {
	// KeyFrames is the least time between key frames, which seeking starts from: 5 s.
	KeyFrames time.Duration
	// Backlog bounds the bytes that wait to be encoded or written: 128 MiB. Past it the recording stops.
	Backlog int
	// OnError is called on the app's goroutine if the recording stops by itself. The error is logged too.
	OnError func(error)
}

// Recorder writes a match to a file. The tick only copies what has changed;
// one goroutine encodes and compresses, and another writes.
type Recorder struct {
	net    *aether.Plugin
	config Config
	stop   func()

	frames  *queue[*aether.StateFrame]
	spare   chan *aether.StateFrame
	chunks  *queue[[]byte]
	backlog atomic.Int64
	err     atomic.Pointer[error]
	done    chan struct{}
}

// Create records to a new file, which it closes at the end. It never overwrites one.
func Create(net *aether.Plugin, path string, config Config) (*Recorder, error) {
	if err := config.check(net); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, fmt.Errorf("record: %w; give a new name in a folder that exists", err)
	}
	return start(net, file, config, file.Close), nil
}

// Start records to a writer, from the next tick on: a server's whole world, or what a client shows.
// The writer is the recorder's until Close, which leaves it open.
func Start(net *aether.Plugin, to io.Writer, config Config) (*Recorder, error) {
	if to == nil {
		return nil, errors.New("record: the writer is nil; pass one")
	}
	if err := config.check(net); err != nil {
		return nil, err
	}
	return start(net, to, config, func() error { return nil }), nil
}

func attached(net *aether.Plugin) error {
	if net == nil || net.App() == nil {
		return errors.New("record: the plugin has no app; call app.AddPlugin first")
	}
	return nil
}

func (o Config) check(net *aether.Plugin) error {
	if o.KeyFrames < 0 || o.Backlog < 0 {
		return errors.New("record: Config.KeyFrames or Config.Backlog is negative; use zero for the default")
	}
	return attached(net)
}

func start(net *aether.Plugin, to io.Writer, config Config, closeFile func() error) *Recorder {
	config.KeyFrames, config.Backlog = cmp.Or(config.KeyFrames, defaultKeyFrames), cmp.Or(config.Backlog, defaultBacklog)
	r := &Recorder{net: net, config: config, frames: newQueue[*aether.StateFrame](), chunks: newQueue[[]byte](),
		spare: make(chan *aether.StateFrame, 2), done: make(chan struct{})}
	go r.encode()
	go r.write(to, closeFile)
	r.stop = net.WatchState(r.take)
	net.App().OnClose(func() {
		if r.stop != nil && r.Close() != nil {
			r.complain()
		}
	})
	return r
}

func (r *Recorder) take(frame *aether.StateFrame) *aether.StateFrame {
	if r.backlog.Load() > int64(r.config.Backlog) {
		r.fail(fmt.Errorf("%w by more than %d bytes; use a faster disk, or raise Config.Backlog", ErrTooSlow, r.config.Backlog))
	}
	if r.Err() != nil {
		r.end()
		r.complain()
		return nil
	}
	r.backlog.Add(int64(frame.Size()))
	r.frames.push(frame)
	select {
	case spare := <-r.spare:
		return spare
	default:
		return nil
	}
}

func (r *Recorder) encode() {
	defer r.chunks.close()
	a, failed := assembler{keyEvery: r.config.KeyFrames}, error(nil)
	emit := func(chunk []byte, err error) error {
		if len(chunk) > 0 {
			r.backlog.Add(int64(len(chunk)))
			r.chunks.push(chunk)
		}
		r.fail(err)
		return err
	}
	r.frames.drain(func(frame *aether.StateFrame) {
		if failed == nil {
			failed = emit(a.add(nil, frame))
		}
		r.backlog.Add(-int64(frame.Size()))
		select {
		case r.spare <- frame:
		default:
		}
	})
	switch {
	case failed != nil && !errors.Is(failed, errOtherMatch):
	case errors.Is(r.Err(), ErrTooSlow):
		// Without its end, the file says that it is cut.
		_ = emit(a.flush(nil))
	default:
		_ = emit(a.finish(nil))
	}
}

func (r *Recorder) write(to io.Writer, closeFile func() error) {
	defer close(r.done)
	var err error
	r.chunks.drain(func(chunk []byte) {
		if err == nil {
			err = writeAll(to, chunk)
			r.fail(writeFailure(err))
		}
		r.backlog.Add(-int64(len(chunk)))
	})
	r.fail(writeFailure(closeFile()))
}

func writeAll(to io.Writer, data []byte) error {
	n, err := to.Write(data)
	if err == nil && n < len(data) {
		return io.ErrShortWrite
	}
	return err
}

func writeFailure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("record: the recording stopped, and plays up to its last whole block: %w", err)
}

func (r *Recorder) fail(err error) {
	if err != nil {
		first := err
		r.err.CompareAndSwap(nil, &first)
	}
}

func (r *Recorder) complain() {
	if r.net.Logger().Error("record: the recording has failed", "error", r.Err()); r.config.OnError != nil {
		r.config.OnError(r.Err())
	}
}

func (r *Recorder) end() {
	if r.stop != nil {
		r.stop()
		r.stop = nil
		r.frames.close()
	}
}

// Err returns why the recording stopped by itself, or nil. It is safe on any goroutine.
func (r *Recorder) Err() error {
	if err := r.err.Load(); err != nil {
		return *err
	}
	return nil
}

// Stop ends the recording without waiting. The channel is closed once all is written; Err then has the outcome.
func (r *Recorder) Stop() <-chan struct{} {
	r.end()
	return r.done
}

// Close ends the recording, waits until all is written, and returns Err. Closing the app does it too.
func (r *Recorder) Close() error {
	<-r.Stop()
	return r.Err()
}
