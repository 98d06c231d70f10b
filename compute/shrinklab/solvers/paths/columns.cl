// A fit's private memory, and the operations on its standardised columns z_j in each of three forms.
//
// DENSE   `values` holds the columns, `length` apart and padded with zeros.
// SPARSE  `values`, `indices` and `starts` hold v_j, where z_j = v_j - offset_j q and q is the unit vector
//         of root weights. A vector's entry `length` carries its product with q, so centring costs O(1).
// GRAM    `values` holds Z'Z, and a vector r is represented by Z'r.

// Counts of work are in multiply-adds on dense vectors; an indexed one costs about this many.
#define SPARSE_COST 4

// What lasts from one launch to the next. It fits in STATE_SIZE longs, and starts as zeros.
typedef struct {
    real lam, top, total, energy, target_norm, best_gap, direction_norm, first_norm;
    long effort;
    int phase, fit, point, n, prepared, size, factored, rounds, stalls, inner, iterative, stiff;
} State;

typedef struct {
    State s;
    int p, length, capacity, intercept, standardize, positive;
    real l1_ratio;
    long work;
    Reals values, factor, rows;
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

void copy_vector(Fit *f, Reals to, Reals from)
{
    for (int i = 0, length = f->length; i <= length; i++)
        to[i] = from[i];
    f->work += f->length;
}

void clear_vector(Fit *f, Reals vector)
{
    for (int i = 0, length = f->length; i <= length; i++)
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

// vector += Z[members] multiples
void add_members(Fit *f, Reals vector, Reals multiples)
{
    int a = 0;
#if FORM != SPARSE
    for (long length = f->length; a + 4 <= f->s.size; a += 4) {
        Ints j = f->members + a;
        Reals z = f->values;
        add_multiples(vector, load4(multiples + a), z + j[0] * length, z + j[1] * length, z + j[2] * length,
                      z + j[3] * length, length);
        f->work += 3 * length;
    }
#endif
    for (; a < f->s.size; a++)
        add_column(f, vector, multiples[a], f->members[a]);
}

// products = Z[columns]' vector
void correlate_all(Fit *f, Ints columns, int count, Reals vector, Reals products)
{
    int a = 0;
#if FORM == DENSE
    for (long length = f->length; a + 4 <= count; a += 4) {
        Ints j = columns + a;
        Reals z = f->values;
        store4(products + a, dot_products(z + j[0] * length, z + j[1] * length, z + j[2] * length,
                                          z + j[3] * length, vector, length));
        f->work += 4 * length;
    }
#endif
    for (; a < count; a++)
        products[a] = correlate(f, columns[a], vector);
}

real l1_weight(Fit *f, int j) { return f->s.lam * f->l1_ratio * f->penalty[j]; }

real l2_weight(Fit *f, int j) { return f->s.lam * (1 - f->l1_ratio) * f->penalty[j]; }

// Sets `residual` to y - Z beta and returns its squared norm.
real renew_residual(Fit *f)
{
    copy_vector(f, f->residual, f->target);
    for (int a = 0; a < f->s.size; a++)
        f->product[a] = -f->beta[f->members[a]];
    add_members(f, f->residual, f->product);
#if FORM == GRAM
    real energy = f->s.energy;
    for (int a = 0; a < f->s.size; a++) {
        int j = f->members[a];
        energy -= f->beta[j] * (f->target[j] + f->residual[j]);
    }
    return larger(energy, 0);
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
        if (!is_missing(z[i])) {
            origin = z[i];
            break;
        }
    for (int i = 0; i < count; i++)
        z[i] = (z[i] - origin) * root[i];
    real shift = dot_product(z, root, count) / f->s.total;
    if (is_missing(shift)) {
        real sum = 0, known = f->s.total;
        for (int i = 0; i < count; i++) {
            sum += is_missing(z[i]) ? 0 : z[i] * root[i];
            known -= is_missing(z[i]) ? root[i] * root[i] : 0;
        }
        shift = sum == 0 ? 0 : sum / known;
        for (int i = 0; i < count; i++)
            z[i] = is_missing(z[i]) ? shift * root[i] : z[i];
    }
    add_multiple(z, -shift, root, count);
    real mean = origin + shift, squares = dot_product(z, z, count);
    if (!full)
        squares += larger(f->s.total - dot_product(root, root, count), 0) * mean * mean;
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
