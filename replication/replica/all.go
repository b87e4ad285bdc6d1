package replica

// NoticeAll makes news of the replicas that want picks, as when a client turns to this set from another.
func (s *Set) NoticeAll(want func(*Replica) bool) {
	for _, slot := range s.slots {
		if slot.replica != nil && want(slot.replica) {
			s.notice(slot.replica)
		}
	}
}
