// The proximal step of log(1 + sum exp(v)), averaged over Gaussian points z = mean + root * normal.
// A work-group takes one problem. Its work-items share out the points, LANES at a time in one vector.
// Matrices are RIVALS x RIVALS and row-major; `normals` is RIVALS x count.

#if GPU_LAYOUT
#define LANES 2
#define load vload2
typedef float2 lanes;
typedef int2 mask;
#else
#define LANES 8
#define load vload8
typedef float8 lanes;
typedef int8 mask;
#endif

#define EACH(i) for (int i = 0; i < RIVALS; i++)

static float lane_sum(lanes x)
{
#if LANES == 8
    return dot(x.lo + x.hi, (float4)1.0f);
#else
    return x.x + x.y;
#endif
}

// The objective at z + move, with the rivals' chances there and its gradient.
static lanes evaluate(__global const float *precision, const lanes *z, const lanes *move, lanes *chance,
                      lanes *gradient)
{
    lanes top = 0.0f;
    EACH(i) top = max(top, z[i] + move[i]);
    lanes total = exp(-min(top, 60.0f));
    EACH(i) {
        chance[i] = exp(max(z[i] + move[i] - top, -30.0f));
        total += chance[i];
    }
    lanes value = top + log(total);
    EACH(i) {
        lanes spring = 0.0f;
        EACH(j) spring += precision[i * RIVALS + j] * move[j];
        chance[i] /= total;
        gradient[i] = spring + chance[i];
        value += 0.5f * spring * move[i];
    }
    return value;
}

// Cholesky's factor of precision + diag(chance) - chance chance', with its diagonal inverted.
static void factorise(__global const float *precision, const lanes *chance, lanes *factor)
{
    EACH(i) for (int j = 0; j <= i; j++) {
        lanes sum = precision[i * RIVALS + j] + chance[i] * ((i == j) - chance[j]);
        for (int h = 0; h < j; h++)
            sum -= factor[i * RIVALS + h] * factor[j * RIVALS + h];
        factor[i * RIVALS + j] = i == j ? 1.0f / sqrt(max(sum, 1e-20f)) : sum * factor[j * RIVALS + j];
    }
}

static void solve(const lanes *factor, lanes *x)
{
    EACH(i) {
        for (int j = 0; j < i; j++)
            x[i] -= factor[i * RIVALS + j] * x[j];
        x[i] *= factor[i * RIVALS + i];
    }
    for (int i = RIVALS - 1; i >= 0; i--) {
        for (int j = i + 1; j < RIVALS; j++)
            x[i] -= factor[j * RIVALS + i] * x[j];
        x[i] *= factor[i * RIVALS + i];
    }
}

// Newton's method, each lane halving its own step until the objective falls.
static void proximal_step(__global const float *precision, const lanes *z, lanes *chance, lanes *factor)
{
    lanes move[RIVALS], step[RIVALS], gradient[RIVALS];
    // A rival far ahead makes the loss flat in Newton's eyes, so start from a share of its lead.
    EACH(i) move[i] = -min(max(z[i], 0.0f), 0.5f / precision[i * RIVALS + i]);
    lanes value = evaluate(precision, z, move, chance, gradient);
    for (int round = 0; round < 60; round++) {
        factorise(precision, chance, factor);
        EACH(i) step[i] = gradient[i];
        solve(factor, step);
        lanes longest = 0.0f;
        EACH(i) {
            move[i] -= step[i];
            longest = max(longest, fabs(step[i]));
        }
        lanes allowed = value * 1.0001f + 1e-6f;
        for (int halving = 0; halving < 30; halving++) {
            value = evaluate(precision, z, move, chance, gradient);
            mask worse = value > allowed;
            if (!any(worse))
                break;
            EACH(i) {
                step[i] *= select((lanes)1.0f, (lanes)0.5f, worse);
                move[i] += select((lanes)0.0f, step[i], worse);
            }
        }
        if (!any(longest > 2e-3f))
            break;
    }
    factorise(precision, chance, factor);
}

// Each work-item writes 2 RIVALS + 1 rows of sums: the chances s, then s s', then the columns of
// (precision + H)^-1 H, where H = diag(s) - s s'.
__kernel void average_pulls(__global const float *means, __global const float *roots,
                            __global const float *precisions, __global const float *normals, int count,
                            __global float *sums)
{
    __global const float *mean = means + get_group_id(0) * RIVALS;
    __global const float *root = roots + get_group_id(0) * RIVALS * RIVALS;
    __global const float *precision = precisions + get_group_id(0) * RIVALS * RIVALS;
    lanes total[(2 * RIVALS + 1) * RIVALS], factor[RIVALS * RIVALS], z[RIVALS], chance[RIVALS], column[RIVALS];
    for (int i = 0; i < (2 * RIVALS + 1) * RIVALS; i++)
        total[i] = 0.0f;

    for (int first = get_local_id(0) * LANES; first < count; first += get_local_size(0) * LANES) {
        EACH(i) {
            z[i] = mean[i];
            EACH(j) z[i] += root[i * RIVALS + j] * load(0, normals + j * count + first);
        }
        proximal_step(precision, z, chance, factor);
        EACH(i) {
            total[i] += chance[i];
            EACH(j) {
                total[(1 + i) * RIVALS + j] += chance[i] * chance[j];
                column[j] = chance[i] * ((i == j) - chance[j]);
            }
            solve(factor, column);
            EACH(j) total[(1 + RIVALS + i) * RIVALS + j] += column[j];
        }
    }
    for (int i = 0; i < (2 * RIVALS + 1) * RIVALS; i++)
        sums[get_global_id(0) * (2 * RIVALS + 1) * RIVALS + i] = lane_sum(total[i]);
}
