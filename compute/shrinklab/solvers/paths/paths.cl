// LASSO paths. A work-group is one work-item, which takes fits from a shared counter and follows each
// down the grid of lams in its own slot of memory. It is a state machine that stops when its budget of
// work is spent or its outbox is full, and the next launch carries on where it stopped.
//
// `table`, `table_rows` and `table_starts` hold the features by columns (CSC when sparse). A fit's row of
// `inputs` is: its numbers (HEADER of them), penalty factors, starting coefficients, and then its centred
// target times the root weights and the root weights, `stride` apart. In the Gram form those last two are
// replaced by Z'y, the means, the scales and Z'Z.

enum { NEXT_FIT, PREPARE, NEXT_LAM, CHECK, NEWTON, SWEEP, CONJUGATE, SEARCH };
enum { ROWS, LAM_FACTOR, START_LAM, ENERGY, HEADER };

typedef struct {
    Reals values, input;
    Ints rows, starts, chosen;
    int n;
} Source;

void start_fit(Fit *f, Source *source)
{
    Reals given = source->input + HEADER + 2 * f->p;
    f->s.top = f->s.size = f->s.factored = f->s.prepared = f->s.point = f->s.iterative = f->s.stiff = 0;
    f->s.energy = source->input[ENERGY];
    f->s.target_norm = sqrt(f->s.energy);
    f->target[f->length] = 0;
    for (int i = 0; i < f->length; i++)
        f->target[i] = given[i];
    copy_vector(f, f->previous, f->target);
#if FORM != GRAM
    f->s.total = dot_product(f->root, f->root, f->s.n);
#endif
#if FORM == SPARSE
    for (int i = 0; i < source->n; i++)
        f->position[i] = -1;
    for (int i = 0; i < f->s.n; i++)
        f->position[source->chosen[i]] = i;
    f->starts[0] = 0;
#endif
}

void prepare_column(Fit *f, Source *source, int j)
{
#if FORM == GRAM
    f->norm[j] = sqrt(f->values[(long)j * f->length + j]);
#elif FORM == DENSE
    Reals z = f->values + (long)j * f->length, column = source->values + (long)j * source->n;
    for (int i = 0, n = f->s.n; i < n; i++)
        z[i] = column[source->chosen[i]];
    for (int i = f->s.n; i < f->length; i++)
        z[i] = 0;
    standardise(f, j, z, f->root, f->s.n);
#else
    int first = f->starts[j], count = 0;
    for (int e = source->starts[j]; e < source->starts[j + 1]; e++) {
        int i = f->position[source->rows[e]];
        if (i >= 0) {
            f->values[first + count] = source->values[e];
            f->indices[first + count] = i;
            f->spare[count++] = f->root[i];
        }
    }
    f->starts[j + 1] = first + count;
    standardise(f, j, f->values + first, f->spare, count);
#endif
    // An infinite factor bars a column.
    bool usable = f->norm[j] > 0 && f->penalty[j] < INFINITY;
    f->bound[j] = magnitude(correlate(f, j, f->target));
    f->beta[j] = usable ? source->input[HEADER + f->p + j] * f->scale[j] : 0;
    // Listing a column that is not a member keeps it out for good.
    f->listed[j] = f->beta[j] != 0 || !usable;
    if (f->beta[j] != 0)
        f->members[f->s.size++] = j;
    if (usable && f->penalty[j] > 0)
        f->s.top = larger(f->s.top, f->bound[j] / (f->l1_ratio * f->penalty[j]));
}

void start_newton(Fit *f)
{
    for (int a = 0; a < f->s.size; a++)
        f->slope[a] = member_slope(f, f->members[a]);
    f->s.phase = NEWTON;
}

// Lowers lam towards `goal`, by half at most: a long jump would admit many columns only to drop them.
void next_lam(Fit *f, real goal)
{
    bool solved = f->s.phase == NEXT_LAM;
    f->s.lam = f->s.lam / 2 > goal && f->s.lam > 1e-5f * f->s.top ? f->s.lam / 2 : goal;
    f->s.rounds = f->s.stalls = f->s.effort = 0;
    f->s.best_gap = INFINITY;
    f->s.phase = CHECK;
    if (f->l1_ratio < 1)
        f->s.factored = 0;
    // Before any check, the members' gradients say where the last solution is heading.
    if (!solved || f->s.lam == 0)
        prune(f);
    else if (!f->s.iterative)
        start_newton(f);
}

