// The kernels that carry signals through the network. A work-group takes TILE signals through every layer.

// Decodes `count` rows of measurements; each group takes every get_num_groups-th tile, reusing its rows of the
// tape. Inputs and outputs are unpadded. `whitening`, `linear` (whose last row is the offset) and `active`, which
// receives each code's number of non-zeros, may be null. So may `gram`: the rows of B W', then those of
// whitening W'.
KERNEL void decode(const global int *shape, const global float *arena, const global float *gram,
                   const global float *whitening, const global float *linear, global float *memory,
                   const global float *measurements, global float *signals, global float *active, int count,
                   int depth) {
    SHARED;
    const global Shape *net = (const global Shape *)shape;
    const int m = net->m, p = net->p, true_m = net->true_m, true_p = net->true_p, rows = get_num_groups(0) * TILE;
    const Tape tape = open_tape(net, memory, rows, 3, get_group_id(0) * TILE);
    global float *raw = whitening ? tape.returns : tape.y, *z = codes_at(net, tape, depth);
    global float *first_pull = tape.slopes + rows * net->wide;
    const int width = layer_at(net, 0).width, whitened = whitening && (!gram || net->adaptive) ? m : 0;
    for (int first = get_group_id(0) * TILE; first < count; first += rows) {
        const int some = min(count - first, TILE);
        ROWS(i) {
            const global float *row = measurements + (long)(first + min(i, some - 1)) * true_m;
            EACH(j, true_m) raw[i * m + j] = row[j];
        }
        product(tape.y, 0, m, whitened, 1.0f, raw, m, 1, m, whitening, m, 16, shared);
        if (!GPU_LAYOUT && gram)
            product(first_pull, 0, net->wide, width, 1.0f, raw, m, 1, m, gram + width * width, width, 16, shared);
        forward(net, arena, gram, first_pull, tape, depth, 0, shared);
        sparse_product(tape.output, 0, p, p, 1.0f, z, net->wide, 1, net->code_width, arena + net->decoder, p, shared);
        product(tape.output, tape.output, p, linear ? p : 0, 1.0f, raw, m, 1, m, linear, p, 16, shared);
        for (int i = 0; i < some; i++) {
            global float *row = signals + (long)(first + i) * true_p;
            if (linear) EACH(j, true_p) tape.output[i * p + j] += linear[m * p + j];
            EACH(j, true_p) row[j] = tape.output[i * p + j];
        }
        if (active) EACH(i, some) {
            int found = 0;
            for (int j = 0; j < net->wide; j++) found += z[i * net->wide + j] != 0.0f;
            active[first + i] = found;
        }
        SYNC;
    }
}

// Forward and backward for the `count` examples order[first:]. `examples` holds padded rows of measurements and
// then target. Each group writes one row of `shares`: its part of the scalars' gradient, then of the loss.
KERNEL void learn(const global int *shape, const global float *arena, global float *memory, int rows,
                  const global float *examples, const global int *order, int first, int count, int squared,
                  global float *shares) {
    SHARED;
    const global Shape *net = (const global Shape *)shape;
    const int m = net->m, p = net->p, depth = net->depth, start = get_group_id(0) * TILE;
    const Tape tape = open_tape(net, memory, rows, depth, start);
    shares += get_group_id(0) * (3 * depth + 1);
    ROWS(i) {
        const int real = start + i < count;
        const global float *example = examples + (long)order[first + (real ? start + i : 0)] * (m + p);
        EACH(j, m / LANES) VECTORS(tape.y + i * m)[j] = real ? VECTORS(example)[j] : ZERO;
        EACH(j, p / LANES) VECTORS(tape.output + i * p)[j] = real ? -VECTORS(example + m)[j] : ZERO;
    }
    forward(net, arena, 0, 0, tape, depth, 1, shared);
    sparse_product(tape.output, tape.output, p, p, 1.0f, codes_at(net, tape, depth), net->wide, 1, net->code_width,
                   arena + net->decoder, p, shared);
    float loss = 0.0f;
    ROWS(i) {
        float error = group_sum(squares(tape.output + i * p, p), shared).x / net->true_p;
        float slope = squared ? 2.0f : (error > 0.0f ? rsqrt(error) : 0.0f);
        loss += squared ? error : sqrt(error);
        EACH(j, p / LANES) VECTORS(tape.output + i * p)[j] *= slope / net->true_p / count;
    }
    EACH(j, 1) shares[3 * depth] = loss / count;
    backward(net, arena, tape, shares, shared);
}

// Sums the tape over the batch into the gradient, which mirrors the arena. The first group adds up the shares;
// each other takes `span` rows, of the `stack_rows` learned rows of the stack followed by the decoder's.
KERNEL void gather(const global int *shape, global float *arena, int mirror, global float *memory, int rows,
                   int count, const global float *shares, int stack_rows, int decoder_rows, int span,
                   int learn_steps, int learn_momenta) {
    SHARED;
    const global Shape *net = (const global Shape *)shape;
    const int m = net->m, p = net->p, depth = net->depth, wide = net->wide, group = get_group_id(0);
    const Tape tape = open_tape(net, memory, rows, depth, 0);
    global float *gradient = arena + mirror, *stack = gradient + net->stack;
    if (group == 0) EACH(j, 3 * depth + 1) {
        float sum = 0.0f;
        for (int tile = 0; tile < count / TILE; tile++) sum += shares[tile * (3 * depth + 1) + j];
        if (j == 3 * depth) {
            gradient[-1] = sum;
            gradient[-2] += sum;
        } else {
            gradient[j] = (j < 2 * depth ? learn_steps : learn_momenta) ? sum : 0.0f;
        }
    }
    const int first = max(group - 1, 0) * span, end = group * span, stack_end = min(end, stack_rows);
    for (int row = first; row < stack_end; row++) EACH(j, m / LANES) VECTORS(stack + row * m)[j] = 0.0f;
    for (int term = 0; term < 2 * depth; term++) {
        const int l = term / 2, analysing = term % 2;
        const Layer layer = layer_at(net, l);
        const int top = analysing ? layer.analysis : layer.synthesis, bottom = term ? top + layer.width : 0;
        const global float *left = analysing ? tape.slopes + l * rows * wide : codes_at(net, tape, l);
        const global float *right = (analysing ? tape.residuals : tape.returns) + l * rows * m;
        for (int row = max(first, top); row < min(stack_end, bottom); row += TILE)
            sparse_product(stack + row * m, stack + row * m, m, m, analysing ? exp(arena[l]) : -1.0f,
                           left + row - top, 1, wide, count, right, m, shared);
    }
    for (int row = max(first - stack_rows, 0); row < min(end - stack_rows, decoder_rows); row += TILE)
        sparse_product(gradient + net->decoder + row * p, 0, p, p, 1.0f, codes_at(net, tape, depth) + row, 1, wide,
                       count, tape.output, p, shared);
}
