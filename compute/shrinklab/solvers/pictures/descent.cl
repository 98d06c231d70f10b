// The pointwise parts of a step on a picture, over flat arrays of `count` vectors.
//
// Each work-item adds up its own sums, which the host pools. On a GPU neighbouring items take neighbouring
// vectors; on a CPU each takes one contiguous run.
#if GPU_LAYOUT
#define SHARE(i) for (int i = get_global_id(0); i < count; i += get_global_size(0))
#else
#define SHARE(i)                                                                                             \
    for (int run = (count - 1) / get_global_size(0) + 1, i = get_global_id(0) * run,                             \
             end = min(i + run, count); i < end; i++)
#endif
#define VECTORS(array) ((__global vec *)(array))
#define SUM(row) sums[(row) * get_global_size(0) + get_global_id(0)]

// y - work where y is known, and 0 where it is NaN. Its energy goes into `row` of the sums, and with
// `replace` it takes the place of `work`.
__kernel void residual(__global real *work, __global const real *y, __global real *sums, int count, int row,
                       int replace)
{
    vec energy = 0;
    SHARE(i) {
        vec known = VECTORS(y)[i], left = known == known ? known - VECTORS(work)[i] : (vec)0;
        if (replace)
            VECTORS(work)[i] = left;
        energy += left * left;
    }
    SUM(row) = total(energy);
}

// Takes the gradient at x from `work`, steps, and leaves the new x there too. Sums, for the x before the
// step: x'g and the weighted norm over the penalised coefficients, the largest gradient over its weight, and
// the energy of the unpenalised gradient; then how far the momentum ran against the step.
__kernel void descend(__global real *work, __global real *x, __global real *velocity, __global real *last_g,
                      __global const real *weights, __global real *sums, int count,
                      real step, real lam, real momentum, int positive)
{
    vec xg = 0, norm = 0, worst = 0, loose = 0, against = 0;
    SHARE(i) {
        vec g = VECTORS(work)[i], here = VECTORS(x)[i], v = VECTORS(velocity)[i];
        vec weight = VECTORS(weights)[i];
        vec pull = positive ? MAX(g, (vec)0) : ABS(g), lead = momentum * v;
        xg += weight * lam > 0 ? here * g : (vec)0;
        norm += weight * ABS(here);
        worst = MAX(worst, weight > 0 ? pull / weight : (vec)0);
        loose += weight * lam > 0 ? (vec)0 : pull * pull;
        vec slope = g + momentum * (g - VECTORS(last_g)[i]);
        accelerate(&here, &v, momentum, step * slope, step * lam * weight, positive);
        against += (lead - v) * v;
        VECTORS(x)[i] = VECTORS(work)[i] = here;
        VECTORS(velocity)[i] = v;
        VECTORS(last_g)[i] = g;
    }
    SUM(1) = total(xg);
    SUM(2) = total(norm);
    SUM(3) = largest(worst);
    SUM(4) = total(loose);
    SUM(5) = total(against);
}
