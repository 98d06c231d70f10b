// The types that the solvers' kernels share. `real` (float or double) and LANES are defined by the host.
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define INLINE static inline __attribute__((always_inline))

typedef JOIN(real, LANES) vec;

// Operators, unlike built-in functions, are inlined at every width by every driver.
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define ABS(a) MAX(a, -(a))

// One proximal step from `point`, as a displacement: adding it gives an exact zero where the result is zero,
// and it keeps its own precision where it is far smaller than `point`.
INLINE vec displacement(vec point, vec push, vec threshold, int positive)
{
    vec down = push - threshold, up = push + threshold;
    vec moved = MAX(-point, down);
    return positive ? moved : MIN(moved, up);
}

// One step of FISTA, with `push` the step times the gradient at x + momentum * velocity.
// Keeping the velocity apart from x lets float32 reach gaps a hundred times smaller.
INLINE void accelerate(vec *x, vec *velocity, real momentum, vec push, vec threshold, int positive)
{
    vec lead = momentum * *velocity, point = *x + lead;
    vec shift = displacement(point, push, threshold, positive);
    *velocity = point + shift == (vec)0 ? -*x : lead + shift;
    *x = point + shift;
}

// Folds the lanes of a vector into one value.
#define FOLD2(op, v) op((v).lo, (v).hi)
#define FOLD4(op, v) FOLD2(op, op((v).lo, (v).hi))
#define FOLD8(op, v) FOLD4(op, op((v).lo, (v).hi))
#define FOLD16(op, v) FOLD8(op, op((v).lo, (v).hi))
#define FOLD JOIN(FOLD, LANES)
#define PLUS(a, b) ((a) + (b))

INLINE real total(vec values)
{
    return FOLD(PLUS, values);
}

INLINE real largest(vec values)
{
    return FOLD(MAX, values);
}
