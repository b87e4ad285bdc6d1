package protocol

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/cluster/internal/task"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/netid"
)

// calm is one node with no faults.
func calm(t *testing.T) (*story, *process) {
	s := &story{network: newNetwork(1)}
	t.Cleanup(s.close)
	s.truth = truth{net: s.network, newest: map[string]*replica{}, counts: map[string]int{}}
	node := s.newNode()
	s.run(time.Second)
	return s, node
}

func (s *story) find(p *process, q Query) (a hubapi.Answer) {
	p.start(func(t *task.Task) { a = p.Find(t, q) })
	s.run(200 * time.Millisecond)
	return a
}

func TestSeatThatNobodyTakesIsFreed(t *testing.T) {
	s, node := calm(t)
	first := s.find(node, Query{Player: 1, Request: hubapi.Request{Kind: "match", Party: []netid.ClientID{2}}})
	third := Query{Player: 3, Request: hubapi.Request{Room: first.Room.ID}}
	s.run(TicketLife - 2*time.Second)
	assert.Equal(t, hubapi.Full, s.find(node, third).Error.Code)
	s.run(3 * time.Second)
	assert.Nil(t, s.find(node, third).Error)

	serial, _ := Tickets{}.Check(first.Ticket, 1)
	var refusal *hubapi.Error
	node.start(func(t *task.Task) { _, refusal = node.node.Present(t, serial) })
	assert.EqualError(t, refusal, hubapi.NoSeat)
}

func TestRoomsStopAtTheirLimitAndListsAtTheirs(t *testing.T) {
	s, node := calm(t)
	for i := range 101 {
		a := s.find(node, Query{Player: 1, Request: hubapi.Request{Kind: "town", Properties: map[string]string{fmt.Sprint(i): "x"}}})
		require.Equal(t, i == 100, a.Error != nil && a.Error.Code == hubapi.Full, i)
	}
	assert.Len(t, node.View.index.shapes, maxShapes)
	assert.Len(t, node.List(Query{Request: hubapi.Request{Kind: "town"}}).Rooms, hubapi.MaxListed)
	assert.Len(t, node.List(Query{Request: hubapi.Request{Kind: "town", Properties: map[string]string{"3": "x"}}}).Rooms, 1)
}

func TestTicketIsForOnePlayerAndOneNode(t *testing.T) {
	ticket := Tickets{1}.sign(5, 7)
	sound := func(key Tickets, ticket []byte, player netid.ClientID) bool {
		_, ok := key.Check(ticket, player)
		return ok
	}
	assert.True(t, sound(Tickets{1}, ticket, 7))
	assert.False(t, sound(Tickets{1}, ticket, 8) || sound(Tickets{2}, ticket, 7))
	for i := range ticket {
		ticket[i]++
		assert.False(t, sound(Tickets{1}, ticket, 7) || sound(Tickets{1}, ticket[:i], 7))
		ticket[i]--
	}
}

// FuzzCall gives the bytes to each reader: as a player's call, another process's question, and what is stored.
func FuzzCall(f *testing.F) {
	f.Add([]byte(`{"client":1,"kind":"match","properties":{"a":"b"},"party":[2]}`))
	f.Add([]byte(`{"client":1,"room":"north","leader":0}`))
	f.Add([]byte(`{"reserve":{"room":"a","start":{"kind":"town"},"make":true,"players":[1,1]}}`))
	f.Add([]byte(`{"format":1,"node":"P000-1","id":"a","kind":"town","lasting":true,"checkpoint":"a/b/1"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, node := calm(t)
		var call hubapi.Call
		if json.Unmarshal(data, &call) == nil {
			a := s.find(node, Query{Request: call.Request, Player: max(call.Client, 1), Version: call.Version, From: call.From})
			require.True(t, a.Error != nil || a.Ticket != nil && a.Room.Players <= a.Room.MaxPlayers)
			for key := range s.keys[Directory] {
				require.Regexp(t, `^(node\.P000-1|room\.[A-Z2-9]{6})$`, key)
			}
		}
		node.post(func() { node.node.Serve(data, func([]byte) {}) })
		s.apply(Op{Verb: Put, Key: roomKey + "a", Value: data})
		s.apply(Op{Verb: Put, Bucket: Players, Key: "1", Value: data})
		s.find(node, Query{Player: 1})
		s.run(2 * time.Second)
	})
}
