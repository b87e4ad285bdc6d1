package interest

// Ranges holds the outer distance of each bucket. Past Low an entity is dormant.
type Ranges struct {
	Critical, High, Medium, Low float64
	// Hysteresis is the fraction by which an entity must pass an edge outwards to change bucket.
	Hysteresis float64
	// KeepDormant leaves dormant entities frozen on the client instead of removing them.
	KeepDormant bool
	// KeepViewpoint leaves a client that has lost all its viewpoints with the last ones.
	KeepViewpoint bool
}

// Dormant is the bucket past Low. The buckets before it are paces.
const Dormant = 4

// edges holds the squared distances that an entity must cross inwards and outwards.
type edges struct{ in, out [Dormant]float64 }

func (i *Ranges) edges() (e edges) {
	for bucket, distance := range [...]float64{i.Critical, i.High, i.Medium, i.Low} {
		outer := distance * (1 + i.Hysteresis)
		e.in[bucket], e.out[bucket] = distance*distance, outer*outer
	}
	return e
}

func (e *edges) bucket(squared float64, was uint8) uint8 {
	for was > 0 && squared <= e.in[was-1] {
		was--
	}
	for was < Dormant && !(squared <= e.out[was]) {
		was++
	}
	return was
}
