/* Loops for the pipeline model's benchmark, each with one path and its data in L1.
 *
 * Every third kernel is HELD_OUT: it counts only in the reported mean, and no change to the model
 * may be guided by its own error. Add kernels three at a time, and move none between the sets.
 */
#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* The arrays have `bytes` bytes and some slack at both ends. `index` holds numbers below 256. */
#define KERNEL(name, type, ...)                                                                    \
	void name(size_t bytes, type *restrict a, const type *restrict b, const type *restrict c,  \
		  const uint8_t *restrict index)                                                   \
	{                                                                                          \
		type s = b[-16], t = c[-15], u = b[-14];                                           \
		const type k = c[-16];                                                             \
		(void)k, (void)index;                                                              \
		for (long i = 0; i < (long)(bytes / sizeof(type)); i++) {                          \
			__VA_ARGS__;                                                               \
		}                                                                                  \
		a[-8] = s + t + u;                                                                 \
	}
#define TUNED(name, ...) KERNEL(tuned_##name, __VA_ARGS__)
#define HELD_OUT(name, ...) KERNEL(held_out_##name, __VA_ARGS__)

#define ROTATE(x, n) ((x) << (n) | (x) >> (8 * sizeof(x) - (n)))
#define LARGER(x, y) ((x) > (y) ? (x) : (y))
#define SMALLER(x, y) ((x) < (y) ? (x) : (y))

/* clang-format off */
TUNED(triad, double, a[i] = b[i] + k * c[i])
TUNED(scale, float, a[i] = k * b[i])
HELD_OUT(axpy, double, a[i] += k * b[i])

TUNED(sum, double, s += b[i])
TUNED(dot, float, s += b[i] * c[i])
HELD_OUT(distance, double, s += (b[i] - c[i]) * (b[i] - c[i]))

TUNED(stencil3, double, a[i] = k * (b[i - 1] + b[i] + b[i + 1]))
TUNED(fir, float, a[i] = 0.1F * b[i] + 0.2F * b[i + 1] + 0.3F * b[i + 2] + 0.4F * b[i + 3])
HELD_OUT(stencil5, float, a[i] = k * (b[i - 1] + b[i + 1] + c[i - 1] + c[i + 1]) - b[i])

TUNED(divide, double, a[i] = b[i] / c[i])
TUNED(root, float, a[i] = sqrtf(b[i]) + c[i])
HELD_OUT(normalize, double, a[i] = b[i] / sqrt(b[i] * b[i] + c[i] * c[i]))

TUNED(horner, double, a[i] = (((0.1 * b[i] + 0.2) * b[i] + 0.3) * b[i] + 0.4) * b[i] + 0.5)
TUNED(rational, float, a[i] = (b[i] * b[i] + 2 * b[i] + 3) / (c[i] * c[i] + 5))
HELD_OUT(lennard_jones, float, float r = 1 / b[i], r3 = r * r * r; a[i] = r3 * (r3 - k) * r * c[i])

TUNED(filter, double, s = 0.5 * s + b[i]; a[i] = s)
TUNED(gauss_seidel, double, a[i] = 0.25 * (a[i - 1] + a[i + 1] + b[i] + c[i]))
HELD_OUT(tridiagonal, double, a[i] = (b[i] - 0.3 * a[i - 1]) / c[i])

TUNED(lagged, float, a[i] = 0.5F * a[i - 3] + b[i])
TUNED(kahan, double, double y = b[i] - t, z = s + y; t = (z - s) - y; s = z)
HELD_OUT(biquad, float, u = b[i] + 0.4F * s - 0.2F * t; t = s; s = u; a[i] = u)

TUNED(clamp, float, float x = LARGER(b[i], k); a[i] = SMALLER(x, c[i]))
TUNED(magnitude, double, s += fabs(b[i]); t += b[i] * c[i])
HELD_OUT(peak, float, float x = fabsf(b[i] - c[i]); s = LARGER(s, x))

TUNED(complex_product, double, a[i] = b[i] * c[i] - b[i + 1] * c[i + 1];
      a[i + 1] = b[i] * c[i + 1] + b[i + 1] * c[i]; i += 1)
