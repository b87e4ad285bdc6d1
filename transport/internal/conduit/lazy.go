package conduit

import (
	"io"
	"sync"
)

// LazyStream returns a stream that is opened by its first use. With it a link
// can be attached, and its early datagrams discarded, before the stream exists.
func LazyStream[S io.ReadWriter](open func() (S, error)) io.ReadWriter {
	once := sync.OnceValues(open)
	return lazyStream[S, S]{once, once}
}

// LazyPair returns a stream made of two that each go one way. The first read
// accepts the peer's, and the first write opens ours.
func LazyPair[R io.Reader, W io.Writer](accept func() (R, error), open func() (W, error)) io.ReadWriter {
	return lazyStream[R, W]{sync.OnceValues(accept), sync.OnceValues(open)}
}

type lazyStream[R io.Reader, W io.Writer] struct {
	reader func() (R, error)
	writer func() (W, error)
}

func (s lazyStream[R, W]) Read(p []byte) (int, error) {
	stream, err := s.reader()
	if err != nil {
		return 0, err
	}
	return stream.Read(p)
}

func (s lazyStream[R, W]) Write(p []byte) (int, error) {
	stream, err := s.writer()
	if err != nil {
		return 0, err
	}
	return stream.Write(p)
}
