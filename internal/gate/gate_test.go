package gate

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDefaultLimitsCountASubscriberAsOneAndExemptLoopback(t *testing.T) {
	for pattern, want := range map[string]int{"198.51.100.1:%d": 64, "[2001:db8::%x]:1": 64, "[2001:db8:%x::1]:1": 4096, "127.0.0.1:%d": 4096} {
		gate := New(Limits{Pending: 256, Connections: 4096})
		var passes []Pass
		for len(passes) <= want {
			pass, err := gate.Enter(fmt.Sprintf(pattern, len(passes)))
			if err != nil {
				break
			}
			pass.Settle()
			passes = append(passes, pass)
		}
		assert.Equal(t, want, len(passes), pattern)
		for _, pass := range passes {
			pass.Leave()
			pass.Leave()
		}
		assert.Empty(t, gate.byAddress)
		assert.Zero(t, gate.connections)
	}
}
