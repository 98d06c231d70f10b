// Rows times a matrix.
//
// Every array is cut into chunks of 64 columns and blocks of `block` rows, and stored as
// [block][chunk][row][64]. A matrix is one block, so that a tile of it is contiguous. One work-group owns one
// block of rows. On a CPU it is a single item, which adds only the matrix rows that meet non-zeros, from a
// tile that stays in the first-level cache. On a GPU it is ITEMS items that multiply densely through tiles
// in local memory, DEPTH rows by 8 columns an item.
#define CHUNK 64
#define VECS (CHUNK / LANES)
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

INLINE size_t place(int row, int chunk, int block, int width)
{
    return (size_t)(row / block) * block * width + ((size_t)chunk * block + row % block) * CHUNK;
}

#if GPU_LAYOUT

#define BLOCK (ITEMS / 16 * DEPTH)
#define SLICE 8
#define PITCH (BLOCK + 4)
#define TILE (SLICE * (2 * CHUNK + PITCH))
#define SCRATCH MAX(2 * TILE, 10 * ITEMS)
#define MATRIX_LOADS (SLICE * 2 * VECS / ITEMS)
#define ROW_LOADS ((SLICE / 4 * BLOCK + ITEMS - 1) / ITEMS)
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// out = base + in x matrix for one block; `base` may be null. `depth` is the padded width of `in`.
INLINE void product(__global vec *out, __global const vec *base, __global const real *in,
                    __global const vec *matrix, int depth, int width, int block, ulong active,
                    __global const ulong *masks, __local real *scratch)
{
    int item = get_local_id(0), across = item % 16, first = item / 16 * DEPTH;
    for (int chunk = 0; chunk < width / CHUNK; chunk += 2) {
        vec sums[DEPTH][2], weights[MATRIX_LOADS], values[ROW_LOADS];
        UNROLLED(r, DEPTH)
            for (int h = 0; h < 2; h++)
                sums[r][h] = base ? base[((chunk + h) * BLOCK + first + r) * VECS + across] : (vec)0;
        // Each pass fetches slice k while it multiplies the slice before it from the other tile.
        for (int k = 0; k <= depth; k += SLICE) {
            int next = MIN(k, depth - SLICE);
            UNROLLED(i, MATRIX_LOADS) {
                int at = i * ITEMS + item, h = at / (SLICE * VECS);
                weights[i] = matrix[((size_t)(chunk + h) * depth + next) * VECS + at % (SLICE * VECS)];
            }
            UNROLLED(i, ROW_LOADS) {
                int at = i * ITEMS + item, row = at / (SLICE / 4) % BLOCK;
                values[i] = ((__global const vec *)in)[(next / CHUNK * BLOCK + row) * VECS + next % CHUNK / 4
                                                       + at % (SLICE / 4)];
            }
            __local real *ready = scratch + (k / SLICE % 2 ? 0 : TILE);
            __local real *filling = scratch + (k / SLICE % 2 ? TILE : 0);
            if (k > 0) {
                UNROLLED(j, SLICE) {
                    vec left = ((__local vec *)ready)[j * VECS + across];
                    vec right = ((__local vec *)ready)[(SLICE + j) * VECS + across];
                    __local real *column = ready + 2 * SLICE * CHUNK + j * PITCH + first;
                    UNROLLED(r, DEPTH) {
#if DEPTH % 4 == 0
                        vec four = ((__local vec *)column)[r / 4];
                        real value = r % 4 == 0 ? four.x : r % 4 == 1 ? four.y : r % 4 == 2 ? four.z : four.w;
#else
                        real value = column[r];
#endif
                        sums[r][0] += value * left;
                        sums[r][1] += value * right;
                    }
                }
            }
            UNROLLED(i, MATRIX_LOADS)
                ((__local vec *)filling)[i * ITEMS + item] = weights[i];
            UNROLLED(i, ROW_LOADS) {
                int at = i * ITEMS + item, row = at / (SLICE / 4);
                __local real *to = filling + 2 * SLICE * CHUNK + at % (SLICE / 4) * 4 * PITCH + row;
                if (row < BLOCK) {
                    to[0] = values[i].x;
                    to[PITCH] = values[i].y;
                    to[2 * PITCH] = values[i].z;
                    to[3 * PITCH] = values[i].w;
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        UNROLLED(r, DEPTH)
            for (int h = 0; h < 2; h++)
                out[((chunk + h) * BLOCK + first + r) * VECS + across] = sums[r][h];
    }
    SYNC();
}

#else

#define SCRATCH 4
#define SYNC()
// Vectors summed at once: enough to hide the latency of a multiply-add, and few enough to stay in registers.
#define SPAN MIN(VECS, 8)
#define TRIO 3
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define LOWEST(bits) __builtin_ctzl(bits)
#define ONES(bits) __builtin_popcountl(bits)
#else
#define LOWEST(bits) (int)popcount(~(bits) & ((bits) - 1))
#define ONES(bits) (int)popcount(bits)
#endif
#define EACH(i, bits)                                                                                        \
    for (ulong i##_left = (bits), i; i##_left && (i = LOWEST(i##_left), 1); i##_left &= i##_left - 1)

// Adds the `chosen` rows of a tile, weighted by `values`, to `span` vectors of each of `count` rows.
// A macro, because the sums stay in registers only if the loops' bounds are constants from the start.
#define ACCUMULATE(name, count, span)                                                                        \
    INLINE void name(__global vec *out, __global const vec *from, __global const real *values,               \
                     __global const vec *tile, const int *rows, ulong chosen)                                \
    {                                                                                                        \
        vec sums[count][span];                                                                               \
        __global const real *weights[count];                                                                 \
        UNROLLED(r, count) weights[r] = values + rows[r] * CHUNK;                                            \
        UNROLLED(r, count) UNROLLED(i, span) sums[r][i] = 0;                                                 \
        if (from)                                                                                            \
            UNROLLED(r, count) UNROLLED(i, span) sums[r][i] = (from + rows[r] * VECS)[i];                    \
        EACH(j, chosen)                                                                                      \
            UNROLLED(i, span) UNROLLED(r, count) sums[r][i] += weights[r][j] * (tile + j * VECS)[i];         \
        UNROLLED(r, count) UNROLLED(i, span) (out + rows[r] * VECS)[i] = sums[r][i];                         \
    }
ACCUMULATE(accumulate_one, 1, SPAN)
ACCUMULATE(accumulate_three, TRIO, 4)

// out = base + in x matrix for the `active` rows of one block; `base` may be null. `masks` marks the
// non-zeros of `in`, 64 to a word, as [chunk][row]; null means that all count.
INLINE void product(__global vec *out, __global const vec *base, __global const real *in,
                    __global const vec *matrix, int depth, int width, int block, ulong active,
                    __global const ulong *masks, __local real *scratch)
{
    // One row alone is bound by loads. Three that share them run at the full arithmetic rate, which pays when
    // they have most of their non-zeros in common. The sums are the same either way.
    int rows[CHUNK], count = 0, alone = 0, together = 0;
    EACH(row, active) rows[count++] = row;
    int trios = count / TRIO * TRIO;
    for (int k = 0; masks && k < depth / CHUNK && trios; k++) {
        __global const ulong *mask = masks + k * block;
        alone += ONES(mask[rows[0]]) + ONES(mask[rows[1]]) + ONES(mask[rows[2]]);
        together += ONES(mask[rows[0]] | mask[rows[1]] | mask[rows[2]]);
    }
    if (alone < 2.1f * together)
        trios = 0;
    for (int part = 0; part < width / LANES; part += SPAN) {
        size_t chunk = part / VECS, within = part % VECS, corner = chunk * block * VECS + within;
        for (int k = 0; k < depth / CHUNK; k++) {
            __global const vec *tile = matrix + (chunk * depth + k * CHUNK) * VECS + within;
            __global const vec *from = k ? out + corner : base ? base + corner : 0;
            __global const real *values = in + (size_t)k * block * CHUNK;
            __global const ulong *mask = masks + k * block;
            for (int r = 0; r < trios; r += TRIO) {
                ulong chosen = masks ? mask[rows[r]] | mask[rows[r + 1]] | mask[rows[r + 2]] : ~0UL;
                for (int i = 0; i < SPAN; i += 4)
                    accumulate_three(out + corner + i, from ? from + i : 0, values, tile + i, rows + r,
                                     chosen);
            }
            for (int r = trios; r < count; r++)
                accumulate_one(out + corner, from, values, tile, rows + r, masks ? mask[rows[r]] : ~0UL);
        }
    }
}

#endif

INLINE ulong first_bits(int count)
{
    return count >= 64 ? ~0UL : (1UL << count) - 1;
}

// Stating the size makes the compiler fit that many items' registers into a compute unit.
#define BLOCK_KERNEL __kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1)))

BLOCK_KERNEL
void multiply(__global real *out, __global const real *in, __global const real *matrix, int depth, int width,
              int block)
{
    __local vec scratch[SCRATCH / LANES + 1];
    size_t first = get_group_id(0) * block;
    product((__global vec *)(out + first * width), 0, in + first * depth, (__global const vec *)matrix, depth,
            width, block, first_bits(block), 0, (__local real *)scratch);
}

// Copies `rows` x `columns` values, times `factor`, into another blocking and precision, and pads them with
// zeros. One of the two sources is null. A block of 1 is a plain row-major array, whose width may be
// anything. One work-group copies one row.
__kernel void arrange(__global real *out, int block, int width, __global const float *narrow,
                      __global const widest *wide, int from_block, int from_width, int rows, int columns,
                      real factor)
{
    int row = get_group_id(0), item = get_local_id(0), stride = GPU_LAYOUT ? get_local_size(0) : 1;
    size_t to = place(row, 0, block, width), from = place(row, 0, from_block, from_width);
    for (int start = 0; start < width; start += CHUNK, to += block * CHUNK, from += from_block * CHUNK) {
        int room = MIN(CHUNK, width - start), count = row < rows ? MAX(MIN(columns - start, room), 0) : 0;
        if (narrow)
            for (int j = item; j < count; j += stride)
                out[to + j] = factor * (real)narrow[from + j];
        else
            for (int j = item; j < count; j += stride)
                out[to + j] = factor * (real)wide[from + j];
        for (int j = count + item; j < room; j += stride)
            out[to + j] = 0;
    }
}

// Each row's sum of squares; one work-item a row.
__kernel void energies(__global real *out, __global const real *in, int block, int width, int rows)
{
    int row = get_global_id(0);
    if (row >= rows)
        return;
    vec sum = 0;
    for (int chunk = 0; chunk < width / CHUNK; chunk++) {
        __global const vec *values = (__global const vec *)(in + place(row, chunk, block, width));
        for (int i = 0; i < VECS; i++)
            sum += values[i] * values[i];
    }
    out[row] = total(sum);
}
