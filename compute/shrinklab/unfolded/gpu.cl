// The GPU layout: a work-group of GROUP work-items carries one row. Neighbouring work-items read neighbouring
// columns, four floats each; those left over split the sum between them and meet in local memory.
//
// The functions mean what they do in cpu.cl. Every work-item of the group must call them.

#define TILE 1
#define LANES 1
#define EACH(j, count) for (int j = get_local_id(0); j < (count); j += GROUP)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define SHARED local float4 shared[GROUP + 16]
#define INLINE static inline __attribute__((always_inline))
// Loads in flight for each work-item.
#define AHEAD 8

typedef float floatv;
typedef local float4 *Shared;

INLINE float lanes_sum(float v) { return v; }

INLINE float4 group_sum(float4 value, Shared shared) {
    int id = get_local_id(0);
    shared[id] = value;
    SYNC;
    if (id < 16) {
        float4 sum = 0.0f;
        for (int k = id; k < GROUP; k += 16) sum += shared[k];
        shared[GROUP + id] = sum;
    }
    SYNC;
    float4 sum = 0.0f;
    for (int k = 0; k < 16; k++) sum += shared[GROUP + k];
    return sum;
}

INLINE void product(global float *out, const global float *base, int out_step, int width, float scale,
                    const global float *left, int row_step, int step, int count,
                    const global float *right, int stride, int panel, Shared shared) {
    int id = get_local_id(0);
    SYNC;
    for (int first = 0; first < width; first += 4 * GROUP) {
        int lanes = min((width - first) / 4, GROUP), slices = GROUP / lanes, j = first + 4 * (id % lanes);
        const global float *column = right + (j / 16) * panel + j % 16;
        float4 sum = 0.0f;
        for (int k = id < lanes * slices ? id / lanes : count; k < count; k += AHEAD * slices) {
            float factors[AHEAD];
            float4 entries[AHEAD];
            _Pragma("unroll") for (int a = 0; a < AHEAD; a++)
                factors[a] = k + a * slices < count ? left[(k + a * slices) * step] : 0.0f;
            _Pragma("unroll") for (int a = 0; a < AHEAD; a++) {
                entries[a] = 0.0f;
                if (factors[a] != 0.0f) entries[a] = *(const global float4 *)(column + (k + a * slices) * stride);
            }
            _Pragma("unroll") for (int a = 0; a < AHEAD; a++) sum += factors[a] * entries[a];
        }
        shared[id] = sum;
        SYNC;
        EACH(c, 4 * lanes) {
            float whole = 0.0f;
            for (int slice = 0; slice < slices; slice++) whole += ((local float *)shared)[4 * lanes * slice + c];
            out[first + c] = (base ? base[first + c] : 0.0f) + scale * whole;
        }
        SYNC;
    }
}

INLINE void sparse_product(global float *out, const global float *base, int out_step, int width, float scale,
                           const global float *left, int row_step, int step, int count,
                           const global float *right, int stride, Shared shared) {
    product(out, base, out_step, width, scale, left, row_step, step, count, right, stride, 16, shared);
}

INLINE void sampled_product(global float *out, const global float *support, int out_step, int width, float scale,
                            const global float *left, int count, const global float *matrix,
                            const global float *packed, Shared shared) {
    product(out, out, out_step, width, scale, left, count, 1, count, packed, 16, 16 * count, shared);
}
