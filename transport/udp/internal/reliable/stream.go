package reliable

import (
	"bytes"
	"errors"
	"slices"
)

const (
	// streamWindow is how many fragments a sender may be ahead of the peer's reader.
	streamWindow = 256
	maxUnsent    = 64 << 10
)

// outgoing cuts the stream into fragments and keeps each until it is acknowledged.
type outgoing struct {
	unsent    bytes.Buffer
	fragments [streamWindow][]byte
	next      int64
	consumed  int64 // as the peer last said
	lost      []int64
}

func (o *outgoing) write(p []byte) int {
	n, _ := o.unsent.Write(p[:min(len(p), maxUnsent-o.unsent.Len())])
	return n
}

func (o *outgoing) waiting() bool { return o.unsent.Len() > 0 }

func (o *outgoing) windowFull() bool { return o.next >= o.consumed+streamWindow }

func (o *outgoing) ready() bool { return len(o.lost) > 0 || o.waiting() && !o.windowFull() }

// take returns a lost fragment before a new one. The stream must be ready.
func (o *outgoing) take() (int64, []byte) {
	if len(o.lost) > 0 {
		number := o.lost[0]
		o.lost = slices.Delete(o.lost, 0, 1)
		return number, o.fragments[number%streamWindow]
	}
	data := bytes.Clone(o.unsent.Next(maxFragment))
	o.fragments[o.next%streamWindow] = data
	o.next++
	return o.next - 1, data
}

func (o *outgoing) holds(number int64) bool {
	return number >= o.consumed && o.fragments[number%streamWindow] != nil
}

func (o *outgoing) acknowledge(number int64) {
	if !o.holds(number) {
		return
	}
	o.fragments[number%streamWindow] = nil
	if i, found := slices.BinarySearch(o.lost, number); found {
		o.lost = slices.Delete(o.lost, i, i+1)
	}
}

func (o *outgoing) lose(number int64) {
	if i, found := slices.BinarySearch(o.lost, number); !found && o.holds(number) {
		o.lost = slices.Insert(o.lost, i, number)
	}
}

func (o *outgoing) advance(consumed int64) {
	for ; o.consumed < consumed; o.consumed++ {
		o.acknowledge(o.consumed)
	}
}

// incoming puts fragments back in order.
type incoming struct {
	fragments [streamWindow][]byte
	consumed  int64
	announced int64
}

var errPastWindow = errors.New("a fragment is past the receive window")

func (in *incoming) store(number int64, data []byte) error {
	if number >= in.consumed+streamWindow {
		return errPastWindow
	}
	if number >= in.consumed && in.fragments[number%streamWindow] == nil {
		in.fragments[number%streamWindow] = bytes.Clone(data)
	}
	return nil
}

func (in *incoming) read(p []byte) (n int) {
	for n < len(p) {
		next := &in.fragments[in.consumed%streamWindow]
		if *next == nil {
			break
		}
		copied := copy(p[n:], *next)
		n += copied
		if *next = (*next)[copied:]; len(*next) == 0 {
			*next = nil
			in.consumed++
		}
	}
	return n
}

func (in *incoming) owesUpdate() bool { return in.consumed-in.announced >= streamWindow/4 }