TUNED(reverse, float, a[i] = b[2000 - i] + c[i])
HELD_OUT(butterfly, float, a[i] = b[i] + k * b[i + 1]; a[i + 1] = b[i] - k * b[i + 1]; i += 1)

TUNED(gather, double, a[i] = b[index[i]] * c[i])
TUNED(widen, float, a[i] = (float)(b[i] * 1.1 + c[i]))
HELD_OUT(sparse_dot, float, s += b[i] * c[index[i]])

TUNED(to_float, float, a[i] = k * (float)index[i])
TUNED(quantize, float, a[i] = (float)(int)(b[i] * k))
HELD_OUT(ramp, double, a[i] = b[i] + k * (int)i)

TUNED(add, int32_t, a[i] = b[i] + c[i])
TUNED(total, int64_t, s += b[i] ^ c[i])
HELD_OUT(blend_bits, uint64_t, a[i] = (b[i] & k) | (c[i] & ~k))

TUNED(multiply, uint32_t, a[i] = b[i] * c[i] + k)
TUNED(prefix_sum, uint32_t, a[i] = a[i - 1] + b[i])
HELD_OUT(integer_dot, uint32_t, s += b[i] * c[i])

TUNED(fnv, uint64_t, s = (s ^ b[i]) * 0x100000001b3)
TUNED(xorshift, uint64_t, s ^= s << 13; s ^= s >> 7; s ^= s << 17; a[i] = s)
HELD_OUT(murmur, uint32_t, u = b[i] * 0xcc9e2d51; s ^= ROTATE(u, 15) * 0x1b873593;
	 s = ROTATE(s, 13) * 5 + 0xe6546b64)

TUNED(mix, uint64_t, u = b[i] ^ b[i] >> 30; u *= 0xbf58476d1ce4e5b9; a[i] = u ^ u >> 27)
TUNED(quarter_round, uint32_t, s += b[i]; t ^= s; t = ROTATE(t, 16); u += t; s ^= u;
      s = ROTATE(s, 12))
HELD_OUT(fletcher, uint32_t, s += b[i]; t += s; u ^= t >> 3)

TUNED(table_crc, uint32_t, s = c[(s ^ index[i]) & 255] ^ s >> 8)
TUNED(translate, uint8_t, a[i] = c[b[i]])
HELD_OUT(automaton, uint8_t, s = index[s + (b[i] & 15)])

TUNED(maximum, int32_t, s = LARGER(s, b[i]))
TUNED(count_less, int32_t, s += b[i] < c[i])
HELD_OUT(median, int32_t, int32_t low = SMALLER(b[i], c[i]); a[i] = LARGER(low, k))

TUNED(average, uint8_t, a[i] = (b[i] + c[i] + 1) >> 1)
TUNED(fixed_point, int16_t, a[i] = (int16_t)((b[i] * c[i]) >> 15))
HELD_OUT(fade, uint8_t, a[i] = (b[i] * 77 + c[i] * 179) >> 8)

TUNED(by_seven, uint32_t, a[i] = b[i] / 7)
TUNED(swap_bytes, uint32_t, a[i] = __builtin_bswap32(b[i]) ^ c[i])
HELD_OUT(modulo, uint64_t, s += b[i] % 1000003)

TUNED(shift, uint32_t, a[i] = b[i] << (c[i] & 31))
TUNED(spilled_sum, uint64_t, *(volatile uint64_t *)a += b[i])
HELD_OUT(gray_delta, uint16_t, u = b[i + 1] - b[i]; a[i] = u ^ u >> 1)

TUNED(spilled_product, double, *(volatile double *)a += b[i] * c[i])
TUNED(leading_zeros, uint64_t, s += __builtin_clzll(b[i] | 1))
HELD_OUT(wide_product, uint64_t, __uint128_t p = (__uint128_t)b[i] * k + s; a[i] = p; s = p >> 64)

