// The layers of the network, forward and backward, for the TILE signals of one work-group.
// It follows cpu.cl or gpu.cl. The equations are in network.py and the arena's layout in arena.py.

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#define ROWS(i) for (int i = 0; i < TILE; i++)
#define VECTORS(pointer) ((global floatv *)(pointer))
#define ZERO ((floatv)0.0f)
#define ONE ((floatv)1.0f)
// In the tape of slopes: 0 is an entry set to zero, +-1 one that was shrunk, and +-PASSED one left unshrunk.
#define PASSED ((floatv)2.0f)

typedef struct {
    int width, synthesis, analysis, keep, pooled;
} Layer;

// Sizes are padded, but for the two `true` ones; the rest are places in the arena. The layers follow it.
typedef struct {
    int depth, m, p, true_m, true_p, wide, code_width, adaptive, positive;
    int stack, decoder, packed_stack, packed_decoder;
} Shape;

INLINE Layer layer_at(const global Shape *net, int l) { return ((const global Layer *)(net + 1))[l]; }

// One group's rows of the working memory. Each pointer leads to slots that lie `rows` rows apart.
typedef struct {
    global float *y, *output, *spare, *codes, *slopes, *residuals, *returns;
    int rows, slots;
} Tape;

INLINE Tape open_tape(const global Shape *net, global float *memory, int rows, int slots, int row) {
    Tape tape = {.rows = rows, .slots = slots};
    global float *codes = memory + rows * (net->m + net->p), *rest = codes + rows * (2 * slots + 2) * net->wide;
    tape.y = memory + row * net->m;
    tape.output = memory + rows * net->m + row * net->p;
    tape.spare = codes + row * net->wide;
    tape.codes = tape.spare + rows * net->wide;
    tape.slopes = tape.codes + rows * (slots + 1) * net->wide;
    tape.residuals = rest + row * net->m;
    tape.returns = tape.residuals + rows * slots * net->m;
    return tape;
}

// The codes that enter layer l. The first slot stays zero; with few slots the others form a ring.
INLINE global float *codes_at(const global Shape *net, Tape tape, int l) {
    return tape.codes + (l > 0 ? 1 + (l - 1) % tape.slots : 0) * tape.rows * net->wide;
}

INLINE floatv magnitude(floatv u, int positive) { return positive ? u : (u < 0.0f ? -u : u); }

INLINE float squares(const global float *row, int count) {
    floatv sum = 0.0f;
    EACH(j, count / LANES) sum += VECTORS(row)[j] * VECTORS(row)[j];
    return lanes_sum(sum);
}

// A level, no lower than `threshold`, that only the `keep` largest entries exceed. Found by bisection.
INLINE float passing_level(const global float *u, int width, int positive, float threshold, int keep, Shared shared) {
    float low = threshold, high = INFINITY, level = threshold;
    for (int round = 0; round < 40; round++) {
        floatv count = 0.0f, sum = 0.0f;
        EACH(j, width / LANES) {
            floatv size = magnitude(VECTORS(u)[j], positive);
            count += size > level ? ONE : ZERO;
            sum += size > level ? size : ZERO;
        }
        float4 above = group_sum((float4)(lanes_sum(count), lanes_sum(sum), 0.0f, 0.0f), shared);
        if (above.x <= keep) high = level;
        else low = level;
        if (above.x == keep || high == threshold) break;
        if (round == 0) high = above.y / keep;
        level = 0.5f * (low + high);
    }
    return high;
}

INLINE floatv shrink(floatv u, float threshold, int positive) {
    floatv low = positive ? -INFINITY : -threshold, capped = u < threshold ? u : (floatv)threshold;
    return u - (capped > low ? capped : low);
}

// Runs the first `depth` layers on tape.y. `gram`, if not null, is B W' for every layer, and then the caller has
// put y W' in `first_pull`; tape.y is needed only if thresholds adapt.
INLINE void forward(const global Shape *net, const global float *arena, const global float *gram,
                    const global float *first_pull, Tape tape, int depth, int taping, Shared shared) {
    const int m = net->m, wide = net->wide, positive = net->positive;
    for (int l = 0; l < depth; l++) {
        const Layer layer = layer_at(net, l);
        const float step = exp(arena[l]), level = exp(arena[net->depth + l]), momentum = arena[2 * net->depth + l];
        const int slot = taping ? l * tape.rows : 0, width = layer.width;
        global float *z = codes_at(net, tape, l), *before = codes_at(net, tape, l - 1);
        global float *next = codes_at(net, tape, l + 1), *shrunk = layer.pooled ? tape.spare : next;
        global float *r = tape.residuals + slot * m, *u = tape.slopes + slot * wide;
        const int by_gram = !GPU_LAYOUT && gram;

        if (!by_gram || net->adaptive)
            sparse_product(r, tape.y, m, m, -1.0f, z, wide, 1, l ? width : 0,
                           arena + net->stack + layer.synthesis * m, m, shared);
        if (by_gram)
            sparse_product(u, first_pull, wide, width, -1.0f, z, wide, 1, l ? width : 0, gram, width, shared);
        else
            product(u, 0, wide, width, 1.0f, r, m, 1, m,
                    arena + net->packed_stack + layer.analysis * m, 16, 16 * m, shared);

        const int in_one_pass = !taping && !layer.keep;
        ROWS(i) {
            const int row = i * wide;
            float threshold = level;
            if (net->adaptive) threshold *= sqrt(group_sum(squares(r + i * m, m), shared).x / net->true_m);
            EACH(j, width / LANES) {
                floatv code = VECTORS(z + row)[j], sum = code + step * VECTORS(u + row)[j];
                if (momentum != 0.0f) sum += momentum * (code - VECTORS(before + row)[j]);
                if (in_one_pass) VECTORS(shrunk + row)[j] = shrink(sum, threshold, positive);
                else VECTORS(u + row)[j] = sum;
            }
            float pass = INFINITY;
            if (layer.keep) pass = passing_level(u + row, width, positive, threshold, layer.keep, shared);
            EACH(j, in_one_pass ? 0 : width / LANES) {
                floatv value = VECTORS(u + row)[j], size = magnitude(value, positive);
                floatv sign = value < 0.0f ? -ONE : ONE;
                VECTORS(shrunk + row)[j] = size > pass ? value : shrink(value, threshold, positive);
                if (taping) VECTORS(u + row)[j] = (size > threshold ? sign : ZERO) * (size > pass ? PASSED : ONE);
            }
        }
        SYNC;
        if (layer.pooled) ROWS(i) EACH(j, wide) {
            const global float *pair = shrunk + i * wide + 2 * j;
            next[i * wide + j] = 2 * j < width ? M_SQRT1_2_F * (pair[0] + pair[1]) : 0.0f;
        }
    }
}

