package jitter

// Read fills out with the audio from now on, and reports whether any of it is the speaker's.
func (b *Buffer) Read(out []float32, now int64) (sounded bool) {
	for len(out) > 0 {
		n := 0
		switch {
		case len(b.ready) > 0:
			n, sounded = copy(out, b.ready), true
			b.ready = b.ready[n:]
		case b.playing:
			b.advance(now)
		default:
			n = int(b.await(now, int64(len(out))))
			clear(out[:n])
		}
		out, now = out[n:], now+int64(n)
	}
	return sounded
}

// await starts a spurt if one is due, or else returns how many samples to stay silent, up to most.
func (b *Buffer) await(now, most int64) int64 {
	s := b.oldest()
	if s == nil {
		return most
	}
	if s.size == 0 {
		s.held, b.next = false, s.index+1
		return 0
	}
	if wait := s.index*FrameSamples + b.delay.target() - now; wait > 0 && s.spurt == b.newestSpurt {
		return min(wait, most)
	}
	b.playing, b.spurt, b.stalls = true, s.spurt, 0
	if pcm := b.pcm[:FrameSamples]; !s.first && s.arrived && s.index > b.next && b.decoder.Recover(s.audio(), pcm) {
		b.counts.Recovered++
		b.ready = pcm
	}
	b.next = s.index
	return 0
}

// advance plays the next frame, by the best means that there is.
func (b *Buffer) advance(now int64) {
	pcm, s := b.pcm[:FrameSamples], b.oldest()
	switch {
	case s == nil && b.stalls < maxStalls:
		// The frame may only be late, so it keeps its turn.
		b.stalls++
		b.decoder.Conceal(pcm)
		b.ready = pcm
		return
	case s == nil || s.spurt != b.spurt || s.size == 0:
		b.playing = false
		return
	}
	var excess int64
	if b.spurt == b.newestSpurt {
		excess = now - b.next*FrameSamples - b.delay.target()
	}
	index := b.next
	b.next++
	if s.index == index {
		s.held = false
	}
	if excess > skipAbove && index < b.newest {
		b.counts.Skipped++
		return
	}
	b.delay.played(s.index == index && s.arrived)
	if !b.decode(s, index, now) {
		b.counts.Concealed++
		if b.stalls > 0 { // a stall has already stood in for it
			b.stalls--
			return
		}
		b.decoder.Conceal(pcm)
	}
	b.counts.Stalled, b.stalls = b.counts.Stalled+uint64(b.stalls), 0
	switch b.ready = pcm; {
	case excess < 0:
		b.ready = lengthen(pcm)
	case excess > maxPeriod:
		b.ready = shorten(pcm)
	}
}

// decode gets a frame out of s, which is that frame or a later one.
func (b *Buffer) decode(s *slot, index, now int64) bool {
	pcm := b.pcm[:FrameSamples]
	switch {
	case s.index == index+1 && b.decoder.Recover(s.audio(), pcm):
		b.counts.Recovered++
	case s.index != index || b.decoder.Decode(s.audio(), pcm) != nil:
		return false
	case s.arrived:
		b.counts.Received++
		b.waited = now - s.at
	default:
		b.counts.Recovered++
	}
	return true
}
