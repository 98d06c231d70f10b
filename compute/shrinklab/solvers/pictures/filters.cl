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

// SPLIT turns a line into its low half followed by its high half, and MERGE turns it back. Either makes each
// pair of outputs from TAPS inputs.
typedef struct {
    real first[TAPS], second[TAPS];
} Weights;

typedef struct {
    long inputs[TAPS], first, second;
} Places;

// `taps` holds the low-pass filter and then the high-pass one.
INLINE Weights weights_for(__constant real *taps, int mode)
{
    Weights weights;
#pragma unroll
    for (int k = 0; k < TAPS; k++) {
        int merging = k % 2 * TAPS + k / 2 * 2;
        weights.first[k] = taps[mode == SPLIT ? k : merging];
        weights.second[k] = taps[mode == SPLIT ? TAPS + k : merging + 1];
    }
    return weights;
}

// For pair i of a line whose values are `stride` apart. `inner` promises that no index wraps.
INLINE Places places_for(int i, int length, long stride, int mode, bool inner)
{
    Places places;
    int middle = length / 2, start = 2 * i + OFFSET;
#pragma unroll
    for (int k = 0; k < TAPS; k++) {
        int at = mode == SPLIT ? start + k : i - k / 2;
        at = inner ? at : wrap(at, mode == SPLIT ? length : middle);
        places.inputs[k] = stride * (mode == SPLIT ? at : at + k % 2 * middle);
    }
    places.first = stride * (mode == SPLIT ? i : inner ? start : wrap(start, length));
    places.second = stride * (mode == SPLIT ? middle + i : inner ? start + 1 : wrap(start + 1, length));
    return places;
}

INLINE void filter_pair(__global real *out, __global const real *in, Weights weights, Places places)
{
    real first = 0, second = 0;
#pragma unroll
    for (int k = 0; k < TAPS; k++) {
        first += weights.first[k] * in[places.inputs[k]];
        second += weights.second[k] * in[places.inputs[k]];
    }
    out[places.first] = first;
    out[places.second] = second;
}

// One level down the columns of the top-left height x width band; a row of the launch makes a pair of rows.
// Any other `mode` than SPLIT or MERGE copies, a row at a time.
__kernel void wavelet_down(__global real *restrict out, __global const real *restrict in,
                           __constant real *taps, int pitch, int height, int width, int mode)
{
    int i = get_global_id(1);
    if (mode == SPLIT || mode == MERGE) {
        Weights weights = weights_for(taps, mode);
        Places places = places_for(i, height, pitch, mode, false);
        INDEPENDENT SPAN(x, 0, width) filter_pair(out + x, in + x, weights, places);
    } else {
        SPAN(x, 0, width) out[i * pitch + x] = in[i * pitch + x];
    }
}

// One level along the rows of the band.
__kernel void wavelet_across(__global real *restrict out, __global const real *restrict in,
                             __constant real *taps, int pitch, int width, int mode)
{
    out += get_global_id(1) * pitch;
    in += get_global_id(1) * pitch;
    if (mode != SPLIT && mode != MERGE) {
        SPAN(x, 0, width) out[x] = in[x];
        return;
    }
    Weights weights = weights_for(taps, mode);
    int pairs = width / 2, left = MIN(TAPS / 2, pairs), right = MAX(pairs - TAPS / 2, left);
    SPAN(i, 0, left) filter_pair(out, in, weights, places_for(i, width, 1, mode, false));
    if (mode == SPLIT)
        INDEPENDENT SPAN(i, left, right) filter_pair(out, in, weights, places_for(i, width, 1, SPLIT, true));
    else
        INDEPENDENT SPAN(i, left, right) filter_pair(out, in, weights, places_for(i, width, 1, MERGE, true));
    SPAN(i, right, pairs) filter_pair(out, in, weights, places_for(i, width, 1, mode, false));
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