// The work of a pass over the members' columns.
long pass_cost(Fit *f)
{
#if FORM == SPARSE
    long cost = 0;
    for (int a = 0; a < f->s.size; a++)
        cost += SPARSE_COST * (f->starts[f->members[a] + 1] - f->starts[f->members[a]] + 8);
    return cost;
#else
    return (long)f->s.size * f->length;
#endif
}

// Exact steps serve while the factor is cheap, and again once iterations have proved slow.
void start_round(Fit *f, int violators)
{
    long k = f->s.size;
    int wanted = 4 + f->s.size / 8;
    // Exact steps cost about this much for one lam.
    if (f->s.iterative && f->s.effort > 0.1f * k * k * k)
        f->s.stiff = 1;
    bool cheap = k * k <= 2 * pass_cost(f) && (f->l1_ratio == 1 || k <= 64);
    bool iterative = k + min(violators, wanted) > f->capacity || !(cheap || f->s.stiff);
    if (iterative != f->s.iterative)
        f->s.effort = f->s.factored = 0;
    f->s.iterative = iterative;
    f->s.inner = 0;
    admit(f, violators, iterative && violators <= 4 * k + 64 ? violators : wanted);
    if (iterative)
        f->s.phase = SWEEP;
    else
        start_newton(f);
}

// Checks the current lam; returns its gap if it is done with, and otherwise -1.
real check(Fit *f, real tol, int rounds)
{
    // At a lam where a column is about to enter, rounding must not count as selecting it.
    real speck = smaller(1e-3f * tol, 1e-10f) * f->s.target_norm;
    for (int a = 0; a < f->s.size; a++) {
        int j = f->members[a];
        f->beta[j] = magnitude(f->beta[j]) * curvature(f, j) < speck * f->norm[j] ? 0 : f->beta[j];
    }
    int violators;
    real gap = measure_gap(f, &violators);
    bool settled = gap < 1e3f * EPSILON || (violators == 0 && !f->s.iterative);
    f->s.stalls = gap < 0.9f * f->s.best_gap ? 0 : f->s.stalls + settled;
    f->s.best_gap = smaller(f->s.best_gap, gap);
    // Exact steps go on to the exact solution, which is a round or two away, whatever the tolerance.
    bool done = gap <= tol && (f->s.iterative || violators == 0 || gap < 1e4f * EPSILON);
    if (done || f->s.stalls > 8 || f->s.rounds++ >= rounds) {
        f->s.phase = NEXT_LAM;
        return gap;
    }
    start_round(f, violators);
    return -1;
}

void advance(Fit *f)
{
    long before = f->work;
    if (f->s.phase == NEWTON) {
        if (f->s.factored < f->s.size)
            factor_members(f);
        else if (newton_step(f))
            f->s.phase = CHECK;
    } else if (f->s.phase == SWEEP) {
        sweep(f);
        if (++f->s.inner == SWEEPS) {
            prune(f);
            start_conjugate(f);
            f->s.inner = 0;
            f->s.phase = CONJUGATE;
        }
    } else if (f->s.phase == CONJUGATE) {
        if (!conjugate_step(f) || ++f->s.inner == MOST_CONJUGATE_STEPS) {
            f->s.inner = 0;
            f->s.phase = SEARCH;
        }
    } else if (try_step(f) || ++f->s.inner == MOST_HALVINGS) {
        f->s.phase = CHECK;
    }
    f->s.effort += f->work - before;
}

// A slot's outbox. `labels` holds the number of solutions and of entries, whether the slot has finished,
// then (fit, point, entries) for each solution and, after RECORDS of those, each entry's column. `numbers`
// holds RECORDS gaps, then (coefficient, mean) for each entry.
void post(Fit *f, real gap, Ints labels, Reals numbers)
{
    int record = labels[0]++, first = labels[1], entry = first;
    for (int a = 0; a < f->s.size; a++) {
        int j = f->members[a];
        if (f->beta[j] != 0) {
            labels[3 + 3 * RECORDS + entry] = j;
            numbers[RECORDS + 2 * entry] = f->beta[j] / f->scale[j];
            numbers[RECORDS + 2 * entry++ + 1] = f->mean[j];
        }
    }
    labels[1] = entry;
    labels[3 + 3 * record] = f->s.fit;
    labels[4 + 3 * record] = f->s.point++;
    labels[5 + 3 * record] = entry - first;
    numbers[record] = gap;
}

