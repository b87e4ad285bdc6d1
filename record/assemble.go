package record

import (
	"errors"
	"fmt"
	"time"

	"github.com/aethernet-go/aether"
)

// A block ends once it spans blockTime, which is what a killed process loses, or holds blockBytes.
const (
	blockTime  = 500 * time.Millisecond
	blockBytes = 1 << 20
)

// content is what a file is of.
type content uint8

const (
	recording content = iota
	savedWorld
	savedEntity
)

// assembler turns a series of frames into the bytes of a file.
type assembler struct {
	packer   packer
	content  content
	keyEvery time.Duration

	encoder  *encoder
	tickRate int
	// The open block has a kind, or zero, and starts at first.
	kind         byte
	first, keyAt aether.Tick
	// keySize is the bytes of the last key frame, and sinceKey those of the frames after it.
	keySize, sinceKey int
}

func (a *assembler) spans(from, to aether.Tick, d time.Duration) bool {
	return float64(to-from) >= d.Seconds()*float64(a.tickRate)
}

// add takes a frame, and appends whatever that completes.
func (a *assembler) add(out []byte, frame *aether.StateFrame) ([]byte, error) {
	if a.encoder == nil {
		schema, err := writeSchema(frame, a.content)
		if err != nil {
			return out, err
		}
		var text packer
		if a.content != savedEntity {
			a.packer, text = newPacker(frameLevel), newPacker(textLevel)
		}
		a.encoder, a.tickRate = newEncoder(frame), frame.TickRate
		out, _ = text.append(append(out, preamble()...), schemaBlock, 0, 0, schema) // maxSchema is below maxBlock
	}
	e := a.encoder
	if frame.Tick <= e.tick || frame.TickRate != a.tickRate {
		return out, fmt.Errorf("%w: tick %d at %d a second follows tick %d at %d; start a new recording for each match",
			errOtherMatch, frame.Tick, frame.TickRate, e.tick, a.tickRate)
	}
	// A world that mostly rests gets fewer key frames, so that they are never most of the file.
	if e.keys == 0 || a.spans(a.keyAt, frame.Tick, a.keyEvery) && a.sinceKey >= a.keySize {
		var err error
		if out, err = a.flush(out); err != nil {
			return out, err
		}
		if e.key(frame); e.readersMemory() > maxMemory {
			return out, fmt.Errorf("record: at tick %d %w, which no reader takes; replicate less", frame.Tick, errTooLarge)
		}
		a.kind, a.first, a.keyAt, a.keySize, a.sinceKey = keyBlock, frame.Tick, frame.Tick, len(e.out), 0
	} else {
		if a.kind == 0 {
			a.kind, a.first = deltaBlock, frame.Tick
		}
		before := len(e.out)
		e.delta(frame)
		a.sinceKey += len(e.out) - before
	}
	if e.defined > maxLayouts {
		return out, fmt.Errorf("record: by tick %d entities have had %d different sets of components, and the limit is %d; use fields in place of some tags",
			frame.Tick, e.defined, maxLayouts)
	}
	if len(e.out) >= blockBytes || a.spans(a.first, frame.Tick+1, blockTime) {
		return a.flush(out)
	}
	return out, nil
}

var errOtherMatch = errors.New("record: the recording stopped, because the match is another one")

func (a *assembler) flush(out []byte) ([]byte, error) {
	if a.kind == 0 {
		return out, nil
	}
	e := a.encoder
	out, err := a.packer.append(out, a.kind, a.first, e.tick, e.out)
	a.kind, e.out = 0, e.out[:0]
	return out, err
}

func (a *assembler) finish(out []byte) ([]byte, error) {
	if a.encoder == nil {
		return out, errors.New("record: nothing was recorded, because the match had no tick meanwhile; close the recording later")
	}
	out, err := a.flush(out)
	if err != nil {
		return out, err
	}
	return a.packer.append(out, endBlock, a.encoder.tick, a.encoder.tick, nil)
}
