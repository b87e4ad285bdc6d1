package protocol

import (
	"errors"
	"time"
)

// Verb is something that the protocol asks of NATS.
type Verb uint8

// The verbs.
const (
	// Get reads a key. The answer may be out of date.
	Get Verb = iota
	// Put writes a key that is at Revision, or with zero is absent.
	Put
	// Delete removes a key that is at Revision.
	Delete
	GetObject
	PutObject
	DeleteObject
	// Ask sends Value to the process named by Key, whose Node.Serve answers.
	Ask
)

// Bucket is a key-value store.
type Bucket uint8

// The buckets. Every process is told of each change to the Directory.
const (
	Directory Bucket = iota
	Players
)

// Op is one operation.
type Op struct {
	Verb     Verb
	Bucket   Bucket
	Key      string
	Value    []byte
	Revision uint64
}

// Result is its outcome. After an error other than these two, the operation may have happened, or may yet.
type Result struct {
	Value    []byte
	Revision uint64
	Err      error
}

// The errors that mean that nothing happened.
var (
	// ErrAbsent is a key or an object that is not there.
	ErrAbsent = errors.New("absent")
	// ErrConflict is a key at another revision.
	ErrConflict = errors.New("another writer came first")
)

// Timeout is how long a backend waits for anything but an object.
const Timeout = 2 * time.Second

// Backend starts an operation, and calls done once, later, on the loop.
type Backend func(op Op, done func(Result))
