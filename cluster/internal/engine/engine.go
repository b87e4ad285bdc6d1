//go:build !js

package engine

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/aethernet-go/aether/cluster/internal/protocol"
)

// The names in NATS. What is stored is found by them, so they are for good.
const (
	directoryBucket  = "aether_directory"
	playersBucket    = "aether_players"
	checkpointBucket = "aether_checkpoints"
	changesSubject   = "aether.directory."
	processSubject   = "aether.process."
)

const (
	// markerLife is how long a deletion can be read, after which it takes no room.
	markerLife    = 10 * time.Minute
	objectTimeout = 10 * time.Second
	// startTimeout leaves time for an election.
	startTimeout = 30 * time.Second
)

// Config names a NATS, or with no URL says where to embed one.
type Config struct {
	URL, Credentials string
	Dir, Addr        string
	Log              *slog.Logger
}

// Engine is a connection to NATS. It is safe on any goroutine.
type Engine struct {
	log      *slog.Logger
	url      string
	embedded *embedded
	conn     *nats.Conn
	ctx      context.Context
	cancel   func()

	buckets                 [2]jetstream.KeyValue
	objects                 jetstream.ObjectStore
	directory, objectStream jetstream.Stream
}

// Open connects, and makes the buckets that are missing.
func Open(config Config) (_ *Engine, err error) {
	e := &Engine{log: config.Log}
	if config.URL == "" {
		if e.embedded, err = embed(config.Dir, config.Addr, config.Log); err != nil {
			return nil, fmt.Errorf("aether: %w", err)
		}
		config.URL, config.Credentials = e.embedded.server.ClientURL(), ""
	}
	e.ctx, e.cancel = context.WithCancel(context.Background())
	e.url = withoutLogin(config.URL)
	// Nothing is buffered while the connection is down, so that an operation fails at once.
	options := []nats.Option{nats.Name("aether"), nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond), nats.ReconnectBufSize(-1),
		nats.PingInterval(2 * time.Second), nats.IgnoreAuthErrorAbort(), nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { e.log.Warn("aether: the connection to NATS is lost", "error", err) }),
		nats.ReconnectHandler(func(*nats.Conn) { e.log.Info("aether: the connection to NATS is back") }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			e.log.Warn("aether: NATS reports an error", "error", err)
		})}
	if config.Credentials != "" {
		options = append(options, nats.UserCredentials(config.Credentials))
	}
	if e.conn, err = nats.Connect(config.URL, options...); err != nil {
		e.Close()
		return nil, fmt.Errorf("aether: cannot connect to NATS at %s; check AETHER_NATS_URL and AETHER_NATS_CREDS, or unset them to embed a server (%s)", e.url, withoutLogin(err.Error()))
	}
	for start := time.Now(); ; time.Sleep(250 * time.Millisecond) {
		if err = e.openBuckets(); err == nil {
			return e, nil
		}
		// One server holds no election, so waiting would not help.
		if e.conn.ConnectedClusterName() == "" || time.Since(start) > startTimeout {
			e.Close()
			return nil, fmt.Errorf("aether: NATS at %s cannot keep the cluster's data; it needs a recent version with JetStream on, and in a cluster three servers (%w)", e.url, err)
		}
	}
}

func withoutLogin(text string) string {
	return regexp.MustCompile(`[^/,\s"]*@`).ReplaceAllString(text, "")
}

// openBuckets leaves one that exists as it is, since an operator may have changed its replicas or limits.
func (e *Engine) openBuckets() error {
	js, err := jetstream.New(e.conn)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(e.ctx, 5*time.Second)
	defer cancel()
	replicas := 1
	if e.conn.ConnectedClusterName() != "" {
		replicas = 3
	}
	for i, config := range []jetstream.KeyValueConfig{
		protocol.Directory: {Bucket: directoryBucket, RePublish: &jetstream.RePublish{Source: keysOf(directoryBucket) + ">", Destination: changesSubject + ">"}},
		protocol.Players:   {Bucket: playersBucket},
	} {
		config.Replicas, config.LimitMarkerTTL = replicas, markerLife
		if e.buckets[i], err = js.KeyValue(ctx, config.Bucket); errors.Is(err, jetstream.ErrBucketNotFound) {
			e.buckets[i], err = js.CreateKeyValue(ctx, config)
		}
		if err != nil {
			return err
		}
	}
	if e.objects, err = js.ObjectStore(ctx, checkpointBucket); errors.Is(err, jetstream.ErrBucketNotFound) {
		e.objects, err = js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: checkpointBucket, Replicas: replicas})
	}
	if err == nil {
		e.directory, err = js.Stream(ctx, "KV_"+directoryBucket)
	}
	if err == nil {
		e.objectStream, err = js.Stream(ctx, "OBJ_"+checkpointBucket)
	}
	return err
}

