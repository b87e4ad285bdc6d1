package record

import (
	"bytes"
	"encoding/binary"
	"regexp"
)

// Unwrap returns a file's schema and its frames up to the second key frame, as they are before compression.
func Unwrap(file []byte) (schema, frames []byte, err error) {
	r, err := Open(bytes.NewReader(file))
	if err != nil {
		return nil, nil, err
	}
	b, _ := parseHeader((*[headerSize]byte)(file[preambleSize:]), int64(preambleSize))
	schema, err = r.file.read(b)
	schema = bytes.Clone(schema)
	for i := 0; err == nil && i < len(r.blocks) && (i == 0 || r.blocks[i].kind == deltaBlock); i++ {
		var content []byte
		content, err = r.file.read(r.blocks[i])
		frames = append(frames, content...)
	}
	return schema, frames, err
}

var versionMember = regexp.MustCompile(`"version":\d+,`)

// Wrapper returns a function that gives any content sound headers and checksums, so that a fuzzer gets past them.
func Wrapper() func(schema, frames []byte) []byte {
	p := newPacker(frameLevel)
	return func(schema, frames []byte) []byte {
		info := Info{Version: formatVersion}
		schema = versionMember.ReplaceAll(schema, nil)
		_ = readSchema(schema, &info)
		d := newDecoder(&info)
		d.in = frames
		first := d.peek()
		for len(d.in) > 0 && d.frame() == nil {
		}
		if step, _ := binary.Uvarint(frames); step == 0 {
			first = 1
		}
		file, _ := p.append(preamble(), schemaBlock, 0, 0, schema)
		file, _ = p.append(file, keyBlock, first, max(first, d.tick), frames)
		file, _ = p.append(file, endBlock, max(first, d.tick), max(first, d.tick), nil)
		return file
	}
}

const Version = formatVersion
