// Wavelet and blur filters over a row-major picture whose rows are `pitch` apart.
//
// A launch covers (columns, rows). On a GPU a work-item makes one output or pair, so neighbours read
// neighbours. On a CPU it makes a whole row, in loops that the compiler vectorises.
#define FIRST (GPU_LAYOUT ? (int)get_global_id(0) : 0)
#define SPAN(i, from, to)                                                                                    \
    for (int i = MAX(FIRST, from), end = GPU_LAYOUT ? MIN(FIRST + 1, to) : to; i < end; i++)
#define SPLIT 0
#define MERGE 1
#define OFFSET (1 - TAPS / 2)
#if GPU_LAYOUT
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#endif

INLINE int wrap(int i, int length)
{
    return i >= 0 && i < length ? i : (i % length + length) % length;
}

// A line of `length` values, `stride` apart, becomes its low half and its high half.
// `filters` holds the low-pass taps and then the high-pass ones. `inner` promises that no index wraps.
INLINE void split_pair(__global real *out, __global const real *in, const real *filters,
                       int stride, int length, int i, bool inner)
{
    real low = 0, high = 0;
#pragma unroll
    for (int k = 0; k < TAPS; k++) {
        int at = 2 * i + k + OFFSET;
        real value = in[(inner ? at : wrap(at, length)) * stride];
        low += filters[k] * value;
        high += filters[TAPS + k] * value;
    }
    out[i * stride] = low;
    out[(length / 2 + i) * stride] = high;
}

INLINE void merge_pair(__global real *out, __global const real *in, const real *filters,
                       int stride, int length, int i, bool inner)
{
    real even = 0, odd = 0;
#pragma unroll
    for (int k = 0; k < TAPS / 2; k++) {
        int at = inner ? i - k : wrap(i - k, length / 2);
        real low = in[at * stride], high = in[(length / 2 + at) * stride];
        even += filters[2 * k] * low + filters[TAPS + 2 * k] * high;
        odd += filters[2 * k + 1] * low + filters[TAPS + 2 * k + 1] * high;
    }
    out[(inner ? 2 * i + OFFSET : wrap(2 * i + OFFSET, length)) * stride] = even;
    out[(inner ? 2 * i + OFFSET + 1 : wrap(2 * i + OFFSET + 1, length)) * stride] = odd;
}

#define LOAD_FILTERS                                                                                         \
    real filters[2 * TAPS];                                                                                  \
    _Pragma("unroll") for (int k = 0; k < 2 * TAPS; k++) filters[k] = taps[k]

// One level down the columns of the top-left height x width band; a row of the launch makes a pair of rows.
// Any other `mode` than SPLIT or MERGE copies, a row at a time.
__kernel void wavelet_down(__global real *restrict out, __global const real *restrict in,
                           __constant real *taps, int pitch, int height, int width, int mode)
{
    LOAD_FILTERS;
    int i = get_global_id(1);
    if (mode == SPLIT)
        INDEPENDENT SPAN(x, 0, width) split_pair(out + x, in + x, filters, pitch, height, i, false);
    else if (mode == MERGE)
        INDEPENDENT SPAN(x, 0, width) merge_pair(out + x, in + x, filters, pitch, height, i, false);
    else
        SPAN(x, 0, width) out[i * pitch + x] = in[i * pitch + x];
}

// One level along the rows of the band.
__kernel void wavelet_across(__global real *restrict out, __global const real *restrict in,
                             __constant real *taps, int pitch, int width, int mode)
{
    LOAD_FILTERS;
    out += get_global_id(1) * pitch;
    in += get_global_id(1) * pitch;
    int pairs = width / 2, left = MIN(TAPS / 2, pairs), right = MAX(pairs - TAPS / 2, left);
    if (mode == MERGE) {
        SPAN(i, 0, left) merge_pair(out, in, filters, 1, width, i, false);
        INDEPENDENT SPAN(i, left, right) merge_pair(out, in, filters, 1, width, i, true);
        SPAN(i, right, pairs) merge_pair(out, in, filters, 1, width, i, false);
    } else if (mode == SPLIT) {
        SPAN(i, 0, left) split_pair(out, in, filters, 1, width, i, false);
        INDEPENDENT SPAN(i, left, right) split_pair(out, in, filters, 1, width, i, true);
        SPAN(i, right, pairs) split_pair(out, in, filters, 1, width, i, false);
    } else {
        SPAN(x, 0, width) out[x] = in[x];
    }
}

// The picture continues as its mirror image, which makes a symmetric blur its own adjoint.
INLINE int mirror(int i, int length)
{
    i = wrap(i, 2 * length);
    return MIN(i, 2 * length - 1 - i);
}

// Convolves the top-left height x width corner, down its columns or along its rows, with 2 radius + 1 taps.
__kernel void blur(__global real *restrict out, __global const real *restrict in, __constant real *taps,
                   int radius, int pitch, int height, int width, int down)
{
    int y = get_global_id(1);
    out += y * pitch;
    SPAN(x, 0, width) out[x] = 0;
    for (int k = -radius; k <= radius; k++) {
        __global const real *row = in + (down ? mirror(y + k, height) : y) * pitch;
        int shift = down ? 0 : k, left = MIN(MAX(-shift, 0), width);
        int right = MIN(MAX(width - shift, left), width);
        real tap = taps[radius + k];
        SPAN(x, 0, left) out[x] += tap * row[mirror(x + shift, width)];
        SPAN(x, left, right) out[x] += tap * row[x + shift];
        SPAN(x, right, width) out[x] += tap * row[mirror(x + shift, width)];
    }
}
