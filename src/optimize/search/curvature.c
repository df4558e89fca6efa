#include "optimize/search/curvature.h"

#include "base/random.h"

enum { MOST_MEASURED_AXES = 2000, MOST_ITERATIONS = 1000, NUDGE_ATTEMPTS = 40, LANCZOS_STEPS = 60 };
static const double NUDGE = 1e-5, SMALLEST_LENGTH = 1e-3, RESIDUAL_LEFT = 1e-10, LEAST_CURVATURE = 1e-14;

fl_curvature fl_curvature_create(fl_search *search) {
    return (fl_curvature){.search = search,
                          .gradient = fl_search_vector(search),
                          .units = fl_search_vector(search),
                          .origin = fl_search_vector(search),
                          .residual = fl_search_vector(search),
                          .direction = fl_search_vector(search),
                          .product = fl_search_vector(search),
                          .unscaled = fl_search_vector(search),
                          .moved = fl_search_vector(search),
                          .behind = fl_search_vector(search)};
}

/* product = (gradient(centre + h direction) - gradient(centre - h direction)) / 2h, if that is finite. */
static bool difference(fl_curvature *c, const double *centre, const double *direction, double h) {
    size_t size = c->search->size;
    fl_add_scaled(c->moved, centre, h, direction, size);
    double ahead = fl_search_value(c->search, c->moved, c->product);
    fl_add_scaled(c->moved, centre, -h, direction, size);
    double behind = fl_search_value(c->search, c->moved, c->behind);
    for (size_t i = 0; i < size; i++)
        c->product[i] = (c->product[i] - c->behind[i]) / (2 * h);
    return !isnan(ahead) && !isnan(behind) && fl_all_finite(c->product, size);
}

/* The Hessian times `direction`, into `product`; zeros at the very edge of the domain. */
static void multiply(fl_curvature *c, const double *direction) {
    const fl_search *search = c->search;
    double h = search->objective->is_quadratic ? 1 : NUDGE;
    h /= fl_relative_size(direction, search->now.point, SMALLEST_LENGTH, search->size);
    for (int attempt = 0; attempt < NUDGE_ATTEMPTS && isfinite(h); attempt++) {
        if (difference(c, search->now.point, direction, h))
            return;
        h /= 100;
    }
    fl_clear(c->product, search->size);
}

void fl_curvature_measure(fl_curvature *c) {
    size_t size = c->search->size;
    fl_search_value(c->search, c->search->now.point, c->gradient);
    fl_clear(c->direction, size);
    for (size_t i = 0; i < size; i++) {
        c->units[i] = 1;
        if (size > MOST_MEASURED_AXES)
            continue;
        c->direction[i] = 1;
        multiply(c, c->direction);
        c->direction[i] = 0;
        if (c->product[i] != 0)
            c->units[i] = 1 / sqrt(fabs(c->product[i]));
    }
}

static void multiply_in_units(fl_curvature *c) {
    for (size_t i = 0; i < c->search->size; i++)
        c->unscaled[i] = c->direction[i] * c->units[i];
    multiply(c, c->unscaled);
    for (size_t i = 0; i < c->search->size; i++)
        c->product[i] *= c->units[i];
}

/* Conjugate gradients on Hessian * solution = residual, all in `units`. Stops at a direction that does not
 * curve up, after a step down it, and then returns true. */
static bool solve(fl_curvature *c, double *solution) {
    size_t size = c->search->size;
    fl_clear(solution, size);
    fl_copy(c->direction, c->residual, size);
    double squares = fl_dot(c->residual, c->residual, size);
    double enough = RESIDUAL_LEFT * RESIDUAL_LEFT * squares;
    for (size_t i = 0; i < fl_min(3 * size + 10, MOST_ITERATIONS) && squares > enough; i++) {
        multiply_in_units(c);
        double curve = fl_dot(c->direction, c->product, size);
        double least = LEAST_CURVATURE * fl_dot(c->direction, c->direction, size);
        double stride = squares / fl_larger(fabs(curve), least);
        fl_add_scaled(solution, solution, stride, c->direction, size);
        if (!(curve > least))
            return true;
        fl_add_scaled(c->residual, c->residual, -stride, c->product, size);
        double former = squares;
        squares = fl_dot(c->residual, c->residual, size);
        fl_add_scaled(c->direction, c->residual, squares / former, c->direction, size);
    }
    return false;
}

