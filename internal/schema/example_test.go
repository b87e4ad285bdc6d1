package schema_test

import (
	"fmt"
	"time"

	"github.com/aethernet-go/aether"
)

// Body stands for a type of another module.
type Body struct {
	Position Vec3
	Contacts map[int]bool
	Born     time.Time
}

func encodeTime(dst []byte, t *time.Time) []byte { return t.AppendFormat(dst, time.RFC3339) }

func decodeTime(t *time.Time, src []byte) error { return t.UnmarshalText(src) }

func ExampleOptions() {
	net := aether.NewSinglePlayer(aether.Config{})
	aether.Replicate[Body](net,
		aether.Name("physics.Body"),
		aether.Tag("Position", "step=0.001"),
		aether.Tag("Contacts", "-"),
		aether.WithCodec(encodeTime, decodeTime),
	)
	fmt.Println(net.Err())
	// Output: <nil>
}