#define TAKE(memory, count) (memory += (count), memory - (count))

// Points the fit at its row of the inputs.
void attach(Fit *f, Source *source, Reals input, Ints chosen, int stride)
{
    Reals given = input + HEADER + 2 * f->p;
    source->input = input;
    source->chosen = chosen;
    f->penalty = input + HEADER;
#if FORM == GRAM
    f->length = f->p;
    f->mean = given + f->p;
    f->scale = given + 2 * f->p;
    f->values = given + 3 * f->p;
#else
    f->s.n = input[ROWS];
    f->length = (f->s.n + 7) / 8 * 8;
    f->root = given + stride;
#endif
}

__kernel void follow_paths(
    __global REAL *table, __global int *table_rows, __global int *table_starts, int n, int p,
    __global REAL *inputs, long input_size, __global int *chosen, int stride, int fits,
    __global REAL *lams, int points, int intercept, int standardize, int positive, REAL l1_ratio, REAL tol,
    int rounds, int capacity, long entries, __global long *states, __global REAL *reals, long real_size,
    __global int *ints, long int_size, __global int *counter, __global int *labels, __global REAL *numbers,
    int room, long budget)
{
    long slot = get_group_id(0);
    __global State *saved = (__global State *)(states + slot * STATE_SIZE);
    reals += slot * real_size;
    ints += slot * int_size;
    labels += slot * (3 + 3 * RECORDS + room);
    numbers += slot * (RECORDS + 2L * room);

    Source source = {table, 0, table_rows, table_starts, 0, n};
    Fit fit = {*saved, p, 0, capacity, intercept, standardize, positive, l1_ratio, 0}, *f = &fit;
    f->values = TAKE(reals, entries);
    f->target = TAKE(reals, stride + 8);
    f->residual = TAKE(reals, stride + 8);
    f->previous = TAKE(reals, stride + 8);
    f->spare = TAKE(reals, stride + 8);
    f->beta = TAKE(reals, p);
    f->gradient = TAKE(reals, p);
    f->bound = TAKE(reals, p);
    f->norm = TAKE(reals, p);
    f->offset = TAKE(reals, p);
    f->mean = TAKE(reals, p);
    f->scale = TAKE(reals, p);
    f->sign = TAKE(reals, p);
    f->slope = TAKE(reals, p);
    f->step = TAKE(reals, p);
    f->search = TAKE(reals, p);
    f->product = TAKE(reals, p);
    f->rows = TAKE(reals, BLOCK * capacity);
    f->factor = reals;
    f->listed = TAKE(ints, p);
    f->members = TAKE(ints, p + 1);
    f->starts = TAKE(ints, p + 1);
    f->position = TAKE(ints, n);
    f->indices = ints;

    labels[0] = labels[1] = labels[2] = 0;
    if (f->s.phase != NEXT_FIT)
        attach(f, &source, inputs + f->s.fit * input_size, chosen + (long)f->s.fit * stride, stride);
    while (f->work < budget && labels[0] < RECORDS && labels[1] + p <= room) {
        if (f->s.phase == NEXT_FIT) {
            f->s.fit = atomic_inc(counter);
            if (f->s.fit >= fits) {
                labels[2] = 1;
                break;
            }
            attach(f, &source, inputs + f->s.fit * input_size, chosen + (long)f->s.fit * stride, stride);
            start_fit(f, &source);
            f->s.phase = PREPARE;
            continue;
        }
        real goal = lams[f->s.point] * source.input[LAM_FACTOR];
        if (f->s.phase == PREPARE && f->s.prepared < p) {
            prepare_column(f, &source, f->s.prepared++);
        } else if (f->s.phase == PREPARE) {
            f->s.lam = smaller(f->s.top, source.input[START_LAM] * source.input[LAM_FACTOR]);
            next_lam(f, goal);
        } else if (f->s.phase == NEXT_LAM) {
            next_lam(f, goal);
        } else if (f->s.phase == CHECK) {
            real gap = check(f, tol, rounds);
            if (gap >= 0 && f->s.lam == goal)
                post(f, gap, labels, numbers);
            if (f->s.point == points)
                f->s.phase = NEXT_FIT;
        } else {
            advance(f);
        }
    }
    *saved = f->s;
}