func keysOf(bucket string) string { return "$KV." + bucket + "." }

// URL returns the servers' addresses, with no login.
func (e *Engine) URL() string { return e.url }

// Connected reports whether there is a connection now.
func (e *Engine) Connected() bool { return e.conn.IsConnected() }

// Close ends the connection, and the embedded server.
func (e *Engine) Close() {
	e.cancel()
	if e.conn != nil {
		e.conn.Close()
	}
	if e.embedded != nil {
		e.embedded.close()
	}
}

// Serve passes on what other processes ask of this one.
func (e *Engine) Serve(name string, handle func(request []byte, reply func([]byte))) error {
	_, err := e.conn.Subscribe(processSubject+name, func(m *nats.Msg) {
		handle(m.Data, func(answer []byte) {
			go func() { // publishing can block
				if err := m.Respond(answer); errors.Is(err, nats.ErrMaxPayload) {
					e.log.Warn("aether: an answer is too large for NATS", "bytes", len(answer))
				}
			}()
		})
	})
	return errors.Join(err, e.conn.Flush())
}

// Do carries out an operation, and waits for it.
func (e *Engine) Do(op protocol.Op) (result protocol.Result) {
	timeout := protocol.Timeout
	if op.Verb == protocol.GetObject || op.Verb == protocol.PutObject {
		timeout = objectTimeout
	}
	ctx, cancel := context.WithTimeout(e.ctx, timeout)
	defer cancel()
	var err error
	switch bucket := e.buckets[op.Bucket]; op.Verb {
	case protocol.Get:
		var entry jetstream.KeyValueEntry
		if entry, err = bucket.Get(ctx, op.Key); err == nil {
			result.Value, result.Revision = entry.Value(), entry.Revision()
		}
	case protocol.Put:
		if op.Revision == 0 {
			result.Revision, err = bucket.Create(ctx, op.Key, op.Value)
		} else {
			result.Revision, err = bucket.Update(ctx, op.Key, op.Value, op.Revision)
		}
	case protocol.Delete:
		err = bucket.Purge(ctx, op.Key, jetstream.LastRevision(op.Revision), jetstream.PurgeTTL(markerLife))
	case protocol.GetObject:
		result.Value, err = e.objects.GetBytes(ctx, op.Key)
	case protocol.PutObject:
		_, err = e.objects.PutBytes(ctx, op.Key, op.Value)
	case protocol.DeleteObject:
		// A deleted object leaves a marker for ever, and each checkpoint has a name of its own.
		if err = e.objects.Delete(ctx, op.Key); err == nil {
			err = e.objectStream.Purge(ctx, jetstream.WithPurgeSubject("$O."+checkpointBucket+".M."+base64.URLEncoding.EncodeToString([]byte(op.Key))))
		}
	case protocol.Ask:
		var reply *nats.Msg
		if reply, err = e.conn.RequestWithContext(ctx, processSubject+op.Key, op.Value); err == nil {
			result.Value = reply.Data
		}
	}
	result.Err = explain(err)
	return result
}

func explain(err error) error {
	refusal, _ := errors.AsType[*jetstream.APIError](err)
	switch {
	case errors.Is(err, jetstream.ErrKeyNotFound), errors.Is(err, jetstream.ErrObjectNotFound):
		return protocol.ErrAbsent
	case refusal != nil && (refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant):
		return protocol.ErrConflict
	case errors.Is(err, nats.ErrReconnectBufExceeded):
		return errors.New("there is no connection")
	}
	return err
}
