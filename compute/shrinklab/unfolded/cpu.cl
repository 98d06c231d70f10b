// The CPU layout: a work-group is one work-item, which carries TILE rows and works on vectors of 16 floats.
//
// Every width is a multiple of 16. Entry (k, j) of a right-hand matrix is at
// k * stride + (j / 16) * panel + j % 16, which covers both plain rows and packed panels.

#define TILE 16
#define LANES 16
#define EACH(j, count) for (int j = 0; j < (count); j++)
#define SYNC
#define SHARED float4 *shared = 0
#define INLINE static inline __attribute__((always_inline))
// The most vectors of sums that stay in registers.
#define HELD 7
#define EACH_HELD(v, count) _Pragma("unroll") for (int v = 0; v < HELD; v++) if (v < (count))

typedef float16 floatv;
typedef float4 *Shared;

INLINE float lanes_sum(float16 v) {
    float8 eight = v.lo + v.hi;
    float4 four = eight.lo + eight.hi;
    return (four.x + four.z) + (four.y + four.w);
}

INLINE float4 group_sum(float4 value, Shared shared) { return value; }

// PoCL calls built-in functions instead of inlining them, which spills every register in the inner loops.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define lowest_bit(mask) __builtin_ctzl(mask)
#define bit_count(mask) __builtin_popcountl(mask)
#else
#define lowest_bit(mask) ((int)popcount(~(mask) & ((mask) - 1)))
#define bit_count(mask) ((int)popcount(mask))
#endif

INLINE int least(int a, int b) { return a < b ? a : b; }

// Bit k says whether row[k] is non-zero, for up to 64 entries.
INLINE ulong row_mask(const global float *row, int count) {
    const int16 bits = (int16)(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768);
    const global float16 *v = (const global float16 *)row;
    int16 low = (v[0] != 0.0f) & bits, high = 0;
    if (count > 16) low |= (v[1] != 0.0f) & (bits << 16);
    if (count > 32) high = (v[2] != 0.0f) & bits;
    if (count > 48) high |= (v[3] != 0.0f) & (bits << 16);
    int8 a = low.lo | low.hi, b = high.lo | high.hi;
    int8 both = (int8)(a.lo | a.hi, b.lo | b.hi);
    int4 pairs = both.even | both.odd;
    uint2 words = as_uint2(pairs.even | pairs.odd);
    return (ulong)words.y << 32 | words.x;
}

// The non-zeros among the next `count` <= 64 entries of each of the TILE rows; returns how many there are.
INLINE int tile_masks(ulong *masks, const global float *left, int row_step, int step, int count) {
    if (step == 1) {
        EACH(i, TILE) masks[i] = row_mask(left + i * row_step, count);
    } else {
        int16 halves[2];
        const uint *words = (const uint *)halves;
        EACH(h, 2) {
            int16 word = 0;
            for (int k = least(count, 32 * h + 32) - 1; k >= 32 * h; k--)
                word = word + word - (*(const global float16 *)(left + k * step) != 0.0f);
            halves[h] = word;
        }
        EACH(i, TILE) masks[i] = (ulong)words[TILE + i] << 32 | words[i];
    }
    int found = 0;
    EACH(i, TILE) found += bit_count(masks[i]);
    return found;
}

INLINE void settle(global float *out, const global float *base, int at, float scale, float16 sum) {
    *(global float16 *)(out + at) = base ? *(const global float16 *)(base + at) + scale * sum : scale * sum;
}

INLINE void dense_rows(int first, int rows, int column, global float *out, const global float *base, int out_step,
                       float scale, const global float *left, int row_step, int step, int count,
                       const global float *right, int stride) {
    float16 sums[HELD];
    EACH_HELD(i, rows) sums[i] = 0.0f;
    left += first * row_step;
    _Pragma("unroll 2") for (int k = 0; k < count; k++, left += step, right += stride) {
        float16 entries = *(const global float16 *)right;
        EACH_HELD(i, rows) sums[i] += left[i * row_step] * entries;
    }
    EACH_HELD(i, rows) settle(out, base, (first + i) * out_step + column, scale, sums[i]);
}

