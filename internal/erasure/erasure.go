// Package erasure makes parity blocks, from which as many lost blocks can be rebuilt. It is a Cauchy code
// over GF(256) whose first row is a plain XOR. A block that is shorter than the parity counts as padded with zeros.
package erasure

import "crypto/subtle"

// MaxRows bounds the parity blocks of one group, and MaxBlocks its others.
const MaxRows, MaxBlocks = 16, 64

func double(a byte) byte { return a<<1 ^ 0x1d*(a>>7) }

func multiply(a, b byte) (product byte) {
	for ; b != 0; a, b = double(a), b>>1 {
		product ^= a * (b & 1)
	}
	return product
}

// invert raises a to the power 254.
func invert(a byte) byte {
	inverse := byte(1)
	for range 7 {
		a = multiply(a, a)
		inverse = multiply(inverse, a)
	}
	return inverse
}

func weight(row, index int) byte {
	y := byte(MaxRows + index)
	if row == 0 {
		return 1
	}
	return multiply(y, invert(y^byte(row)))
}

func addTimes(sum, block []byte, factor byte) {
	if factor == 1 {
		subtle.XORBytes(sum, sum, block)
		return
	}
	var times [256]byte
	for i := 1; i < len(times); i++ {
		times[i] = double(times[i>>1]) ^ factor*byte(i&1)
	}
	sum = sum[:len(block)]
	for i, b := range block {
		sum[i] ^= times[b]
	}
}

// Add puts a group's block into one row of its parity, or takes it out again.
func Add(parity []byte, row int, block []byte, index int) {
	addTimes(parity, block, weight(row, index))
}

// Solve turns parity blocks of one length and different rows, from which all the known blocks were taken out, into the missing ones.
func Solve(parity [][]byte, rows, missing []int) {
	var matrix [MaxRows][MaxRows]byte
	for i, row := range rows {
		for j, index := range missing {
			matrix[i][j] = weight(row, index)
		}
	}
	// Every square part of a Cauchy matrix has an inverse, so no pivot is zero.
	for i := range rows {
		scale := invert(matrix[i][i])
		if scale != 1 {
			addTimes(parity[i], parity[i], scale^1)
			addTimes(matrix[i][:], matrix[i][:], scale^1)
		}
		for other := range rows {
			if factor := matrix[other][i]; other != i {
				addTimes(parity[other], parity[i], factor)
				addTimes(matrix[other][:], matrix[i][:], factor)
			}
		}
	}
}
