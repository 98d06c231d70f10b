// The duality gap, and the choice of columns that enter the working set.

// Whether the penalty is too small to tell from rounding, so that no dual point can be scaled to meet it.
bool is_free(Fit *f, int j) { return l1_weight(f, j) <= NEGLIGIBLE * f->norm[j] * f->s.target_norm; }

// The sign that a member must keep; zero where it may have either.
real held_sign(Fit *f, int j, real value)
{
    return f->positive ? 1 : l1_weight(f, j) == 0 ? 0 : value < 0 ? -1 : 1;
}

// Minus the objective's derivative along a member.
real member_slope(Fit *f, int j)
{
    return f->gradient[j] - l2_weight(f, j) * f->beta[j] - l1_weight(f, j) * f->sign[j];
}

// Lists in `candidates` the columns outside the working set whose correlation with the residual may
// exceed their penalty. With r = a r_old + e, each |z'r| is at most |a| times its old bound plus |z| |e|.
int screen(Fit *f, Ints candidates)
{
    real level = f->s.lam * f->l1_ratio;
    int count = 0;
#if FORM == GRAM
    for (int j = 0, p = f->p; j < p; j++)
        f->bound[j] = magnitude(f->residual[j]);
#else
    real old = dot_product(f->previous, f->previous, f->length);
    real shrink = old > 0 ? dot_product(f->previous, f->residual, f->length) / old : 0;
    copy_vector(f, f->spare, f->residual);
    add_multiple(f->spare, -shrink, f->previous, f->length);
    real drift = sqrt(dot_product(f->spare, f->spare, f->length));
    copy_vector(f, f->previous, f->residual);
    shrink = larger(magnitude(shrink), (real)FLT_MIN);
    for (int j = 0, p = f->p; j < p; j++)
        f->bound[j] = shrink * f->bound[j] + drift * f->norm[j];
#endif
    Reals bound = f->bound, penalty = f->penalty;
    Ints listed = f->listed;
    for (int j = 0, p = f->p; j < p; j++) {
        candidates[count] = j;
        count += (bound[j] > level * penalty[j]) & !listed[j];
    }
    f->work += 6 * f->p;
    return count;
}

// Returns the duality gap over |y|^2 / 2, and leaves the `count` columns that violate the optimality
// conditions behind the members, with the size of each violation in `step`.
real measure_gap(Fit *f, int *count)
{
    real energy = renew_residual(f), shrink = 1, penalty = 0, alignment = 0, free_gap = 0, noise = 16 * EPSILON;
    int size = f->s.size, end = size + screen(f, f->members + size), kept = size;
    correlate_all(f, f->members, end, f->residual, f->product);
    for (int a = 0; a < end; a++) {
        int j = f->members[a];
        real l1 = l1_weight(f, j), gradient = f->product[a];
        f->bound[j] = magnitude(gradient);
        if (a >= size && magnitude(gradient) <= l1)
            continue;
        f->gradient[j] = gradient;
        real beta = f->beta[j];
        gradient -= l2_weight(f, j) * beta;
        real pull = f->positive ? gradient : magnitude(gradient);
        energy += l2_weight(f, j) * beta * beta;
        if (is_free(f, j)) {
            real violation = (beta == 0 ? pull : magnitude(gradient)) - l1;
            free_gap = larger(free_gap, violation / (f->norm[j] * f->s.target_norm));
        } else {
            shrink = pull > l1 ? smaller(shrink, l1 / pull) : shrink;
            penalty += l1 * magnitude(beta);
            alignment += beta * gradient;
        }
        if (a < size) {
            // A violation no larger than the members' own rounding would admit a coefficient of noise.
            real error = magnitude(member_slope(f, j)) / (f->norm[j] * f->s.target_norm);
            noise = larger(noise, smaller(4 * error, 10 * NEGLIGIBLE));
        } else if (pull - l1 > noise * f->norm[j] * f->s.target_norm) {
            f->members[kept] = j;
            f->step[kept++] = (pull - l1) / f->norm[j];
        }
    }
    *count = kept - size;
    real gap = (1 - shrink) * (1 - shrink) * energy + 2 * (penalty - shrink * alignment);
    return f->s.energy == 0 ? 0 : is_missing(gap) ? INFINITY : larger(gap / f->s.energy, free_gap);
}

// Admits the `wanted` worst of the `count` violators that `measure_gap` left.
void admit(Fit *f, int count, int wanted)
{
    int end = f->s.size + count;
    for (int taken = 0; taken < min(count, wanted); taken++) {
        int first = f->s.size++, worst = first;
        for (int a = first + 1; wanted < count && a < end; a++)
            worst = f->step[a] > f->step[worst] ? a : worst;
        int j = f->members[worst];
        f->members[worst] = f->members[first];
        f->step[worst] = f->step[first];
        f->members[first] = j;
        f->listed[j] = 1;
        f->sign[j] = held_sign(f, j, f->gradient[j]);
    }
    f->work += wanted < count ? 4L * count * wanted : count;
}
