//go:build !js

package engine

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/aethernet-go/aether/cluster/internal/protocol"
)

// follower reads the directory's changes as the server repeats them, and fetches those that it missed. A watcher of
// the library's would do the same, but lives on one server, and takes longer than a lease to notice that it has died.
type follower struct {
	engine  *Engine
	observe func(key string, value []byte, revision uint64)
	reset   func()
	// last is the newest revision, and current when there was last none newer.
	last    uint64
	current time.Time
}

// Follow reports the whole directory before it returns, and then each change, in order. reset comes before a fresh start.
func (e *Engine) Follow(observe func(key string, value []byte, revision uint64), reset func()) error {
	f, changes := &follower{engine: e, observe: observe, reset: reset, current: time.Now()}, make(chan *nats.Msg, 8192)
	_, err := e.conn.ChanSubscribe(changesSubject+">", changes)
	if err != nil {
		return err
	}
	for start := time.Now(); ; time.Sleep(250 * time.Millisecond) {
		if err = f.catchUp(); err == nil {
			break
		} else if time.Since(start) > startTimeout {
			return fmt.Errorf("aether: the cluster's directory cannot be read from NATS at %s: %w", e.url, err)
		}
	}
	go func() {
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		for behind := false; ; {
			select {
			case <-e.ctx.Done():
				return
			case <-ticker.C:
				behind = f.catchUp() != nil
			case m := <-changes:
				switch revision, _ := strconv.ParseUint(m.Header.Get(jetstream.SequenceHeader), 10, 64); {
				case revision == f.last+1:
					f.take(strings.TrimPrefix(m.Subject, changesSubject), m.Header, m.Data, revision)
				case revision > f.last && !behind:
					behind = f.catchUp() != nil
				}
			}
		}
	}()
	return nil
}

func (f *follower) take(key string, header nats.Header, value []byte, revision uint64) {
	if header.Get("KV-Operation") != "" || len(value) == 0 {
		value = nil
	}
	f.last = revision
	f.observe(key, value, revision)
}

func (f *follower) catchUp() error {
	for {
		ctx, cancel := context.WithTimeout(f.engine.ctx, protocol.Timeout)
		m, err := f.engine.directory.GetMsg(ctx, f.last+1, jetstream.WithGetMsgSubject(keysOf(directoryBucket)+">"))
		cancel()
		switch end := errors.Is(err, jetstream.ErrMsgNotFound); {
		case err != nil && !end:
			return err
		case time.Since(f.current) > markerLife/2: // deletions may have gone unseen
			f.last, f.current = 0, time.Now()
			f.reset()
		case end:
			f.current = time.Now()
			return nil
		default:
			f.take(strings.TrimPrefix(m.Subject, keysOf(directoryBucket)), m.Header, m.Data, m.Sequence)
		}
	}
}
