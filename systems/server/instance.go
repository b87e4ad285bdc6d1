package server

import (
	"errors"

	"github.com/aethernet-go/aether/systems/world"
)

// SetInstance makes a room a place apart, or an ordinary room again.
func (s *Server) SetInstance(room uint32, apart bool) error {
	if room == 0 {
		return errors.New("aether: room zero is the open world, and cannot be an instance; number instances from 1")
	}
	s.scene.SetInstance(room, apart)
	for _, p := range s.roster.all {
		p.View.Refresh(room)
	}
	return nil
}

// InstanceOf returns the instance that an entity is in, or zero.
func (s *Server) InstanceOf(e world.Entity) uint32 {
	s.world.NoticeReset()
	return s.capture.Instance(e)
}
