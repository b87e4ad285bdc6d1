package buffer

// Pool makes values side by side, so that a walk over many of them touches few pages.
type Pool[T any] struct {
	fresh []T
	free  Free[*T]
	made  int
}

// Get returns a zero value.
func (p *Pool[T]) Get() *T {
	if value, ok := p.free.Take(); ok {
		return value
	}
	if len(p.fresh) == 0 {
		p.fresh = make([]T, min(max(p.made, 8), 1024))
	}
	value := &p.fresh[0]
	p.fresh, p.made = p.fresh[1:], p.made+1
	return value
}

// Put takes back a value that nothing uses any more.
func (p *Pool[T]) Put(value *T) {
	var zero T
	*value = zero
	p.free.Put(value)
}
