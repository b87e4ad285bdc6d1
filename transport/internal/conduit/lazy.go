package conduit

import (
	"io"
	"sync"
)

// LazyStream returns a stream that is opened by its first use. With it a link
// can be attached, and its early datagrams discarded, before the stream exists.
func LazyStream[S io.ReadWriter](open func() (S, error)) io.ReadWriter {
	return lazyStream[S](sync.OnceValues(open))
}

type lazyStream[S io.ReadWriter] func() (S, error)

func (open lazyStream[S]) Read(p []byte) (int, error) {
	stream, err := open()
	if err != nil {
		return 0, err
	}
	return stream.Read(p)
}

func (open lazyStream[S]) Write(p []byte) (int, error) {
	stream, err := open()
	if err != nil {
		return 0, err
	}
	return stream.Write(p)
}
