// Steps for supports too large to factor cheaply: coordinate descent chooses the signs, then conjugate
// gradients minimise for those signs. Each function makes one or two passes over the working set.

#define SWEEPS 4
#define MOST_CONJUGATE_STEPS 500
#define MOST_HALVINGS 12

real curvature(Fit *f, int j) { return f->norm[j] * f->norm[j] + l2_weight(f, j); }

void sweep(Fit *f)
{
    for (int a = 0; a < f->s.size; a++) {
        int j = f->members[a];
        real pull = correlate(f, j, f->residual) + f->norm[j] * f->norm[j] * f->beta[j];
        real excess = larger((f->positive ? pull : magnitude(pull)) - l1_weight(f, j), 0);
        real moved = (pull < 0 ? -excess : excess) / curvature(f, j);
        if (moved != f->beta[j]) {
            add_column(f, f->residual, f->beta[j] - moved, j);
            f->beta[j] = moved;
        }
    }
}

// Keeps the members that are not zero, and notes their signs. The factor no longer matches them.
void prune(Fit *f)
{
    int kept = 0;
    for (int a = 0; a < f->s.size; a++) {
        int j = f->members[a];
        f->listed[j] = f->beta[j] != 0;
        f->bound[j] = INFINITY;
        f->sign[j] = held_sign(f, j, f->beta[j]);
        if (f->listed[j])
            f->members[kept++] = j;
    }
    f->s.size = kept;
    f->s.factored = 0;
}

void start_conjugate(Fit *f)
{
    real norm = 0;
    for (int a = 0; a < f->s.size; a++) {
        int j = f->members[a];
        f->gradient[j] = correlate(f, j, f->residual);
        f->slope[a] = member_slope(f, j);
        f->search[a] = f->slope[a] / curvature(f, j);
        f->step[a] = 0;
        norm += f->slope[a] * f->search[a];
    }
    f->s.direction_norm = f->s.first_norm = norm;
}

// Sets `product` to the objective's Hessian on the members times `x`, and returns x' product.
real apply_hessian(Fit *f, Reals x)
{
    clear_vector(f, f->spare);
    add_members(f, f->spare, x);
    correlate_all(f, f->members, f->s.size, f->spare, f->product);
    for (int a = 0; f->l1_ratio < 1 && a < f->s.size; a++)
        f->product[a] += l2_weight(f, f->members[a]) * x[a];
    return dot_product(x, f->product, f->s.size);
}

// One iteration, preconditioned by the diagonal. Returns whether more are worthwhile.
bool conjugate_step(Fit *f)
{
    real bend = apply_hessian(f, f->search);
    if (!(bend > 0))
        return false;
    real length = f->s.direction_norm / bend, norm = 0, crossed = 0, moved = 0;
    for (int a = 0; a < f->s.size; a++) {
        int j = f->members[a];
        real weight = curvature(f, j), step = f->step[a] + length * f->search[a];
        real beyond = smaller(f->sign[j] * (f->beta[j] + step), 0);
        f->step[a] = step;
        f->slope[a] -= length * f->product[a];
        f->product[a] = f->slope[a] / weight;
        norm += f->slope[a] * f->product[a];
        crossed += beyond * beyond * weight;
        moved += step * member_slope(f, j);
    }
    real momentum = norm / f->s.direction_norm;
    for (int a = 0; a < f->s.size; a++)
        f->search[a] = f->product[a] + momentum * f->search[a];
    f->s.direction_norm = norm;
    f->work += 16 * f->s.size;
    // Stop at a tenth of the slope, or once cutting the step off at zero would undo a tenth of its gain.
    return norm > 0.01f * f->s.first_norm && crossed < 0.1f * moved;
}

// Takes `step`, cut off where it changes signs, if that lowers the objective; otherwise halves it.
bool try_step(Fit *f)
{
    real gain = 0;
    for (int a = 0; a < f->s.size; a++) {
        int j = f->members[a];
        f->search[a] = f->sign[j] * (f->beta[j] + f->step[a]) < 0 ? -f->beta[j] : f->step[a];
        gain += f->search[a] * member_slope(f, j);
        f->step[a] /= 2;
    }
    if (!(gain > apply_hessian(f, f->search) / 2))
        return false;
    for (int a = 0; a < f->s.size; a++)
        f->beta[f->members[a]] += f->search[a];
    return true;
}
