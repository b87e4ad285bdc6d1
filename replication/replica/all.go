package replica

// NoticeAll makes news of the replicas that want picks, as when a client turns to this set from another.
func (s *Set) NoticeAll(want func(*Replica) bool) {
	for _, slot := range s.slots {
		if slot.replica != nil && want(slot.replica) {
			s.notice(slot.replica)
		}
	}
	// One that has gone may have lost its handle to another.
	for _, r := range s.graves {
		if s.replicas[r.ID] == r && want(r) {
			s.notice(r)
		}
	}
}
