//go:build !purego

#include "go_asm.h"
#include "textflag.h"

DATA indexes<>+0(SB)/8, $0x0706050403020100
GLOBL indexes<>(SB), RODATA|NOPTR, $8

// Constants that are broadcast.
#define SIXTEEN constants<>+0(SB)
#define HALF constants<>+4(SB)
#define EXPONENT constants<>+8(SB)
DATA constants<>+0(SB)/4, $16
DATA constants<>+4(SB)/4, $0x8000
DATA constants<>+8(SB)/4, $126
GLOBL constants<>(SB), RODATA|NOPTR, $12

// DIFFER gives four lanes' differences: now from b0, b0 from b1, and b1 from b2.
// It sets a bit of zeros for each lane whose baselines are all zero.
#define DIFFER(offset, mask, step, recent, earlier, zeros) \
	VPMASKMOVQ offset(AX), mask, step;    \
	VPMASKMOVQ offset(BX), mask, recent;  \
	VPMASKMOVQ offset(CX), mask, earlier; \
	VPMASKMOVQ offset(DX), mask, Y8;      \
	VPOR       recent, earlier, Y9;       \
	VPOR       Y8, Y9, Y9;                \
	VPCMPEQQ   Y14, Y9, Y9;               \
	VMOVMSKPD  Y9, zeros;                 \
	VPSUBQ     recent, step, step;        \
	VPSUBQ     earlier, recent, recent;   \
	VPSUBQ     Y8, earlier, earlier

// REACH adds to Y9 the bits of a difference, offset by the reach in Y8.
#define REACH(difference) \
	VPADDQ Y8, difference, Y10; \
	VPOR   Y10, Y9, Y9

// NARROW packs eight 64-bit lanes into the first register, and stores a bit for each that is not zero.
#define NARROW(low, high, bits) \
	VSHUFPS   $0x88, high, low, low; \
	VPERMQ    $0xd8, low, low;       \
	VPCMPEQD  Y14, low, Y8;          \
	VMOVMSKPS Y8, AX;                \
	NOTL      AX;                    \
	MOVB      AX, bits(DI)

// func fillAVX2(b *batch, t *narrowTrend, now, b0, b1, b2 *int64, lanes int) bool
TEXT ·fillAVX2(SB), NOSPLIT, $0-57
	MOVQ b+0(FP), DI
	MOVQ t+8(FP), SI
	MOVQ now+16(FP), AX
	MOVQ b0+24(FP), BX
	MOVQ b1+32(FP), CX
	MOVQ b2+40(FP), DX
	MOVQ lanes+48(FP), R8

	// Lanes past the row's end are not read, and count as zero.
	VPXOR        Y14, Y14, Y14
	VMOVQ        R8, X8
	VPBROADCASTQ X8, Y8
	VPMOVZXBQ    indexes<>+0(SB), Y6
	VPMOVZXBQ    indexes<>+4(SB), Y7
	VPCMPGTQ     Y6, Y8, Y6
	VPCMPGTQ     Y7, Y8, Y7
	DIFFER(0, Y6, Y0, Y1, Y2, R8)
	DIFFER(32, Y7, Y3, Y4, Y5, R9)

	VPBROADCASTQ narrowTrend_reach(SI), Y8
	VPADDQ       Y8, Y0, Y9
	REACH(Y1)
	REACH(Y2)
	REACH(Y3)
	REACH(Y4)
	REACH(Y5)
	VPBROADCASTQ narrowTrend_beyond(SI), Y8
	VPTEST       Y8, Y9
	SETEQ        ret+56(FP)
	JNE          done

	SHLL $4, R9
	ORL  R9, R8
	NOTL R8
	MOVB R8, batch_used(DI)
	NARROW(Y0, Y3, batch_changed)
	NARROW(Y1, Y4, batch_recent)
	NARROW(Y2, Y5, batch_earlier)

	// From here on this is trend.extend. Y3 is the line, Y4 the curve, Y5 the bend, Y6 the noise and Y7 the spread.
	VPBROADCASTD narrowTrend_linear(SI), Y3
	VPBROADCASTD narrowTrend_new(SI), Y4
	VPBROADCASTD narrowTrend_old(SI), Y5
	VPBROADCASTD narrowTrend_noise(SI), Y6
	VPMULLD      Y1, Y3, Y3
	VPMULLD      Y1, Y4, Y4
	VPMULLD      Y2, Y5, Y5
	VPSUBD       Y5, Y4, Y4
	VPABSD       Y4, Y5

	// Y8 says that the bend is above the noise, and Y9 that it is above three times that.
	VPCMPGTD Y6, Y5, Y8
	VPADDD   Y6, Y6, Y9
	VPADDD   Y6, Y9, Y9
	VPCMPGTD Y9, Y5, Y9

	// Y10 says that only the line counts: after a jump, or with two baselines.
	VPBROADCASTD SIXTEEN, Y11
	VPBROADCASTD narrowTrend_straight(SI), Y12
	VPABSD       Y1, Y1
	VPABSD       Y2, Y2
	VPSLLD       $2, Y1, Y1
	VPADDD       Y11, Y1, Y1
	VPCMPGTD     Y1, Y2, Y10
	VPAND        Y9, Y10, Y10
	VPOR         Y12, Y10, Y10

	VPSLLD    $2, Y4, Y11
	VPADDD    Y4, Y11, Y11
	VPSRAD    $3, Y11, Y11
	VPBLENDVB Y9, Y4, Y11, Y4
	VPAND     Y8, Y4, Y4
	VPANDN    Y4, Y10, Y4

	VPSRLD    $1, Y6, Y7
	VPBLENDVB Y8, Y6, Y7, Y7
	VPSRLD    $3, Y5, Y5
	VPAND     Y9, Y5, Y5
	VPADDD    Y5, Y7, Y7
	VPABSD    Y3, Y11
	VPSRLD    $4, Y11, Y11
	VPADDD    Y6, Y11, Y11
	VPBLENDVB Y10, Y11, Y7, Y7

	// A float's exponent is the length of the integer that it holds.
	VPBROADCASTD EXPONENT, Y11
	VPSRLD       $16, Y7, Y7
	VCVTDQ2PS    Y7, Y7
	VPSRLD       $23, Y7, Y7
	VPSUBD       Y11, Y7, Y7
	VPMAXSD      Y14, Y7, Y7
	VMOVDQU      Y7, batch_rice(DI)

	VPBROADCASTD HALF, Y11
	VPADDD       Y4, Y3, Y3
	VPADDD       Y11, Y3, Y3
	VPSRAD       $16, Y3, Y3
	VPSUBD       Y3, Y0, Y0
	VPSRAD       $31, Y0, Y1
	VPADDD       Y0, Y0, Y0
	VPXOR        Y1, Y0, Y0
	VMOVDQU      Y0, batch_miss(DI)

done:
	VZEROUPPER
	RET
