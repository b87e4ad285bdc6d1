package webtransport

import (
	"context"
	"syscall/js"

	"github.com/aethernet-go/aether/internal/jscall"
)

// streamReader is a ReadableStream that blocks.
type streamReader struct {
	ctx           context.Context
	reader        js.Value
	chunk, unread []byte
}

func newStreamReader(ctx context.Context, readable js.Value) *streamReader {
	return &streamReader{ctx: ctx, reader: readable.Call("getReader")}
}

func (s *streamReader) Read(p []byte) (n int, err error) {
	for len(s.unread) == 0 {
		if s.chunk, err = jscall.ReadChunk(s.ctx, s.reader, s.chunk[:0]); err != nil {
			return 0, err
		}
		s.unread = s.chunk
	}
	n = copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// streamWriter is a WritableStream that blocks.
type streamWriter struct {
	ctx    context.Context
	writer js.Value
}

func newStreamWriter(ctx context.Context, writable js.Value) streamWriter {
	return streamWriter{ctx, writable.Call("getWriter")}
}

func (s streamWriter) Write(p []byte) (int, error) {
	if _, err := jscall.Await(s.ctx, s.writer.Call("write", jscall.Array(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