TUNED(lerp, float, a[i] = b[i] + (c[i] - b[i]) * k)
TUNED(moments, double, s += b[i]; t += b[i] * b[i]; u += b[i] * b[i] * b[i])
HELD_OUT(leapfrog, double, a[i] = 2 * b[i] - a[i] + k * (b[i - 1] - 2 * b[i] + b[i + 1]))

TUNED(rotation, double, double x = 0.6 * s - 0.8 * t; t = 0.8 * s + 0.6 * t; s = x; a[i] = x)
TUNED(harmonic, float, s += 1 / b[i])
HELD_OUT(smoothstep, float, float x = b[i] * k; a[i] = x * x * (3 - 2 * x))

TUNED(newton, double, s = 0.5 * (s + b[i] / s))
TUNED(relu, float, a[i] = LARGER(b[i] * k + c[i], 0))
HELD_OUT(product, double, s = s * 0.5 + b[i] * t; t = t * 0.25 + c[i])

TUNED(transfer, float, a[i] = b[i] * c[i + 1] + b[i + 2] * c[i + 3] + b[i + 4] * c[i + 5])
TUNED(scatter, float, a[index[i]] = b[i] * k)
HELD_OUT(copy_sign, double, a[i] = copysign(b[i], c[i]) * k)

TUNED(lcg, uint32_t, s = s * 1664525 + 1013904223; a[i] = s >> 8)
TUNED(djb, uint8_t, s = s * 33 + b[i])
HELD_OUT(zigzag, int32_t, a[i] = (int32_t)((uint32_t)b[i] << 1) ^ b[i] >> 31)

TUNED(absolute_difference, int16_t, s += b[i] > c[i] ? b[i] - c[i] : c[i] - b[i])
TUNED(saturate, uint8_t, unsigned x = b[i] + c[i]; a[i] = SMALLER(x, 255))
HELD_OUT(nibbles, uint8_t, a[i] = b[i] << 4 | c[i] >> 4)

TUNED(bit_count, uint32_t, u = b[i] - (b[i] >> 1 & 0x55555555);
      u = (u & 0x33333333) + (u >> 2 & 0x33333333); a[i] = (u + (u >> 4)) & 0x0f0f0f0f)
TUNED(quotient, uint32_t, a[i] = b[i] / (index[i] + 1U))
HELD_OUT(majority, uint32_t, a[i] = (b[i] & c[i]) ^ (b[i] & b[i + 4]) ^ (c[i] & b[i + 4]))

TUNED(fibonacci, uint64_t, u = s + t + b[i]; t = s; s = u)
TUNED(carry_add, uint64_t, u = b[i] + c[i]; a[i] = u + s; s = u < b[i])
HELD_OUT(difference, int64_t, a[i] = b[i + 1] - 2 * b[i] + b[i - 1])

TUNED(weights, int16_t, a[i] = (int16_t)(3 * b[i] + 5 * c[i] + 7))
TUNED(square_sum, uint64_t, s += b[i] * b[i]; t += b[i])
HELD_OUT(pack_colour, uint32_t, a[i] = (b[i] >> 8 & 0xf800) | (b[i] >> 5 & 0x7e0) | (b[i] >> 3 & 31))

TUNED(high_half, uint64_t, a[i] = (uint64_t)((__uint128_t)b[i] * c[i] >> 64))
TUNED(running_maximum, int16_t, s = LARGER(s, b[i]); a[i] = s)
HELD_OUT(select, int32_t, int32_t x = b[i], y = c[i]; a[i] = x > k ? x : y)

TUNED(exclusive_or, uint8_t, a[i] ^= b[i])
TUNED(two_tables, uint16_t, a[i] = b[index[i]] + c[index[i + 1]])
HELD_OUT(parity, uint64_t, u = b[i] ^ b[i] >> 32; u ^= u >> 16; s += u & 1)

TUNED(sigma, uint32_t, a[i] = ROTATE(b[i], 25) ^ ROTATE(b[i], 14) ^ b[i] >> 3)
TUNED(affine, int32_t, a[i] = (int32_t)((uint32_t)b[i] * 1000 + (uint32_t)i))
HELD_OUT(checksum, uint16_t, s += b[i]; t ^= c[i]; a[i] = s - t)
