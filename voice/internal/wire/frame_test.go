package wire

import (
	"bytes"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/components"
)

var frames = []Frame{
	{Audio: []byte{1}, First: true},
	{Sequence: 9, Spurt: 3, Previous: []byte{2, 3}, Audio: []byte{}},
	{Sender: 5, Located: true, Position: components.Vec3{X: 1e9 + 0.125, Y: -0.001}, Audio: []byte{4}},
	{
		Sender: math.MaxUint64, Channel: math.MaxUint32, Sequence: math.MaxUint16, Spurt: Spurts - 1,
		Located: true, Position: components.Vec3{X: -9e12, Y: 9e12, Z: 9e12},
		Audio: bytes.Repeat([]byte{5}, MaxPacket), Previous: bytes.Repeat([]byte{6}, MaxPacket),
	},
}

func TestAFrameComesBackAsItWasSent(t *testing.T) {
	for _, frame := range frames {
		data := frame.Append(nil)
		parsed, err := Parse(data)
		require.NoError(t, err)
		assert.Equal(t, frame, parsed)
		assert.LessOrEqual(t, len(data), MaxFrame)
	}
}

func TestAnUnlocatedFrameHoldsNoTraceOfItsPosition(t *testing.T) {
	here, there := Frame{Audio: []byte{1}}, Frame{Audio: []byte{1}, Position: components.Vec3{X: 5}}
	assert.Equal(t, here.Append(nil), there.Append(nil))
}

func TestWhatIsNotAFrameIsRefused(t *testing.T) {
	for name, data := range map[string][]byte{
		"short":              {0, 0, 0, 0},
		"reserved flag":      {flagReserved, 0, 0, 0, 0},
		"channel too high":   {0, 0, 0, 0, 0xff, 0xff, 0xff, 0xff, 0x7f},
		"no position":        {flagLocated, 0, 0, 0, 0, 1, 1},
		"position too far":   {flagLocated, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f},
		"previous cut short": {flagPrevious, 0, 0, 0, 0, 2, 1},
		"audio too long":     make([]byte, 5+MaxPacket+1),
	} {
		_, err := Parse(data)
		assert.ErrorIs(t, err, ErrMalformed, name)
	}
	assert.False(t, Carries(components.Vec3{Y: math.NaN()}))
}

func FuzzParse(f *testing.F) {
	for _, frame := range frames {
		f.Add(frame.Append(nil))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		frame, err := Parse(data)
		if err != nil {
			return
		}
		written := frame.Append(nil)
		require.LessOrEqual(t, len(written), MaxFrame)
		again, err := Parse(written)
		require.NoError(t, err)
		require.InDelta(t, 0, frame.Position.Sub(again.Position).Length(), 0.01)
		again.Position = frame.Position
		require.Equal(t, frame, again)
	})
}

func FuzzParseOrigin(f *testing.F) {
	f.Add((&Frame{Sender: 1, Audio: []byte{1}}).Append(Origin{Zone: 3, Tick: 1 << 32, Body: 77}.Append(nil)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if origin, rest, ok := ParseOrigin(data); ok {
			again, left, ok := ParseOrigin(append(origin.Append(nil), rest...))
			require.True(t, ok)
			require.Equal(t, origin, again)
			require.Equal(t, rest, left)
		}
	})
}
