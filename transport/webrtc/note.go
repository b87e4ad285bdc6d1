package webrtc

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/aethernet-go/aether/transport"
)

const (
	heartbeat = 15 * time.Second
	maxNote   = 2 * maxDescription
)

// note is a message on the WebSocket between a host and its broker. The host
// opens with its Key. The broker then sends offers, and heartbeats with no ID,
// and the host answers each under the same ID.
type note struct {
	Key     string            `json:"key,omitempty"`
	ID      uint64            `json:"id,omitempty"`
	Remote  string            `json:"remote,omitempty"`
	SDP     string            `json:"sdp,omitempty"`
	Refusal *transport.Reason `json:"refusal,omitempty"`
}

// roomID is public, while the key that it comes from is the host's secret. So a
// host knows its address at once, keeps it across reconnections, and no guest can take it.
func roomID(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:16])
}

func readNote(ctx context.Context, socket *websocket.Conn, within time.Duration) (n note, err error) {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	err = wsjson.Read(ctx, socket, &n)
	return n, err
}

func writeNote(ctx context.Context, socket *websocket.Conn, n note) error {
	ctx, cancel := context.WithTimeout(ctx, heartbeat)
	defer cancel()
	return wsjson.Write(ctx, socket, n)
}
