package schema

import "math"

// An exact float's lane orders the bit patterns as their numbers are ordered, so that a smooth value has smooth lanes.

// PackFloat32 returns the lane of an exact float.
func PackFloat32(v float32) int64 {
	n := int32(math.Float32bits(v))
	return int64(n ^ int32(uint32(n>>31)>>1))
}

// PackFloat64 returns the lane of an exact float.
func PackFloat64(v float64) int64 {
	n := int64(math.Float64bits(v))
	return n ^ int64(uint64(n>>63)>>1)
}

// UnpackFloat32 undoes PackFloat32.
func UnpackFloat32(lane int64) float32 {
	n := int32(lane)
	return math.Float32frombits(uint32(n) ^ uint32(n>>31)>>1)
}

// UnpackFloat64 undoes PackFloat64.
func UnpackFloat64(lane int64) float64 {
	return math.Float64frombits(uint64(lane) ^ uint64(lane>>63)>>1)
}