void fl_newton_move(fl_curvature *c, double *move) {
    size_t size = c->search->size;
    for (size_t i = 0; i < size; i++)
        c->residual[i] = -c->gradient[i] * c->units[i];
    double length = fl_largest(c->residual, size);
    for (size_t i = 0; i < size && length > 0; i++)
        c->residual[i] /= length;
    solve(c, move);
    for (size_t i = 0; i < size; i++)
        move[i] *= length * c->units[i];
}

void fl_flattest_direction(fl_curvature *c, double *direction) {
    size_t size = c->search->size;
    fl_copy(c->residual, direction, size);
    if (solve(c, direction))
        fl_copy(direction, c->direction, size);
    for (size_t i = 0; i < size; i++)
        direction[i] *= c->units[i];
}

/* Whether `bound` is above every eigenvalue of a tridiagonal matrix: bound - matrix has positive pivots. */
static bool is_above_all(const double *diagonal, const double *beside, size_t count, double bound) {
    double pivot = 1;
    for (size_t i = 0; i < count && pivot > 0; i++)
        pivot = bound - diagonal[i] - beside[i] / pivot * beside[i];
    return pivot > 0;
}

static double largest_eigenvalue(const double *diagonal, const double *beside, size_t count) {
    double low = 0;
    double high = fl_largest(diagonal, count) + 2 * fl_largest(beside, count);
    for (int bit = 0; bit < 54; bit++) {
        double middle = (low + high) / 2;
        *(is_above_all(diagonal, beside, count, middle) ? &high : &low) = middle;
    }
    return low;
}

/* Whether an eigenvalue is clearly negative, so that there is no minimum for any rate to reach. */
static bool curves_down(const double *diagonal, const double *beside, size_t count) {
    double negated[LANCZOS_STEPS];
    for (size_t i = 0; i < count; i++)
        negated[i] = -diagonal[i];
    return !is_above_all(negated, beside, count, 1e-9 * fl_largest(diagonal, count));
}

/* So far out, a quadratic's linear part is lost in the rounding, and differences give its Hessian alone. */
static bool multiply_quadratic(fl_curvature *c) {
    return difference(c, c->origin, c->direction, 0x1p64 * c->search->reach);
}

/* The largest eigenvalue of the Hessian; NaN for a saddle. `residual` holds the direction before the present
 * one. */
static double lanczos(fl_curvature *c) {
    size_t size = c->search->size;
    double diagonal[LANCZOS_STEPS];
    double beside[LANCZOS_STEPS];
    fl_random random = {.purpose = FL_FOR_DIRECTIONS};
    for (size_t i = 0; i < size; i++)
        c->product[i] = fl_random_signed(&random);
    double length = sqrt(fl_dot(c->product, c->product, size));
    size_t count = 0;
    do {
        beside[count] = count ? length : 0;
        fl_copy(c->residual, c->direction, size);
        for (size_t i = 0; i < size; i++)
            c->direction[i] = c->product[i] / length;
        if (!multiply_quadratic(c))
            return NAN;
        diagonal[count] = fl_dot(c->direction, c->product, size);
        fl_add_scaled(c->product, c->product, -diagonal[count], c->direction, size);
        fl_add_scaled(c->product, c->product, -beside[count], c->residual, size);
        length = sqrt(fl_dot(c->product, c->product, size));
        count++;
    } while (count < fl_min(size, LANCZOS_STEPS) && length > 1e-14 * fl_largest(diagonal, count));
    return isfinite(length) && !curves_down(diagonal, beside, count)
               ? largest_eigenvalue(diagonal, beside, count)
               : NAN;
}

double fl_steepest_curvature(fl_search *search) {
    fl_curvature c = fl_curvature_create(search);
    return search->arena.failed ? NAN : lanczos(&c);
}
