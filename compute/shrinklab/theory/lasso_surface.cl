// Coordinate descent on 1/2 w'(diag(specific) + L L')w - (signal + sigma noise)'w + threshold sum penalty |w|.
// The method is sequential, so on every device one work-item takes one draw of one problem.
// L is p x 16 BLOCKS, row-major. `columns` holds (specific, 1 / curvature, penalty, curvature) of each feature.

#define RANK (16 * BLOCKS)
#define EACH(b) for (int b = 0; b < BLOCKS; b++)

// Primes: stepping by one visits every place of a list whose length it does not divide.
__constant int STRIDES[8] = {7919, 104729, 1299709, 15485863, 611953, 37, 224737, 2750159};

// Moves weight j to its best value, keeps `image` = L'w, and returns the squared length of the move.
static inline float relax(int j, float side, float threshold, __global const float *loadings,
                          __global const float4 *columns, __global float *weights, float8 *image)
{
    __global const float *row = loadings + j * RANK;
    float8 products = 0.0f;
    EACH(b) products += vload8(2 * b, row) * image[2 * b] + vload8(2 * b + 1, row) * image[2 * b + 1];
    float4 half_sum = products.lo + products.hi;
    float4 column = columns[j];
    float old = weights[j], limit = threshold * column.z;
    float field = side - (half_sum.x + half_sum.z) - (half_sum.y + half_sum.w) + (column.w - column.x) * old;
    float excess = fabs(field) - limit;
    if (excess <= 0.0f && old == 0.0f)
        return 0.0f;
    float weight = excess > 0.0f ? copysign(excess, field) * column.y : 0.0f;
    float move = weight - old;
    weights[j] = weight;
    for (int b = 0; b < 2 * BLOCKS; b++)
        image[b] += move * vload8(b, row);
    return move * move * column.w;
}

// `problems` lists the ones to solve. Problem i has the noise level levels[i], the signal in row
// i / per_signal, and `draws` rows of `weights`, which hold its last solution. Each draw writes L'w,
// w'diag(specific)w and the number of weights that are not zero.
__kernel void descend(__global const int *problems, __global const float *levels, int per_signal, int draws,
                      int p, float ratio, float accuracy, __global const float *loadings,
                      __global const float4 *columns, __global const float *signals,
                      __global const float *noises, __global float *all_weights, __global int *all_active,
                      __global float *summaries)
{
    // Neighbouring work-items take different problems, which spreads the slow ones over the cores.
    int count = get_global_size(0) / draws;
    int problem = problems[get_global_id(0) % count], draw = get_global_id(0) / count;
    size_t slot = (size_t)problem * draws + draw;
    __global const float *signal = signals + (size_t)(problem / per_signal) * p, *noise = noises + (size_t)draw * p;
    __global float *weights = all_weights + slot * p;
    __global int *active = all_active + slot * p;
    float sigma = levels[problem], threshold = ratio * sigma, settled = accuracy * accuracy * sigma * sigma;

    float8 image[2 * BLOCKS];
    for (int b = 0; b < 2 * BLOCKS; b++)
        image[b] = 0.0f;
    int size = 0;
    for (int j = 0; j < p; j++)
        if (weights[j] != 0.0f) {
            active[size++] = j;
            for (int b = 0; b < 2 * BLOCKS; b++)
                image[b] += weights[j] * vload8(b, loadings + j * RANK);
        }

    for (int round = 0; round < 8; round++) {
        float longest = INFINITY;
        for (int pass = 0; pass < 60 && longest > settled; pass++) {
            longest = 0.0f;
            // Features in a fixed order converge slowly when they share a factor, so each pass skips differently.
            int stride = size % STRIDES[pass % 8] ? STRIDES[pass % 8] % size : 1;
            for (int i = 0, at = 0; i < size; i++) {
                int j = active[at];
                longest = max(longest, relax(j, signal[j] + sigma * noise[j], threshold, loadings, columns,
                                             weights, image));
                at += at + stride < size ? stride : stride - size;
            }
        }
        longest = 0.0f;
        size = 0;
        for (int j = 0; j < p; j++) {
            longest = max(longest, relax(j, signal[j] + sigma * noise[j], threshold, loadings, columns, weights,
                                         image));
            if (weights[j] != 0.0f)
                active[size++] = j;
        }
        if (longest <= 25.0f * settled)
            break;
    }

    __global float *summary = summaries + slot * (RANK + 2);
    for (int b = 0; b < 2 * BLOCKS; b++)
        vstore8(image[b], b, summary);
    float own = 0.0f;
    for (int i = 0; i < size; i++)
        own += columns[active[i]].x * weights[active[i]] * weights[active[i]];
    summary[RANK] = own;
    summary[RANK + 1] = size;
}
