package webrtc

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/coder/websocket"

	"github.com/aethernet-go/aether/transport/internal/conduit"
)

const (
	firstRedial = 100 * time.Millisecond
	lastRedial  = 5 * time.Second
)

// serveRoom keeps a room open at the broker. Players who have joined do not need it.
func (t *Transport) serveRoom(l *listener) error {
	broker, err := parseURL("BrokerURL", t.cfg.BrokerURL)
	if err != nil {
		return err
	}
	if !t.vouchesFor(broker) {
		return fmt.Errorf("aether: BrokerURL %q is neither HTTPS nor on loopback; use HTTPS, or set InsecureSkipVerify", t.cfg.BrokerURL)
	}
	options, err := t.brokerOptions(broker)
	if err != nil {
		return err
	}
	key := rand.Text()
	room := broker
	room.Path = cmp.Or(room.Path, "/") + "?room=" + roomID(key)
	ctx, cancel := context.WithCancel(context.Background())
	l.invite, l.stopSignalling = l.inviteAt(room), cancel

	go func() {
		for pause, warned := firstRedial, false; ; pause = min(2*pause, lastRedial) {
			var openedAt time.Time
			err := l.hostRoom(ctx, broker.URL(), options, key, &openedAt)
			if ctx.Err() != nil {
				return
			}
			if !openedAt.IsZero() && time.Since(openedAt) > lastRedial {
				pause, warned = firstRedial, false
			}
			// Once for each outage, and in words that fit a hub too.
			if !warned {
				warned = true
				l.Config().Logger.Warn("aether: nobody can join by WebRTC until signalling is back; check that its server runs, and that server's Origins and limits",
					"url", t.cfg.BrokerURL, "error", err)
			}
			select {
			case <-time.After(pause):
			case <-ctx.Done():
				return
			}
		}
	}()
	return nil
}

func (l *listener) hostRoom(ctx context.Context, url string, options *websocket.DialOptions, key string, openedAt *time.Time) error {
	dialing, cancel := context.WithTimeout(ctx, heartbeat)
	defer cancel()
	socket, _, err := websocket.Dial(dialing, "ws"+url[len("http"):], options)
	if err != nil {
		return err
	}
	defer func() { _ = socket.Close(websocket.StatusNormalClosure, "") }()
	*openedAt = time.Now()
	socket.SetReadLimit(maxNote)
	if err := writeNote(ctx, socket, note{Key: key}); err != nil {
		return err
	}
	for {
		request, err := readNote(ctx, socket, 3*heartbeat)
		if err != nil {
			return err
		}
		reply := func(ours description, err error) {
			response := note{ID: request.ID, SDP: ours.String()}
			if err != nil {
				response = note{ID: request.ID, Refusal: new(conduit.Tidy(conduit.Explain(err)))}
			}
			_ = writeNote(ctx, socket, response) // A broken socket fails the next read.
		}
		if request.ID == 0 {
			_ = writeNote(ctx, socket, note{})
		} else if theirs, err := parseDescription(request.SDP); err != nil {
			reply(theirs, err)
		} else {
			l.takeOffer(conduit.Clip(request.Remote, 64), theirs, reply)
		}
	}
}
