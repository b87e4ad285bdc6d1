package voice_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/voice"
)

func (r *rig) enter(t *testing.T, instance uint32, players ...*node) {
	require.NoError(t, r.Server.Net.SetInstance(instance, true))
	for _, n := range players {
		r.Player(n).JoinRoom(instance)
		aether.Set(r.Server.Net, r.bodies[id(n)], components.Relevance{Room: instance})
	}
}

func TestNearbySpeechStaysInItsInstance(t *testing.T) {
	r := newRig(t, aethertest.Options{Clients: 5, Host: true}, voice.Config{})
	c := r.Clients
	r.enter(t, 1, c[0], c[1])
	r.enter(t, 2, c[2], r.Server)
	r.talk(c...)
	assert.Equal(t, []int{1}, r.heardBy(c[0]))
	assert.Equal(t, []int{2}, r.heardBy(r.Server))
	assert.Empty(t, r.heardBy(c[2]))
	assert.Equal(t, []int{4}, r.heardBy(c[3]), "the open world")
}

func TestAPlayerDoesNotHearFromABodyThatWasLeftOutside(t *testing.T) {
	r := newRig(t, aethertest.Options{Clients: 2}, voice.Config{})
	listener, speaker := r.Clients[0], r.Clients[1]
	r.enter(t, 1, speaker)
	r.Player(listener).JoinRoom(1)
	r.talk(speaker)
	assert.Empty(t, r.heardBy(listener))
	r.Player(listener).Spawn(r.Server.Game.transform.ID())
	r.Run(300 * time.Millisecond)
	assert.Equal(t, []int{1}, r.heardBy(listener))
}

func TestATeamsChannelReachesAcrossInstancesWithNoPosition(t *testing.T) {
	const team = 9
	r := newRig(t, aethertest.Options{Clients: 1, Host: true}, voice.Config{})
	speaker := r.Clients[0]
	r.Player(speaker).JoinRoom(team)
	r.Player(r.Server).JoinRoom(team)
	r.enter(t, 1, speaker)
	speaker.Game.SetChannel(team)
	r.talk(speaker)
	heard := r.voices(t, r.Server)
	require.Contains(t, heard, id(speaker))
	assert.False(t, heard[id(speaker)].Located)
}
