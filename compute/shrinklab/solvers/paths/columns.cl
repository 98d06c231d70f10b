// A fit's private memory, and the operations on its standardised columns z_j in each of three forms.
//
// DENSE   `values` holds the columns, `length` apart and padded with zeros.
// SPARSE  `values`, `indices` and `starts` hold v_j, where z_j = v_j - offset_j q and q is the unit vector
//         of root weights. A vector's entry `length` carries its product with q, so centring costs O(1).
// GRAM    `values` holds Z'Z, and a vector r is represented by Z'r.

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
typedef REAL real;
typedef JOIN(REAL, 4) real4;
typedef __global real *Reals;
typedef __global int *Ints;

// Counts of work are in multiply-adds on dense vectors; an indexed one costs about this many.
#define SPARSE_COST 4

// What lasts from one launch to the next. It fits in STATE_SIZE longs, and starts as zeros.
typedef struct {
    real lam, top, total, energy, best_gap, direction_norm, first_norm;
    long effort;
    int phase, fit, point, n, prepared, size, factored, rounds, stalls, inner, iterative, stiff;
} State;

typedef struct {
    State s;
    int p, length, capacity, intercept, standardize, positive;
    real l1_ratio;
    long work;
    Reals values, factor;
    Ints indices, starts;
    // One entry a row.
    Reals target, root, residual, previous, spare;
    Ints position;
    // One entry a column.
    Reals beta, gradient, bound, norm, offset, mean, scale, penalty, sign;
    Ints listed;
    // One entry a member of the working set.
    Reals slope, step, search, product;
    Ints members;
} Fit;

real dot_product(Reals a, Reals b, int count)
{
    real4 first = 0, second = 0;
    int i = 0;
    for (; i + 8 <= count; i += 8) {
        first += vload4(0, a + i) * vload4(0, b + i);
        second += vload4(1, a + i) * vload4(1, b + i);
    }
    first += second;
    real sum = (first.x + first.z) + (first.y + first.w);
    for (; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

void add_multiple(Reals to, real multiple, Reals from, int count)
{
    int i = 0;
    for (; i + 8 <= count; i += 8) {
        real4 first = vload4(0, to + i) + multiple * vload4(0, from + i);
        real4 second = vload4(1, to + i) + multiple * vload4(1, from + i);
        vstore4(first, 0, to + i);
        vstore4(second, 1, to + i);
    }
    for (; i < count; i++)
        to[i] += multiple * from[i];
}

void copy_vector(Fit *f, Reals to, Reals from)
{
    for (int i = 0; i <= f->length; i++)
        to[i] = from[i];
    f->work += f->length;
}

void clear_vector(Fit *f, Reals vector)
{
    for (int i = 0; i <= f->length; i++)
        vector[i] = 0;
    f->work += f->length;
}

// z_j' vector
real correlate(Fit *f, int j, Reals vector)
{
#if FORM == GRAM
    f->work += 8;
    return vector[j];
#elif FORM == DENSE
    f->work += f->length + 16;
    return dot_product(f->values + (long)j * f->length, vector, f->length);
#else
    real even = -f->offset[j] * vector[f->length], odd = 0;
    int e = f->starts[j], end = f->starts[j + 1];
    f->work += SPARSE_COST * (end - e + 8);
    for (; e + 2 <= end; e += 2) {
        even += f->values[e] * vector[f->indices[e]];
        odd += f->values[e + 1] * vector[f->indices[e + 1]];
    }
    if (e < end)
        even += f->values[e] * vector[f->indices[e]];
    return even + odd;
#endif
}

// vector += multiple z_j
void add_column(Fit *f, Reals vector, real multiple, int j)
{
#if FORM == SPARSE
    int first = f->starts[j], end = f->starts[j + 1];
    for (int e = first; e < end; e++)
        vector[f->indices[e]] += multiple * f->values[e];
    vector[f->length] += multiple * f->offset[j];
    f->work += SPARSE_COST * (end - first + 8);
#else
    add_multiple(vector, multiple, f->values + (long)j * f->length, f->length);
    f->work += f->length + 16;
#endif
}

real l1_weight(Fit *f, int j) { return f->s.lam * f->l1_ratio * f->penalty[j]; }

real l2_weight(Fit *f, int j) { return f->s.lam * (1 - f->l1_ratio) * f->penalty[j]; }

// Sets `residual` to y - Z beta and returns its squared norm.
real renew_residual(Fit *f)
{
    copy_vector(f, f->residual, f->target);
    for (int a = 0; a < f->s.size; a++)
        add_column(f, f->residual, -f->beta[f->members[a]], f->members[a]);
#if FORM == GRAM
    real energy = f->s.energy;
    for (int a = 0; a < f->s.size; a++) {
        int j = f->members[a];
        energy -= f->beta[j] * (f->target[j] + f->residual[j]);
    }
    return fmax(energy, 0);
#else
#if FORM == SPARSE
    add_multiple(f->residual, -f->residual[f->length] / sqrt(f->s.total), f->root, f->s.n);
    f->residual[f->length] = 0;
#endif
    return dot_product(f->residual, f->residual, f->length);
#endif
}

#if FORM != GRAM
// Turns the `count` stored values of column j into their part of z_j, given their rows' root weights.
// Missing values become the mean of the others.
void standardise(Fit *f, int j, Reals z, Reals root, int count)
{
    bool full = count == f->s.n;
    // Measuring from one of its own values makes a constant column exactly zero.
    real origin = 0;
    for (int i = 0; full && i < count; i++)
        if (!isnan(z[i])) {
            origin = z[i];
            break;
        }
    for (int i = 0; i < count; i++)
        z[i] = (z[i] - origin) * root[i];
    real shift = dot_product(z, root, count) / f->s.total;
    if (isnan(shift)) {
        real sum = 0, known = f->s.total;
        for (int i = 0; i < count; i++) {
            sum += isnan(z[i]) ? 0 : z[i] * root[i];
            known -= isnan(z[i]) ? root[i] * root[i] : 0;
        }
        shift = sum == 0 ? 0 : sum / known;
        for (int i = 0; i < count; i++)
            z[i] = isnan(z[i]) ? shift * root[i] : z[i];
    }
    add_multiple(z, -shift, root, count);
    real mean = origin + shift, squares = dot_product(z, z, count);
    if (!full)
        squares += fmax(f->s.total - dot_product(root, root, count), 0) * mean * mean;
    real scale = f->standardize && squares > 0 ? sqrt(squares / f->s.total) : 1, inverse = 1 / scale;
    real kept = f->intercept && full ? 0 : mean;
    for (int i = 0; i < count; i++)
        z[i] = (z[i] + kept * root[i]) * inverse;
    f->mean[j] = mean;
    f->scale[j] = scale;
    f->offset[j] = f->intercept ? kept * inverse * sqrt(f->s.total) : 0;
    f->norm[j] = sqrt(squares + (f->intercept ? 0 : f->s.total * mean * mean)) * inverse;
    f->work += 8 * count + 100;
}
#endif