// out = base + scale * left * right, for TILE rows. Entry (i, k) of `left` is at i * row_step + k * step.
// `base` may be `out`, or null for zero.
__attribute__((noinline))
void product(global float *out, const global float *base, int out_step, int width, float scale,
             const global float *left, int row_step, int step, int count,
             const global float *right, int stride, int panel, Shared shared) {
    for (int j = 0; j < width; j += 16, right += panel) {
        dense_rows(0, 6, j, out, base, out_step, scale, left, row_step, step, count, right, stride);
        dense_rows(6, 5, j, out, base, out_step, scale, left, row_step, step, count, right, stride);
        dense_rows(11, 5, j, out, base, out_step, scale, left, row_step, step, count, right, stride);
    }
}

INLINE void sparse_rows(int vectors, int column, const ulong *masks, global float *out, const global float *base,
                        int out_step, float scale, const global float *left, int row_step, long step,
                        const global float *right, long stride) {
    _Pragma("nounroll") EACH(i, TILE) {
        float16 sums[HELD];
        EACH_HELD(v, vectors) sums[v] = 0.0f;
        const global float *factors = left + i * row_step;
        for (ulong mask = masks[i]; mask; mask &= mask - 1) {
            long k = lowest_bit(mask);
            const global float16 *row = (const global float16 *)(right + column + k * stride);
            float factor = factors[k * step];
            EACH_HELD(v, vectors) sums[v] += factor * row[v];
        }
        EACH_HELD(v, vectors) settle(out, base, i * out_step + column + 16 * v, scale, sums[v]);
    }
}

// The same as `product` with a plain `right`, visiting only the non-zeros of `left` where they are few.
// Taking 64 rows of `right` at a time keeps them in the first-level cache for the whole tile.
__attribute__((noinline))
void sparse_product(global float *out, const global float *base, int out_step, int width, float scale,
                    const global float *left, int row_step, int step, int count,
                    const global float *right, int stride, Shared shared) {
    if (count == 0) product(out, base, out_step, width, scale, left, row_step, step, 0, right, stride, 16, shared);
    for (int k = 0; k < count; k += 64, left += 64 * step, right += 64 * stride, base = out) {
        ulong masks[TILE];
        int some = least(count - k, 64);
        if (5 * tile_masks(masks, left, row_step, step, some) > 3 * TILE * some) {
            product(out, base, out_step, width, scale, left, row_step, step, some, right, stride, 16, shared);
            continue;
        }
        for (int j = 0, parts = (width / 16 + HELD - 1) / HELD; parts; parts--) {
            int vectors = (width - j) / 16 / parts;
            _Pragma("unroll") for (int known = 1; known <= HELD; known++)
                if (vectors == known)
                    sparse_rows(known, j, masks, out, base, out_step, scale, left, row_step, step, right, stride);
            j += 16 * vectors;
        }
    }
}

// out += scale * left * matrix', at least wherever `support` is non-zero. `packed` holds matrix' in panels.
__attribute__((noinline))
void sampled_product(global float *out, const global float *support, int out_step, int width, float scale,
                     const global float *left, int count, const global float *matrix,
                     const global float *packed, Shared shared) {
    for (int j = 0; j < width; j += 64, out += 64, matrix += 64 * count, packed += 64 * count) {
        ulong masks[TILE];
        int some = least(width - j, 64);
        if (2 * tile_masks(masks, support + j, out_step, 1, some) > TILE * some) {
            product(out, out, out_step, some, scale, left, count, 1, count, packed, 16, 16 * count, shared);
            continue;
        }
        EACH(i, TILE) {
            const global float16 *row = (const global float16 *)(left + i * count);
            for (ulong mask = masks[i]; mask;) {
                // Four atoms share each load of the row; a short last round repeats one, with no weight.
                int atoms[4];
                float weights[4];
                float16 sums[4];
                EACH_HELD(a, 4) {
                    atoms[a] = mask ? lowest_bit(mask) : 0;
                    weights[a] = mask ? scale : 0.0f;
                    mask &= mask - 1;
                    sums[a] = 0.0f;
                }
                _Pragma("nounroll") EACH(v, count / 16)
                    EACH_HELD(a, 4) sums[a] += row[v] * ((const global float16 *)(matrix + atoms[a] * count))[v];
                EACH_HELD(a, 4) out[i * out_step + atoms[a]] += weights[a] * lanes_sum(sums[a]);
            }
        }
    }
}
