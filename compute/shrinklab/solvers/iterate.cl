// Proximal gradient steps for min 1/2 |y - Ax|^2 + sum t_j |x_j|, with b = A'y and the gradient g = b - A'Ax.
//
// One work-group takes one block of signals (product.cl has the layout) through many steps. After each
// product a team of items judges and moves each signal: on a GPU all signals at once, on a CPU one item takes
// them in turn. The gradient is always taken at x, which is sparse and whose gap it gives; being linear in x,
// it is extrapolated along with it.
#define ISTA 0
#define FISTA 1
#define ADAPTIVE 2

// A signal's record; stages.py has the same fields.
typedef struct {
    real energy, steps, settled, gap, objective, step, memory, level, nonzeros;
} Record;

typedef struct {
    __global const vec *b, *truth;
    __global vec *x, *g, *velocity, *last_g;
    __global const vec *thresholds, *reciprocals, *scales, *curvatures;
    __global Record *records;
    __global float *history;
    int width, block, method, positive, unpenalised, limit, watched, slots, rank;
    real target;
} Block;

typedef struct {
    real xg, xb, penalty, nonzeros, error, loose, moved, bent, turned, worst;
} Sums;
#define SUMS 10

// ALONG visits a member's share of a row: j counts its vectors, and `at` is their place in the block.
#if GPU_LAYOUT
#define TEAM (ITEMS / BLOCK)
#define MEMBER ((int)get_local_id(0) % TEAM)
#define ALONG(q, row)                                                                                        \
    _Pragma("unroll 2") for (int j = MEMBER, at; at = (j / VECS * BLOCK + row) * VECS + j % VECS,            \
                                                 j < q->width / LANES; j += TEAM)
#else
#define MEMBER 0
#define ALONG(q, row)                                                                                        \
    for (size_t chunk = 0; chunk < q->width / CHUNK; chunk++)                                                \
        _Pragma("unroll 4") for (size_t i = 0, j = chunk * VECS, at = (chunk * q->block + row) * VECS;       \
                                 i < VECS; i++, j++, at++)
#endif

// The history holds each of the first 32 steps and then 16 in each octave.
INLINE int spacing(int step)
{
    int shift = 0;
    while (step >> shift >= 32)
        shift++;
    return shift;
}

INLINE Sums measure(const Block *q, int row, bool watched)
{
    vec xg = 0, xb = 0, penalty = 0, nonzeros = 0, worst = 0;
    ALONG(q, row) {
        vec x = q->x[at], g = q->g[at], pull = (q->positive ? g : ABS(g)) * q->reciprocals[j];
        xg += x * g;
        xb += x * q->b[at];
        penalty += q->thresholds[j] * ABS(x);
        nonzeros += x != (vec)0 ? (vec)1 : (vec)0;
        worst = MAX(worst, pull);
    }
    Sums sums = {total(xg), total(xb), total(penalty), total(nonzeros), 0, 0, 0, 0, 0, largest(worst)};
    if (watched && q->truth) {
        vec error = 0;
        ALONG(q, row) error += (q->x[at] - q->truth[at]) * (q->x[at] - q->truth[at]);
        sums.error = total(error);
    }
    // Scaling the residual cannot make it feasible for an unpenalised coefficient. `loose` stands in for
    // their share of the gap, which the host then works out by projection.
    if (q->unpenalised) {
        vec loose = 0;
        ALONG(q, row) {
            vec x = q->x[at], g = q->g[at], pull = q->positive ? MAX(g, (vec)0) : g;
            loose += q->thresholds[j] == (vec)0 ? 2 * ABS(x * g) + pull * pull * q->scales[j] : (vec)0;
        }
        sums.loose = total(loose);
    }
    if (q->method == ADAPTIVE) {
        vec moved = 0, bent = 0, turned = 0;
        ALONG(q, row) {
            vec v = q->velocity[at], change = q->last_g[at] - q->g[at];
            moved += v * v * q->curvatures[j];
            bent += v * change;
            turned += v != (vec)0 ? change * change * q->scales[j] : (vec)0;
        }
        sums.moved = total(moved);
        sums.bent = total(bent);
        sums.turned = total(turned);
    }
    return sums;
}

// Adds up the team's sums, of which the last is a maximum, and gives every member the result.
INLINE Sums pool(Sums sums, bool needed, __local real *scratch)
{
#if GPU_LAYOUT
    __local real *mine = scratch + get_local_id(0), *first = mine - MEMBER;
    union {
        Sums named;
        real listed[SUMS];
    } parts = {sums};
    if (needed)
        UNROLLED(i, SUMS)
            mine[i * ITEMS] = parts.listed[i];
    SYNC();
    if (needed)
        UNROLLED(i, SUMS) {
            real sum = first[i * ITEMS];
            for (int other = 1; other < TEAM; other++)
                sum = i < SUMS - 1 ? sum + first[i * ITEMS + other] : MAX(sum, first[i * ITEMS + other]);
            parts.listed[i] = sum;
        }
    return parts.named;
#else
    return sums;
#endif
}

