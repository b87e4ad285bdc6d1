package record

import (
	"errors"
	"io"
	"slices"
	"sort"
	"time"

	"github.com/aethernet-go/aether"
)

// Info describes a file.
type Info struct {
	// Version is that of the file's format.
	Version int
	// Saved says that it is a saved world rather than a recording, and Entity that it is a saved entity.
	Saved, Entity bool
	TickRate      int
	// First and Last are the ticks of its first and last frames.
	First, Last aether.Tick
	// Viewer is the player whose client or host made it, or zero.
	Viewer aether.ClientID
	// Cut says that it was not closed, or has lost its end. Last is then the end of its last whole block.
	Cut       bool
	Bytes     int64
	KeyFrames int
	// Types are the components and resources. A file of version 1 has no EffectTypes.
	Types, EffectTypes []*aether.StateType
}

// Duration returns the time from the first frame to the last.
func (i Info) Duration() time.Duration {
	return time.Duration(min(float64(i.Last-i.First)/float64(i.TickRate)*float64(time.Second), 1<<62))
}

// Reader reads a file's frames. It needs no world and none of the game's types.
type Reader struct {
	info   Info
	file   *unpacker
	blocks []block
	// next is the block after the one that the decoder is in.
	next    int
	decoder *decoder
	frame   aether.StateFrame
	err     error
}

// Open reads a file's schema and finds its blocks. For a file in memory, use bytes.NewReader.
func Open(file io.ReadSeeker) (*Reader, error) {
	if file == nil {
		return nil, errors.New("record: the file is nil; pass an open one")
	}
	r := &Reader{file: &unpacker{file: file}}
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, readFailure(err)
	}
	r.info = Info{Bytes: size, Cut: true}
	if r.info.Version, err = readPreamble(file); err != nil {
		return nil, err
	}
	if err := r.index(); err != nil {
		return nil, err
	}
	if len(r.blocks) == 0 {
		return nil, errNoFrames
	}
	r.info.First, r.decoder = r.blocks[0].first, newDecoder(&r.info)
	return r, nil
}

func (r *Reader) index() error {
	var header [headerSize]byte
	for at := int64(preambleSize); at+headerSize <= r.info.Bytes && r.info.Cut; {
		if err := r.file.readAt(header[:], at); err != nil {
			return err
		}
		b, err := parseHeader(&header, at)
		if err != nil || b.end() > r.info.Bytes {
			return err
		}
		if err := r.note(b); err != nil {
			return err
		}
		at = b.end()
	}
	return nil
}

func (r *Reader) note(b block) error {
	switch isFirst := r.info.TickRate == 0; {
	case isFirst && b.kind == schemaBlock:
		text, err := r.file.read(b)
		if err != nil {
			return err
		}
		if err := readSchema(text, &r.info); err != nil {
			return corrupt(b.at, err)
		}
	case !isFirst && b.first > r.info.Last && (b.kind == keyBlock || b.kind == deltaBlock && len(r.blocks) > 0):
		if r.blocks, r.info.Last = append(r.blocks, b), b.last; b.kind == keyBlock {
			r.info.KeyFrames++
		}
	case b.kind == endBlock && len(r.blocks) > 0 && b.last == r.info.Last:
		if r.info.Cut = false; b.end() != r.info.Bytes {
			return corrupt(b.end(), errors.New("it lies after the end of the recording"))
		}
	default:
		return corrupt(b.at, errors.New("it is out of place"))
	}
	return nil
}

// Info describes the file.
func (r *Reader) Info() Info { return r.info }

// Next returns the next frame, which is good until the next call, and io.EOF
// after the last. The first is whole, and so is each key frame.
func (r *Reader) Next() (*aether.StateFrame, error) {
	whole, err := r.step()
	if err != nil {
		return nil, err
	}
	return r.report(whole)
}

// At returns the whole state at a tick, or at the nearer end if the file does not reach it. It has
// effects only if the file has a frame at that very tick. Next goes on from there.
func (r *Reader) At(tick aether.Tick) (*aether.StateFrame, error) {
	tick = max(tick, r.info.First)
	key := sort.Search(len(r.blocks), func(i int) bool { return r.blocks[i].first > tick }) - 1
	for r.blocks[key].kind != keyBlock {
		key--
	}
	if r.err != nil || r.next <= key || r.decoder.tick > tick {
		r.next, r.decoder.in, r.err = key, nil, nil
	}
	for next, ok := r.peek(); ok && next <= tick; next, ok = r.peek() {
		if _, err := r.step(); err != nil {
			return nil, err
		}
	}
	frame, err := r.report(true)
	if err == nil && frame.Tick != tick {
		frame.Effects = nil
	}
	return frame, err
}

func (r *Reader) peek() (aether.Tick, bool) {
	switch {
	case len(r.decoder.in) > 0:
		return r.decoder.peek(), true
	case r.next < len(r.blocks):
		return r.blocks[r.next].first, true
	}
	return 0, false
}

// step decodes a frame, and reports whether it is a key frame. An error stands until At.
func (r *Reader) step() (key bool, err error) {
	d := r.decoder
	opens := len(d.in) == 0
	switch {
	case r.err != nil:
		return false, r.err
	case opens && r.next == len(r.blocks):
		return false, io.EOF
	case opens:
		if key = r.blocks[r.next].kind == keyBlock; key {
			d.reset()
		}
		if d.in, r.err = r.file.read(r.blocks[r.next]); r.err != nil {
			return false, r.err
		}
		r.next++
	}
	b, err := r.blocks[r.next-1], d.frame()
	if err == nil && (opens && d.tick != b.first || d.tick > b.last || len(d.in) == 0 && d.tick != b.last) {
		err = errors.New("its frames' ticks are not those of its header")
	}
	if err != nil {
		r.err = corrupt(b.at, err)
	}
	return key, r.err
}

func (r *Reader) report(whole bool) (*aether.StateFrame, error) {
	d, f := r.decoder, &r.frame
	f.Reset()
	f.Tick, f.TickRate, f.Level, f.Paused, f.Viewer, f.Types, f.Whole = d.tick, r.info.TickRate, d.level, d.paused, r.info.Viewer, r.info.Types, whole
	f.EffectTypes, f.Effects = r.info.EffectTypes, d.effects
	add := func(en *entry) {
		d.settle(en)
		f.Entities = append(f.Entities, aether.EntityState{ID: en.id, Layout: en.layout.StateLayout,
			StateValues: aether.StateValues{Lanes: slices.Clip(en.lanes[:en.layout.lanes]), Blobs: en.blobs}})
	}
	for i := 0; whole && i < len(d.table); i++ {
		if d.table[i].layout != nil {
			add(&d.table[i])
		}
	}
	if !whole {
		f.Removed = append(f.Removed, d.removed...)
		for _, handle := range d.changed {
			add(&d.table[handle])
		}
	}
	if d.err != nil {
		r.err = corrupt(r.blocks[r.next-1].at, d.err)
		return nil, r.err
	}
	return f, nil
}
