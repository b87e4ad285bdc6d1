package record

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/klauspost/compress/flate"

	"github.com/aethernet-go/aether"
)

// formatVersion is the version of the format that this release writes. It reads that and every earlier one.
const formatVersion = 3

// The errors of reading a file. Each is wrapped in one that says where.
var (
	ErrNotRecording = errors.New("record: not a recording or a saved world")
	ErrNewer        = errors.New("record: the file is from a newer release")
	ErrCorrupt      = errors.New("record: the file is corrupt")
	// ErrCut is for a file that ends before there is anything to play.
	ErrCut = errors.New("record: the file is cut short")
)

const (
	magic        = "\x89AEREC\r\n"
	preambleSize = len(magic) + 2
	headerSize   = 33
	// maxBlock bounds a block's content, and maxStored what compression can make of that.
	maxBlock  = 256 << 20
	maxStored = maxBlock + maxBlock/128
	maxTick   = 1 << 50
)

// The kinds of block.
const (
	schemaBlock = 'S'
	keyBlock    = 'K'
	deltaBlock  = 'D'
	endBlock    = 'E'
)

// block is a block's header, and where it lies in the file.
type block struct {
	kind         byte
	stored, size uint32
	first, last  aether.Tick
	checksum     uint32
	at           int64
}

var le = binary.LittleEndian

func checksum(data []byte) uint32 { return crc32.ChecksumIEEE(data) }

func preamble() []byte { return le.AppendUint16([]byte(magic), formatVersion) }

func readPreamble(r io.Reader) (version int, err error) {
	var data [preambleSize]byte
	n, err := io.ReadFull(r, data[:])
	switch {
	case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
		return 0, readFailure(err)
	case !bytes.HasPrefix([]byte(magic), data[:min(n, len(magic))]):
		return 0, fmt.Errorf("%w; give what record.Start, Save or SaveEntity wrote", ErrNotRecording)
	case n < preambleSize:
		return 0, errNoFrames
	}
	switch version = int(le.Uint16(data[len(magic):])); {
	case version == 0:
		return 0, fmt.Errorf("%w: its version is 0; use another copy", ErrCorrupt)
	case version > formatVersion:
		return 0, fmt.Errorf("%w: its format is version %d, and this release reads up to %d; upgrade Aether", ErrNewer, version, formatVersion)
	}
	return version, nil
}

var errNoFrames = fmt.Errorf("%w: it ends before its first whole block of frames, so there is nothing to read", ErrCut)

func readFailure(err error) error { return fmt.Errorf("record: reading the file: %w", err) }

func corrupt(at int64, why error) error {
	return fmt.Errorf("%w: the block at byte %d: %w; use another copy, or cut the file there to keep what is before it", ErrCorrupt, at, why)
}

// packer compresses and frames blocks. The zero value suits a small file, for which a compressor of its own would be most of the work.
type packer struct{ flate *flate.Writer }

// The lanes' residuals repeat no strings, so on siege a search for matches gives a larger file, and in twice the time.
const frameLevel, textLevel = flate.HuffmanOnly, flate.DefaultCompression

func newPacker(level int) packer {
	writer, _ := flate.NewWriter(nil, level) // both levels are valid
	return packer{writer}
}

func (p packer) append(dst []byte, kind byte, first, last aether.Tick, content []byte) ([]byte, error) {
	if len(content) > maxBlock {
		return dst, fmt.Errorf("record: tick %d takes %d bytes, and the limit is %d; replicate less", last, len(content), maxBlock)
	}
	from := len(dst)
	if dst = append(dst, make([]byte, headerSize)...); len(content) > 0 {
		// Writing to memory cannot fail.
		buffer := bytes.NewBuffer(slices.Grow(dst, len(content)/2))
		if p.flate == nil {
			_ = flate.StatelessDeflate(buffer, content, true, nil)
		} else {
			p.flate.Reset(buffer)
			_, _ = p.flate.Write(content)
			_ = p.flate.Close()
		}
		dst = buffer.Bytes()
	}
	stored := dst[from+headerSize:]
	header := le.AppendUint32(le.AppendUint32(append(dst[from:from], kind), uint32(len(stored))), uint32(len(content)))
	header = le.AppendUint32(le.AppendUint64(le.AppendUint64(header, uint64(first)), uint64(last)), checksum(stored))
	le.PutUint32(dst[from+len(header):], checksum(header))
	return dst, nil
}

func parseHeader(data *[headerSize]byte, at int64) (block, error) {
	b := block{data[0], le.Uint32(data[1:]), le.Uint32(data[5:]), aether.Tick(le.Uint64(data[9:])), aether.Tick(le.Uint64(data[17:])), le.Uint32(data[25:]), at}
	switch {
	case checksum(data[:29]) != le.Uint32(data[29:]):
		return b, corrupt(at, errors.New("its header's checksum is wrong"))
	case b.size > maxBlock || b.stored > maxStored || b.first > b.last || b.last > maxTick:
		return b, corrupt(at, errors.New("its size or its ticks are out of range"))
	}
	return b, nil
}

func (b block) end() int64 { return b.at + headerSize + int64(b.stored) }

// unpacker reads blocks' content, into memory that it reuses.
type unpacker struct {
	file    io.ReadSeeker
	stored  []byte
	content bytes.Buffer
}

func (u *unpacker) readAt(dst []byte, at int64) error {
	_, err := u.file.Seek(at, io.SeekStart)
	if err == nil {
		_, err = io.ReadFull(u.file, dst)
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF // io.EOF is for the end of the frames
	}
	if err != nil {
		return readFailure(err)
	}
	return nil
}

func (u *unpacker) read(b block) ([]byte, error) {
	u.stored = slices.Grow(u.stored[:0], int(b.stored))[:b.stored]
	if err := u.readAt(u.stored, b.at+headerSize); err != nil {
		return nil, err
	}
	if checksum(u.stored) != b.checksum {
		return nil, corrupt(b.at, errors.New("its checksum is wrong"))
	}
	// Memory follows what the block holds, not what it claims.
	u.content.Reset()
	n, err := u.content.ReadFrom(io.LimitReader(flate.NewReader(bytes.NewReader(u.stored)), int64(b.size)+1))
	if err != nil || n != int64(b.size) {
		return nil, corrupt(b.at, errors.New("it does not decompress to its stated size"))
	}
	return u.content.Bytes(), nil
}