// Chooses the next step from the curvature along the last one (Barzilai and Borwein), and lowers the
// thresholds towards their own value as the signal catches up, which keeps it sparse on the way.
// `memory` is the rise in the objective that earlier falls have paid for (Zhang and Hager). Returns the share
// of the last step to take back, as a negative momentum.
INLINE real adapt(Record *record, Sums sums, int rank)
{
    real back = 0;
    if (sums.bent > 0 && sums.moved > 0) {
        real slope = sums.moved / record->step, rise = sums.bent / 2 - slope;
        if (rise > record->memory) {
            back = slope / sums.bent - 1;
            rise = -slope * slope / (2 * sums.bent);
        }
        record->memory = 0.85f * (record->memory - rise);
        real longer = sums.moved / sums.bent, shorter = sums.bent / sums.turned;
        real step = shorter < longer / 2 ? shorter : longer;
        record->step = MAX(MIN(step, (real)1e6f), (real)1e-6f);
    }
    // A support as large as the rank sheds its surplus only slowly, and the more so at small thresholds.
    real caution = 0.45f + 0.48f * MIN(sums.nonzeros / rank, (real)1);
    record->level = MAX((real)1, MIN(record->level, caution * sums.worst));
    return back;
}

INLINE void move(const Block *q, int row, real step, real level, real momentum)
{
    if (q->method == ISTA) {
        ALONG(q, row) {
            vec x = q->x[at];
            q->x[at] = x + displacement(x, step * q->g[at], step * q->thresholds[j], q->positive);
        }
    } else if (q->method == FISTA) {
        ALONG(q, row) {
            vec x = q->x[at], v = q->velocity[at], g = q->g[at], slope = g + momentum * (g - q->last_g[at]);
            accelerate(&x, &v, momentum, step * slope, step * q->thresholds[j], q->positive);
            q->x[at] = x;
            q->velocity[at] = v;
            q->last_g[at] = g;
        }
    } else {
        if (momentum != 0)
            ALONG(q, row) {
                q->x[at] += momentum * q->velocity[at];
                q->g[at] += momentum * (q->g[at] - q->last_g[at]);
            }
        ALONG(q, row) {
            vec x = q->x[at], g = q->g[at], steps = step * q->scales[j];
            vec v = displacement(x, steps * g, steps * level * q->thresholds[j], q->positive);
            q->x[at] = x + v;
            q->velocity[at] = v;
            q->last_g[at] = g;
        }
    }
}

// Judges one signal at its x, and steps unless it is done. Returns whether it goes on.
INLINE bool advance(const Block *q, int row, __local real *scratch)
{
    Record record = q->records[row];
    int steps = (int)record.steps, shift = row < q->watched ? spacing(steps) : 0;
    bool live = record.settled == 0, watched = row < q->watched;
    bool judged = q->target > 0 || q->method == ADAPTIVE || steps >= q->limit
                  || (watched && steps >> shift << shift == steps);
    Sums sums = {0};
    if (live && judged)
        sums = measure(q, row, watched);
    sums = pool(sums, live && judged, scratch);
    if (live && judged) {
        real fit = MAX(record.energy - sums.xb - sums.xg, (real)0), scale = 1 / MAX(sums.worst, (real)1);
        real gap = (1 - scale) * (1 - scale) * fit / 2 + sums.penalty - scale * sums.xg + sums.loose;
        real unit = record.energy > 0 ? 2 / record.energy : 1;
        record.gap = unit * (gap < 0 ? 0 : gap);
        record.objective = fit / 2 + sums.penalty;
        record.nonzeros = sums.nonzeros;
        // Adaptive steps as small as float32's rounding are left for float64 to continue.
        bool stalled = sizeof(real) == 4 && q->method == ADAPTIVE && steps > 0 && record.level == 1
                       && sums.bent <= 3e-14f * sums.xb;
        live = steps < q->limit && (q->target == 0 || (record.gap > q->target && !stalled));
        record.settled = !live;
        if (watched && MEMBER == 0) {
            int slot = 16 * shift + ((steps + (1 << shift) - 1) >> shift);
            __global float *entry = q->history + 3 * (row * q->slots + slot);
            entry[0] = unit * record.objective;
            entry[1] = record.gap;
            entry[2] = unit * sums.error;
        }
    }
    if (live) {
        real momentum = 0;
        if (q->method == ADAPTIVE) {
            momentum = adapt(&record, sums, q->rank);
        } else if (q->method == FISTA) {
            // `memory` is Beck and Teboulle's t. It starts at 0, so that the first two steps are plain.
            real t = (1 + sqrt(1 + 4 * record.memory * record.memory)) / 2;
            momentum = MAX(record.memory - 1, (real)0) / t;
            record.memory = t;
        }
        move(q, row, record.step, record.level, momentum);
        record.steps += 1;
    }
    if (MEMBER == 0)
        q->records[row] = record;
    return live;
}

