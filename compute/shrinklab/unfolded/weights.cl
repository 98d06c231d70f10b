// The kernels that change the weights. All matrices lie in one arena and are named by their places in it.

// out = base + scale * left * right, with `left` transposed if `step` is not 1; a negative `base` is zero.
// With a `count` of 0, `right` is the identity.
typedef struct {
    int out, base, rows, width, left, row_step, step, count, right;
    float scale;
} Product;

// Each group takes the same TILE rows of every product in turn, so one may use the rows that an earlier one made.
KERNEL void multiply(global float *arena, const global int *table, int count) {
    SHARED;
    const int row = get_group_id(0) * TILE;
    for (int k = 0; k < count; k++) {
        const Product job = ((const global Product *)table)[k];
        const int at = row * job.width;
        const int width = row < job.rows ? job.width : 0;
        global float *out = arena + job.out + at, *base = job.base < 0 ? 0 : arena + job.base + at;
        global float *left = arena + job.left + row * job.row_step;
        EACH(j, job.count ? 0 : TILE * width / LANES)
            VECTORS(out)[j] = (base ? VECTORS(base)[j] : ZERO) + job.scale * VECTORS(left)[j];
        sparse_product(out, base, job.width, job.count ? width : 0, job.scale, left, job.row_step, job.step,
                       width ? job.count : 0, arena + job.right, job.width, shared);
    }
}

// Scales a matrix to Frobenius norm 1, in one group.
KERNEL void normalise(global float *arena, int place, int count) {
    SHARED;
    float norm = sqrt(group_sum(squares(arena + place, count), shared).x);
    EACH(j, count / LANES) VECTORS(arena + place)[j] *= 1.0f / (norm + 1e-6f);
}

// Each group transposes 16 rows into a panel: first those of the stack's `stack_rows`, then the decoder's.
KERNEL void pack(const global int *shape, global float *arena, int stack_rows) {
    const global Shape *net = (const global Shape *)shape;
    const int row = 16 * get_group_id(0), decoding = row >= stack_rows, width = decoding ? net->p : net->m;
    const int at = (decoding ? row - stack_rows : row) * width;
    const global float *rows = arena + (decoding ? net->decoder : net->stack) + at;
    global float *panel = arena + (decoding ? net->packed_decoder : net->packed_stack) + at;
    EACH(k, width) {
        const global float *c = rows + k;
        ((global float16 *)panel)[k] = (float16)(
            c[0], c[width], c[2 * width], c[3 * width], c[4 * width], c[5 * width], c[6 * width], c[7 * width],
            c[8 * width], c[9 * width], c[10 * width], c[11 * width], c[12 * width], c[13 * width], c[14 * width],
            c[15 * width]);
    }
}

// One step of Adam on the logarithm of the batch's loss, for the first `count` entries of the arena; a group takes
// `span` of them. The rate changes at the places `second` and `third`. After the first
// steps an entry's gradient is clipped to CLIP times its usual size, which needs no sum over the weights.
// The second moment is stored as its root.
KERNEL void adam(global float *arena, int mirror, global float *moments, int count, int span, int second, int third,
                 float scalar_rate, float second_rate, float third_rate,  int step) {
    const float unit = 1.0f / (arena[mirror - 1] + 1e-30f);
    const float mean_unit = 1.0f / (1.0f - pown(BETA1, step)), root_unit = rsqrt(1.0f - pown(BETA2, step));
    const int first = get_group_id(0) * span;
    EACH(j, min(span, count - first) / LANES) {
        const int at = first + j * LANES;
        floatv g = unit * *VECTORS(arena + mirror + at);
        floatv mean = *VECTORS(moments + at), root = *VECTORS(moments + count + at);
        floatv limit = step > 10 ? CLIP * (root * root_unit + EPSILON) : (floatv)1e12f;
        g = g > limit ? limit : (g < -limit ? -limit : (g == g ? g : ZERO));
        mean += (1.0f - BETA1) * (g - mean);
        root = sqrt(BETA2 * root * root + (1.0f - BETA2) * g * g);
        // Moments that decayed into subnormal numbers would slow every later step.
        *VECTORS(moments + at) = magnitude(mean, 0) > 1e-18f ? mean : ZERO;
        *VECTORS(moments + count + at) = root > 1e-15f ? root : ZERO;
        float rate = at < second ? scalar_rate : (at < third ? second_rate : third_rate);
        *VECTORS(arena + at) -= rate * mean_unit * mean / (root * root_unit + EPSILON);
    }
}
