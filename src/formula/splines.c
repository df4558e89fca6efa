#include "formula/splines.h"

#include <math.h>
#include <string.h>

#include "base/limits.h"

enum { MOST_ORDER = FL_MAX_DEGREE + 1, CURVATURE = 2, BOUNDARIES = 2 };

/* All the B-splines on some knots. They share their pieces: one below the boundary, one for each interval
 * that is not empty, and one from the upper boundary on. */
typedef struct {
    double *knots; /* with each boundary knot `order` times */
    size_t order, count;
    size_t piece_count, stride;
    double *starts, *coefficients; /* those of one B-spline are `stride` from the next's */
    double scale;
} b_splines;

/* Adds (constant + slope t) times a polynomial of `order` coefficients to `sum`. */
static void add_linear_times(double constant, double slope, const double *polynomial, size_t order,
                             double *sum) {
    for (size_t k = 0; k < order; k++) {
        sum[k] += constant * polynomial[k];
        sum[k + 1] += slope * polynomial[k];
    }
}

/* The recurrence of Cox and de Boor, on polynomials about `origin` in place of values. It gives the B-splines
 * that are not zero between knots[interval] and the next, of which the last starts at that interval. */
static void add_piece(b_splines *s, size_t interval, double origin) {
    double local[MOST_ORDER][MOST_ORDER] = {{1}};
    for (size_t order = 1; order < s->order; order++)
        for (size_t j = order; j-- > 0;) {
            double from = s->knots[interval + 1 + j - order], to = s->knots[interval + 1 + j];
            double lower[MOST_ORDER], slope = 1 / ((to - from) * s->scale);
            memcpy(lower, local[j], sizeof lower);
            memset(local[j], 0, sizeof lower);
            add_linear_times((origin - from) / (to - from), slope, lower, order, local[j + 1]);
            add_linear_times((to - origin) / (to - from), -slope, lower, order, local[j]);
        }
    for (size_t j = 0; j < s->order; j++)
        memcpy(s->coefficients + (interval + 1 - s->order + j) * s->stride + s->piece_count * s->order,
               local[j], s->order * sizeof(double));
    s->starts[s->piece_count++] = origin;
}

static void add_pieces(b_splines *s, const fl_spline *spline) {
    for (size_t i = 0; i < s->order; i++) {
        s->knots[i] = spline->low;
        s->knots[s->count + i] = spline->high;
    }
    for (size_t i = 0; i < spline->knot_count; i++)
        s->knots[s->order + i] = spline->knots[i];
    size_t last = 0;
    for (size_t i = s->order - 1; i < s->count; i++) {
        if (s->knots[i] == s->knots[i + 1])
            continue;
        if (s->piece_count == 0)
            add_piece(s, i, spline->low);
        add_piece(s, i, s->knots[i]);
        last = i;
    }
    add_piece(s, last, spline->high);
}

/* The Householder reflection of functions `first` onwards that leaves only the first of them with a
 * coefficient at `place`. Its signs are LINPACK's, which give R's basis. */
static void reflect(const b_splines *s, size_t first, size_t place, double *normal) {
    double norm = 0;
    for (size_t j = first; j < s->count; j++)
        norm = hypot(norm, normal[j] = s->coefficients[j * s->stride + place]);
    norm = normal[first] < 0 ? -norm : norm;
    for (size_t j = first; j < s->count; j++)
        normal[j] = normal[j] / norm + (j == first);
    for (double *column = s->coefficients; column < s->coefficients + s->stride; column++) {
        double dot = 0;
        for (size_t j = first; j < s->count; j++)
            dot += normal[j] * column[j * s->stride];
        for (size_t j = first; j < s->count; j++)
            column[j * s->stride] -= dot / normal[first] * normal[j];
    }
}

/* Puts the curvature at the two boundaries into functions `first` and the next, which are then left out. */
static void make_natural(const b_splines *s, size_t first, double *scratch) {
    const size_t outer_pieces[BOUNDARIES] = {0, (s->piece_count - 1) * s->order};
    for (size_t end = 0; end < BOUNDARIES; end++)
        reflect(s, first + end, outer_pieces[end] + CURVATURE, scratch);
    for (size_t j = 0; j < s->count; j++)
        for (size_t end = 0; end < BOUNDARIES; end++)
            for (size_t k = CURVATURE; k < s->order; k++)
                s->coefficients[j * s->stride + outer_pieces[end] + k] = 0;
}

const fl_piecewise *fl_spline_basis(fl_arena *arena, const fl_spline *spline) {
    size_t order = spline->degree + 1, count = spline->knot_count + order, width = fl_spline_width(spline);
    size_t most_pieces = spline->knot_count + 1 + BOUNDARIES, stride = most_pieces * order;
    b_splines s = {.knots = FL_NEW(arena, double, count + order),
                   .order = order,
                   .count = count,
                   .stride = stride,
                   .starts = FL_NEW(arena, double, most_pieces),
                   .coefficients = fl_arena_allocate(arena, count, stride * sizeof(double)),
                   .scale = 1 / (spline->high - spline->low)};
    double *scratch = FL_NEW(arena, double, count);
    fl_piecewise *basis = FL_NEW(arena, fl_piecewise, width);
    if (arena->failed)
        return NULL;
    add_pieces(&s, spline);
    if (spline->is_natural)
        make_natural(&s, !spline->has_intercept, scratch);
    for (size_t j = 0; j < width; j++)
        basis[j] = (fl_piecewise){.count = s.piece_count,
                                  .order = order,
                                  .starts = s.starts,
                                  .origins = s.starts,
                                  .scale = s.scale,
                                  .coefficients = s.coefficients + (count - width + j) * stride};
    return basis;
}
