package track

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readText returns the file unzipped, as UTF-8 with LF line ends.
func readText(r io.Reader, limit int) ([]byte, error) {
	data, err := readAtMost(r, limit)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		if data, err = unzip(data, limit); err != nil {
			return nil, fmt.Errorf("cannot unzip the file: %w", err)
		}
	}
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) {
		return nil, errors.New("the file is a workbook or a zip archive; save the sheet as CSV")
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return nil, fmt.Errorf("cannot decode the file; save it as UTF-8: %w", err)
	}
	if bytes.ContainsRune(data, '\r') {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	if at := slices.IndexFunc(data, isNotText); at >= 0 {
		return nil, atLine(1+bytes.Count(data[:at], []byte("\n")), fmt.Errorf("the byte %#02x is not text; save the file as UTF-8", data[at]))
	}
	return data, nil
}

func isNotText(b byte) bool { return b < ' ' && b != '\t' && b != '\n' }

func readAtMost(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("the track is over %d MiB; cut it to a shorter time", limit>>20)
	}
	return data, err
}

func unzip(data []byte, limit int) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return readAtMost(r, limit)
}

var errLongRow = fmt.Errorf("the row is over %d KiB; look for an unclosed quote", MaxRowBytes>>10)

// rowLimiter fails once a row has drawn too many bytes, because the CSV reader
// would otherwise spend tens of bytes of memory on each delimiter of the row.
type rowLimiter struct {
	text io.Reader
	left int
}

func (l *rowLimiter) startRow() { l.left = MaxRowBytes }

func (l *rowLimiter) Read(p []byte) (int, error) {
	if l.left <= 0 {
		return 0, errLongRow
	}
	n, err := l.text.Read(p)
	l.left -= n
	return n, err
}
