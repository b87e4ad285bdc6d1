//go:build !js

package cluster_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/lobby"
)

var keep = flag.String("keep", "", "write what a cluster stores to this new file, for testdata")

// buckets is all that a cluster has in NATS, by bucket and key.
type buckets struct {
	Values  map[string]map[string]json.RawMessage
	Objects map[string][]byte
}

func (r *rig) jetStream() (jetstream.JetStream, jetstream.ObjectStore) {
	conn, err := nats.Connect(r.hub.Status().NATSURL)
	require.NoError(r, err)
	r.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	require.NoError(r, err)
	objects, err := js.ObjectStore(r.Context(), "aether_checkpoints")
	require.NoError(r, err)
	return js, objects
}

func (r *rig) dump() buckets {
	js, objects := r.jetStream()
	b := buckets{map[string]map[string]json.RawMessage{"aether_directory": {}, "aether_players": {}}, map[string][]byte{}}
	for name, values := range b.Values {
		bucket, err := js.KeyValue(r.Context(), name)
		require.NoError(r, err)
		keys, _ := bucket.Keys(r.Context())
		for _, key := range keys {
			if entry, err := bucket.Get(r.Context(), key); err == nil {
				values[key] = entry.Value()
			}
		}
	}
	infos, _ := objects.List(r.Context())
	for _, info := range infos {
		b.Objects[info.Name], _ = objects.GetBytes(r.Context(), info.Name)
	}
	return b
}

func (r *rig) restore(file string, damage func(*buckets)) {
	var b buckets
	data, err := os.ReadFile(file)
	require.NoError(r, err)
	require.NoError(r, json.Unmarshal(data, &b))
	damage(&b)
	js, objects := r.jetStream()
	for name, data := range b.Objects {
		_, err := objects.PutBytes(r.Context(), name, data)
		require.NoError(r, err)
	}
	for name, values := range b.Values {
		bucket, err := js.KeyValue(r.Context(), name)
		require.NoError(r, err)
		for key, value := range values {
			_, err := bucket.Put(r.Context(), key, value)
			require.NoError(r, err)
		}
	}
}

// returns holds a cluster to what the test below leaves in one.
func (r *rig) returns() {
	ann := r.player(1)
	room := ann.enter(lobby.Request{})
	assert.Equal(r, lobby.Room{ID: "vault", Kind: "town", Properties: map[string]string{"map": "crypt"}, Players: 1, MaxPlayers: 16, Private: true, Lasting: true}, room)
	assert.Equal(r, []Purse{{1, 7}}, all[Purse](&ann.world))
	assert.Len(r, all[Gem](&ann.world), 1)
	assert.EqualValues(r, 2, ann.well().Wishes)
}

func TestOneProcessStartsAgainFromItsFolder(t *testing.T) {
	r := newRig(t, cluster.Config{})
	node := r.node(cluster.Config{})
	_, err := node.Open(t.Context(), lobby.Request{Kind: "town", Room: "vault", Private: true, Properties: map[string]string{"map": "crypt"}})
	require.NoError(t, err)
	ann, bob := r.player(1), r.player(2)
	bob.enter(lobby.Request{Kind: "menu"})
	ann.enter(match)
	ann.lands(func() { ann.order("go", " vault") })
	ann.order("wish", "")
	ann.order("wish", "")
	ann.earn(7)
	ann.Leave()
	r.until("she has left", func() bool { return node.Status().Players == 1 })
	require.NoError(t, node.Close())

	r.until("only the last checkpoint is left", func() bool { return len(r.dump().Objects) == 1 })
	stored := r.dump()
	assert.Len(t, stored.Values["aether_players"], 1, "a player with no character leaves no record")
	if *keep != "" {
		data, _ := json.MarshalIndent(stored, "", "\t")
		require.NoError(t, os.WriteFile(*keep, append(data, '\n'), 0o644))
	}
	require.NoError(t, r.hub.Close())
	r.startHub(cluster.Config{Kinds: verbs{}.kinds()})
	r.returns()
}

func TestWhatEarlierReleasesStoredOpens(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob("testdata/v*.json")
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			r := newRig(t, cluster.Config{})
			r.restore(file, func(*buckets) {})
			r.node(cluster.Config{})
			r.returns()
		})
	}
}

func TestWhatCannotBeReadIsRefusedAndKept(t *testing.T) {
	r := newRig(t, cluster.Config{})
	var damaged buckets
	r.restore("testdata/v1.json", func(b *buckets) {
		for name, data := range b.Objects {
			b.Objects[name] = data[:len(data)/2]
		}
		b.Values["aether_players"]["2"] = []byte(`{"format":1,"kept":true,"character":"bm9uc2Vuc2U="}`)
		b.Values["aether_players"]["3"] = []byte(`{"format":2}`)
		damaged = *b
	})
	node := r.node(cluster.Config{})
	assert.ErrorIs(t, r.playerWith(aether.Config{ClientID: 1}, lobby.Config{Timeout: 1}).try(lobby.Request{}), lobby.ErrUnavailable)
	bob := r.player(2)
	bob.Join(match)
	r.until("he is told", func() bool { return strings.Contains(bob.net.Reason().Text, "cannot load the player's character") })
	assert.ErrorContains(t, r.player(3).try(match), "update the build")
	require.NoError(t, node.Close())

	assert.Contains(t, r.log.String(), "its checkpoint, which is kept")
	after := r.dump()
	assert.Equal(t, damaged.Objects, after.Objects)
	assert.Contains(t, string(after.Values["aether_players"]["2"]), "bm9uc2Vuc2U=")
	assert.JSONEq(t, `{"format":2}`, string(after.Values["aether_players"]["3"]))
}
