// Dense vector arithmetic in the precision REAL.
//
// PoCL leaves built-in functions as calls on some processors, which spills every register. So hot loops
// use these helpers in place of vload4, fabs, fmax and the like.

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
typedef REAL real;
typedef JOIN(REAL, 4) real4;
typedef __global real *Reals;
typedef __global int *Ints;

real larger(real a, real b) { return a > b ? a : b; }

real smaller(real a, real b) { return a < b ? a : b; }

real magnitude(real a) { return larger(a, -a); }

bool is_missing(real a) { return a != a; }

real4 load4(Reals from) { return (real4)(from[0], from[1], from[2], from[3]); }

void store4(Reals to, real4 value)
{
    to[0] = value.x;
    to[1] = value.y;
    to[2] = value.z;
    to[3] = value.w;
}

real sum4(real4 value) { return (value.x + value.z) + (value.y + value.w); }

real dot_product(Reals a, Reals b, int count)
{
    real4 first = 0, second = 0;
    long i = 0;
    for (; i + 8 <= count; i += 8) {
        first += load4(a + i) * load4(b + i);
        second += load4(a + i + 4) * load4(b + i + 4);
    }
    real sum = sum4(first + second);
    for (; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

// The products of four vectors with `x`, which is read once.
real4 dot_products(Reals a, Reals b, Reals c, Reals d, Reals x, int count)
{
    real4 with_a = 0, with_b = 0, with_c = 0, with_d = 0;
    long i = 0;
    for (; i + 4 <= count; i += 4) {
        real4 part = load4(x + i);
        with_a += load4(a + i) * part;
        with_b += load4(b + i) * part;
        with_c += load4(c + i) * part;
        with_d += load4(d + i) * part;
    }
    real4 sums = (real4)(sum4(with_a), sum4(with_b), sum4(with_c), sum4(with_d));
    for (; i < count; i++)
        sums += (real4)(a[i], b[i], c[i], d[i]) * x[i];
    return sums;
}

void add_multiple(Reals to, real multiple, Reals from, int count)
{
    long i = 0;
    for (; i + 4 <= count; i += 4)
        store4(to + i, load4(to + i) + multiple * load4(from + i));
    for (; i < count; i++)
        to[i] += multiple * from[i];
}

void add_multiples(Reals to, real4 by, Reals a, Reals b, Reals c, Reals d, int count)
{
    long i = 0;
    for (; i + 4 <= count; i += 4)
        store4(to + i, load4(to + i) + by.x * load4(a + i) + by.y * load4(b + i) + by.z * load4(c + i)
                           + by.w * load4(d + i));
    for (; i < count; i++)
        to[i] += by.x * a[i] + by.y * b[i] + by.z * c[i] + by.w * d[i];
}
