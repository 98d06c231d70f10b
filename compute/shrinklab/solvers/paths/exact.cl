// Exact active-set steps. `factor` is the Cholesky factor of the first `factored` members' Gram matrix:
// lower triangular, by columns `capacity` apart, with the reciprocal of each pivot on the diagonal.
//
// The matrix carries a ridge of rounding size. A dependent column then gives a long step along the null
// space, which ends where a coefficient reaches zero: the swap that the exact method would make.

Reals factor_column(Fit *f, int a) { return f->factor + (long)a * f->capacity; }

// Four steps of forward substitution, from column a.
void eliminate_four(Fit *f, Reals x, int a)
{
    Reals c0 = factor_column(f, a) + a, c1 = c0 + f->capacity, c2 = c1 + f->capacity, c3 = c2 + f->capacity;
    real4 top = load4(x + a);
    top.x *= c0[0];
    top.y = (top.y - c0[1] * top.x) * c1[1];
    top.z = (top.z - c0[2] * top.x - c1[2] * top.y) * c2[2];
    top.w = (top.w - c0[3] * top.x - c1[3] * top.y - c2[3] * top.z) * c3[3];
    store4(x + a, top);
    add_multiples(x + a + 4, -top, c0 + 4, c1 + 4, c2 + 4, c3 + 4, f->s.factored - a - 4);
}

// Solves L x = x for `count` vectors, `capacity` apart. They share each read of a large factor.
void solve_lower(Fit *f, Reals x, int count)
{
    int k = f->s.factored, a = 0;
    for (; a + 4 <= k; a += 4)
        for (int v = 0; v < count; v++)
            eliminate_four(f, x + v * f->capacity, a);
    for (; a < k; a++)
        for (int v = 0; v < count; v++) {
            Reals column = factor_column(f, a) + a, rest = x + v * f->capacity + a;
            rest[0] *= column[0];
            add_multiple(rest + 1, -rest[0], column + 1, k - a - 1);
        }
    f->work += (long)k * (k + 32) * (count + 1) / 4;
}

void solve_upper(Fit *f, Reals x)
{
    int k = f->s.factored, a = k;
    while (a % 4) {
        a--;
        Reals column = factor_column(f, a) + a;
        x[a] = (x[a] - dot_product(column + 1, x + a + 1, k - a - 1)) * column[0];
    }
    for (a -= 4; a >= 0; a -= 4) {
        Reals c0 = factor_column(f, a) + a, c1 = c0 + f->capacity, c2 = c1 + f->capacity, c3 = c2 + f->capacity;
        real4 top = load4(x + a) - dot_products(c0 + 4, c1 + 4, c2 + 4, c3 + 4, x + a + 4, k - a - 4);
        top.w *= c3[3];
        top.z = (top.z - c2[3] * top.w) * c2[2];
        top.y = (top.y - c1[3] * top.w - c1[2] * top.z) * c1[1];
        top.x = (top.x - c0[3] * top.w - c0[2] * top.z - c0[1] * top.y) * c0[0];
        store4(x + a, top);
    }
    f->work += (long)k * (k + 32) / 2;
}

// Extends the factor by the next members, up to BLOCK of them. Their rows are built in `rows`.
void factor_members(Fit *f)
{
    int k = f->s.factored, count = min(f->s.size - k, BLOCK);
    for (int v = 0; v < count; v++) {
        clear_vector(f, f->spare);
        add_column(f, f->spare, 1, f->members[k + v]);
        correlate_all(f, f->members, k + v, f->spare, f->rows + v * f->capacity);
    }
    solve_lower(f, f->rows, count);
    for (int v = 0; v < count; v++) {
        int j = f->members[k + v];
        Reals row = f->rows + v * f->capacity;
        for (int a = k; a < k + v; a++) {
            Reals earlier = f->rows + (a - k) * f->capacity;
            row[a] = (row[a] - dot_product(earlier, row, a)) * earlier[a];
        }
        real square = f->norm[j] * f->norm[j];
        real pivot = square + l2_weight(f, j) - dot_product(row, row, k + v);
        row[k + v] = 1 / sqrt(larger(pivot, 0) + RIDGE * square);
    }
    for (int a = 0; a < k + count; a++)
        for (int v = a < k ? 0 : a - k; v < count; v++)
            factor_column(f, a)[k + v] = f->rows[v * f->capacity + a];
    f->s.factored += count;
}

// Removes a member by rotating its column of the factor into the later ones.
void drop_member(Fit *f, int gone)
{
    int k = --f->s.factored;
    f->s.size--;
    f->beta[f->members[gone]] = 0;
    f->listed[f->members[gone]] = 0;
    f->bound[f->members[gone]] = INFINITY;
    Reals x = f->product;
    for (int a = gone; a < k; a++) {
        x[a] = factor_column(f, gone)[a + 1];
        f->members[a] = f->members[a + 1];
        f->slope[a] = f->slope[a + 1];
    }
    for (int a = 0; a < gone; a++) {
        Reals column = factor_column(f, a);
        for (int i = gone; i < k; i++)
            column[i] = column[i + 1];
    }
    for (int a = gone; a < k; a++) {
        Reals from = factor_column(f, a + 1) + 1, to = factor_column(f, a);
        real pivot = 1 / from[a], inverse = 1 / sqrt(pivot * pivot + x[a] * x[a]);
        real cosine = pivot * inverse, sine = x[a] * inverse;
        to[a] = inverse;
        int i = a + 1;
        for (; i + 4 <= k; i += 4) {
            real4 old = load4(from + i), other = load4(x + i);
            store4(to + i, cosine * old + sine * other);
            store4(x + i, cosine * other - sine * old);
        }
        for (; i < k; i++) {
            to[i] = cosine * from[i] + sine * x[i];
            x[i] = cosine * x[i] - sine * from[i];
        }
    }
    f->work += (long)(k - gone) * (k + 64);
}

// Moves towards the minimiser for the members' signs. Returns whether it got there; if not, the member
// that reached zero first has been dropped.
bool newton_step(Fit *f)
{
    int k = f->s.size, blocking = -1;
    for (int a = 0; a < k; a++)
        f->step[a] = f->slope[a];
    solve_lower(f, f->step, 1);
    solve_upper(f, f->step);
    real reach = 1;
    for (int a = 0; a < k; a++) {
        int j = f->members[a];
        if (f->sign[j] * (f->beta[j] + reach * f->step[a]) < 0) {
            reach = larger(-f->beta[j] / f->step[a], 0);
            blocking = a;
        }
    }
    for (int a = 0; a < k; a++) {
        int j = f->members[a];
        real moved = f->beta[j] + reach * f->step[a];
        f->beta[j] = f->sign[j] * moved < 0 ? 0 : moved;
        f->slope[a] *= 1 - reach;
    }
    if (blocking >= 0)
        drop_member(f, blocking);
    return blocking < 0;
}
