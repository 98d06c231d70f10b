// Exact active-set steps. `factor` is the Cholesky factor of the first `factored` members' Gram matrix:
// lower triangular, by columns `capacity` apart, with the reciprocal of each pivot on the diagonal.
//
// The matrix carries a ridge of rounding size. A dependent column then gives a long step along the null
// space, which ends where a coefficient reaches zero: the swap that the exact method would make.

Reals factor_column(Fit *f, int a) { return f->factor + (long)a * f->capacity; }

void solve_lower(Fit *f, Reals x)
{
    int k = f->s.factored;
    for (int a = 0; a < k; a++) {
        Reals column = factor_column(f, a);
        x[a] *= column[a];
        add_multiple(x + a + 1, -x[a], column + a + 1, k - a - 1);
    }
    f->work += (long)k * (k + 32) / 2;
}

void solve_upper(Fit *f, Reals x)
{
    int k = f->s.factored;
    for (int a = k - 1; a >= 0; a--) {
        Reals column = factor_column(f, a);
        x[a] = (x[a] - dot_product(column + a + 1, x + a + 1, k - a - 1)) * column[a];
    }
    f->work += (long)k * (k + 32) / 2;
}

// Extends the factor by the next member.
void factor_member(Fit *f)
{
    int k = f->s.factored, j = f->members[k];
    clear_vector(f, f->spare);
    add_column(f, f->spare, 1, j);
    for (int a = 0; a < k; a++)
        f->product[a] = correlate(f, f->members[a], f->spare);
    solve_lower(f, f->product);
    for (int a = 0; a < k; a++)
        factor_column(f, a)[k] = f->product[a];
    real square = f->norm[j] * f->norm[j], ridge = RIDGE * square;
    real pivot = square + l2_weight(f, j) - dot_product(f->product, f->product, k);
    factor_column(f, k)[k] = 1 / sqrt(fmax(pivot, 0) + ridge);
    f->s.factored++;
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
            real4 old = vload4(0, from + i), other = vload4(0, x + i);
            vstore4(cosine * old + sine * other, 0, to + i);
            vstore4(cosine * other - sine * old, 0, x + i);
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
    solve_lower(f, f->step);
    solve_upper(f, f->step);
    real reach = 1;
    for (int a = 0; a < k; a++) {
        int j = f->members[a];
        if (f->sign[j] * (f->beta[j] + reach * f->step[a]) < 0) {
            reach = fmax(-f->beta[j] / f->step[a], 0);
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