#if !GPU_LAYOUT
typedef JOIN(whole, LANES) flags;
#define OR(a, b) ((a) | (b))
#define LANE_BITS4 1, 2, 4, 8
#define LANE_BITS8 LANE_BITS4, 16, 32, 64, 128
#define LANE_BITS16 LANE_BITS8, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768

// Writes a row's masks, and returns its number of non-zeros.
INLINE int mark(const Block *q, int row, __global ulong *masks)
{
    int count = 0;
    for (int at = row; at < q->width / CHUNK * q->block; at += q->block) {
        ulong mask = 0;
        UNROLLED(side, 2) {
            flags found = 0;
            UNROLLED(i, VECS / 2)
                found |= (q->x[at * VECS + side * VECS / 2 + i] != (vec)0)
                         & ((flags)(JOIN(LANE_BITS, LANES)) << (i * LANES));
            mask |= (ulong)(uint)FOLD(OR, found) << (32 * side);
        }
        masks[at] = mask;
        count += ONES(mask);
    }
    return count;
}
#endif

// `gram` is -A'A, `forward` is -A' and `backward` is A; `gram` or the other two may be null. `columns` holds
// four padded rows: the thresholds, their reciprocals (0 for none), 1 / diag(A'A) and diag(A'A).
BLOCK_KERNEL
void iterate(__global real *x, __global real *g, __global real *velocity, __global real *last_g,
             __global const real *b, __global const real *truth, __global real *image, __global ulong *masks,
             __global real *records, __global float *history, __global const real *gram,
             __global const real *forward, __global const real *backward, __global const real *columns,
             int height, int width, int block, int method, int positive, int unpenalised, int limit,
             int watched, int slots, int rank, real target, int rounds)
{
    __local vec room[SCRATCH / LANES + 1];
    __local real *scratch = (__local real *)room;
    size_t first = get_group_id(0) * block, start = first * width;
    __global const vec *column = (__global const vec *)columns;
    int vecs = width / LANES;
    Block q = {(__global const vec *)(b + start), truth ? (__global const vec *)(truth + start) : 0,
               (__global vec *)(x + start), (__global vec *)(g + start), (__global vec *)(velocity + start),
               (__global vec *)(last_g + start), column, column + vecs, column + 2 * vecs, column + 3 * vecs,
               (__global Record *)records + first, history + 3 * first * slots, width, block, method,
               positive, unpenalised, limit, watched - (int)first, slots, rank, target};
    image += first * height;
    masks += start / CHUNK;
    ulong active = 0;
    bool direct = gram != 0;
#if GPU_LAYOUT
    __local int going;
    int row = get_local_id(0) / TEAM;
#else
    long nonzeros = 0;
    for (int row = 0; row < block; row++)
        if (q.records[row].settled == 0) {
            active |= 1UL << row;
            nonzeros += mark(&q, row, masks);
        }
#endif
    for (int turn = 0; turn < rounds; turn++) {
#if !GPU_LAYOUT
        if (gram && forward)
            direct = nonzeros * width <= (nonzeros + (long)ONES(active) * width) * height;
#endif
        for (int pass = direct ? 1 : 0; pass < 2; pass++) {
            bool second = pass && !direct;
            product(pass ? q.g : (__global vec *)image, pass ? q.b : 0, second ? image : x + start,
                    (__global const vec *)(direct ? gram : pass ? backward : forward),
                    second ? height : width, pass ? width : height, block, active, second ? 0 : masks,
                    scratch);
        }
#if GPU_LAYOUT
        if (get_local_id(0) == 0)
            going = 0;
        if (advance(&q, row, scratch) && MEMBER == 0)
            atomic_or(&going, 1);
        SYNC();
        if (!going)
            break;
#else
        nonzeros = 0;
        EACH(row, active) {
            if (advance(&q, row, scratch))
                nonzeros += mark(&q, row, masks);
            else
                active &= ~(1UL << row);
        }
        if (!active)
            break;
#endif
    }
}
