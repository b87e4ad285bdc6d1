//go:build !js

package engine

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"

	"github.com/aethernet-go/aether/internal/hostname"
)

// usualAddr stays the same from run to run, so that other nodes find a server that has started again.
const usualAddr = "127.0.0.1:4422"

type embedded struct {
	server *server.Server
	lock   *flock.Flock
}

func embed(dir, addr string, log *slog.Logger) (_ *embedded, err error) {
	host, digits, _ := net.SplitHostPort(cmp.Or(addr, usualAddr))
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || !hostname.Loopback(host) {
		return nil, fmt.Errorf("the embedded NATS has no login, and so cannot listen on %q; use an address like %s, or run NATS by itself and set AETHER_NATS_URL", addr, usualAddr)
	}
	if probe, err := net.Listen("tcp", net.JoinHostPort(host, digits)); err == nil {
		_ = probe.Close()
	} else if port = 0; addr != "" {
		return nil, fmt.Errorf("the embedded NATS cannot listen on %s; choose a free port (%w)", addr, err)
	}
	e := &embedded{lock: flock.New(filepath.Join(dir, "lock"))}
	locked := false
	if err = os.MkdirAll(dir, 0o700); err == nil {
		locked, err = e.lock.TryLock()
	}
	if err != nil {
		return nil, fmt.Errorf("the cluster's data cannot be kept in %q; set Dir or AETHER_NATS_DIR to a folder that can be written (%w)", dir, err)
	} else if !locked {
		return nil, fmt.Errorf("another process keeps its data in %q; set AETHER_NATS_URL to join its cluster, or AETHER_NATS_DIR to another folder", dir)
	}
	e.server, err = server.NewServer(&server.Options{ServerName: "aether", Host: host, Port: cmp.Or(int(port), server.RANDOM_PORT),
		JetStream: true, StoreDir: dir, SyncInterval: time.Second, NoSigs: true})
	if err != nil {
		return nil, errors.Join(err, e.lock.Unlock())
	}
	report := &logger{log: log, fatal: make(chan string, 1)}
	e.server.SetLogger(report, false, false)
	e.server.Start()
	for !e.server.ReadyForConnections(100 * time.Millisecond) {
		select {
		case text := <-report.fatal:
			e.close()
			return nil, fmt.Errorf("the embedded NATS did not start in %q: %s", dir, text)
		default:
		}
	}
	return e, nil
}

func (e *embedded) close() {
	e.server.Shutdown()
	e.server.WaitForShutdown()
	_ = e.lock.Unlock() // the process's end frees it too
}

// logger passes on the server's complaints, and keeps a fatal one from ending the process.
type logger struct {
	log   *slog.Logger
	fatal chan string
}

func (*logger) Noticef(string, ...any) {}
func (*logger) Debugf(string, ...any)  {}
func (*logger) Tracef(string, ...any)  {}

func (l *logger) Warnf(format string, args ...any) {
	l.log.Warn("aether: the embedded NATS warns", "text", fmt.Sprintf(format, args...))
}

func (l *logger) Errorf(format string, args ...any) {
	l.log.Error("aether: the embedded NATS has a fault", "text", fmt.Sprintf(format, args...))
}

func (l *logger) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Sprintf(format, args...):
	default:
		l.Errorf(format, args...)
	}
}