// Takes the gradient in tape.output back through the layers. It leaves the gradient of each layer's sum u in
// tape.slopes, that of its residual in tape.returns, and this group's share of the scalars' in `scalars`.
INLINE void backward(const global Shape *net, const global float *arena, Tape tape, global float *scalars,
                     Shared shared) {
    const int m = net->m, wide = net->wide, depth = net->depth;
    global float *dz = tape.spare;
    ROWS(i) EACH(j, wide / LANES) VECTORS(dz + i * wide)[j] = 0.0f;
    sampled_product(dz, codes_at(net, tape, depth), wide, net->code_width, 1.0f, tape.output, net->p,
                    arena + net->decoder, arena + net->packed_decoder, shared);
    for (int l = depth - 1; l >= 0; l--) {
        const Layer layer = layer_at(net, l);
        const float step = exp(arena[l]), level = exp(arena[depth + l]), momentum = arena[2 * depth + l];
        const float later_momentum = l + 1 < depth ? arena[2 * depth + l + 1] : 0.0f;
        const int slot = l * tape.rows, width = layer.width;
        global float *z = codes_at(net, tape, l), *before = codes_at(net, tape, l - 1);
        global float *du = tape.slopes + slot * wide, *r = tape.residuals + slot * m, *dr = tape.returns + slot * m;

        if (layer.pooled) ROWS(i) EACH(j, 1)
            for (int k = width - 1; k >= 0; k--) dz[i * wide + k] = M_SQRT1_2_F * dz[i * wide + k / 2];
        SYNC;
        float by_threshold[TILE];
        floatv by_momentum = 0.0f;
        ROWS(i) {
            const int row = i * wide;
            floatv shrinking = 0.0f;
            EACH(j, width / LANES) {
                floatv slope = VECTORS(du + row)[j], change = slope != 0.0f ? VECTORS(dz + row)[j] : ZERO;
                shrinking -= slope * slope == 1.0f ? slope * change : ZERO;
                by_momentum += change * (VECTORS(z + row)[j] - VECTORS(before + row)[j]);
                VECTORS(du + row)[j] = change;
                change *= 1.0f + momentum;
                if (later_momentum != 0.0f) change -= later_momentum * VECTORS(du + tape.rows * wide + row)[j];
                VECTORS(dz + row)[j] = change;
            }
            by_threshold[i] = lanes_sum(shrinking);
        }
        sparse_product(dr, 0, m, m, step, du, wide, 1, width, arena + net->stack + layer.analysis * m, m, shared);

        float4 totals = 0.0f;
        ROWS(i) {
            floatv by_step = 0.0f;
            EACH(j, m / LANES) by_step += VECTORS(dr + i * m)[j] * VECTORS(r + i * m)[j];
            float4 sums = (float4)(lanes_sum(by_step), level * by_threshold[i], i ? 0.0f : lanes_sum(by_momentum),
                                   net->adaptive ? squares(r + i * m, m) : 0.0f);
            sums = group_sum(sums, shared);
            if (net->adaptive) {
                sums.y *= sqrt(sums.w / net->true_m);
                float factor = sums.w > 1e-30f ? sums.y / sums.w : 0.0f;
                EACH(j, m / LANES) VECTORS(dr + i * m)[j] += factor * VECTORS(r + i * m)[j];
            }
            totals += sums;
        }
        EACH(j, 1) {
            scalars[l] = totals.x;
            scalars[depth + l] = totals.y;
            scalars[2 * depth + l] = totals.z;
        }
        sampled_product(dz, z, wide, l ? width : 0, -1.0f, dr, m, arena + net->stack + layer.synthesis * m,
                        arena + net->packed_stack + layer.synthesis * m, shared);
    }
}
