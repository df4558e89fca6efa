#include "optimize/search/hessian.h"

#include "base/random.h"

enum { MOST_MEASURED_AXES = 2000, MOST_ITERATIONS = 1000, DIFFERENCE_ATTEMPTS = 40, LANCZOS_STEPS = 60 };
static const double DIFFERENCE_STEP = 1e-5, SMALLEST_LENGTH = 1e-3, RESIDUAL_LEFT = 1e-10,
                    LEAST_CURVATURE = 1e-14;

fl_hessian fl_hessian_create(fl_search *search) {
    return (fl_hessian){.search = search,
                        .gradient = fl_search_vector(search),
                        .scales = fl_search_vector(search),
                        .origin = fl_search_vector(search),
                        .residual = fl_search_vector(search),
                        .direction = fl_search_vector(search),
                        .product = fl_search_vector(search),
                        .unscaled = fl_search_vector(search),
                        .moved = fl_search_vector(search),
                        .behind = fl_search_vector(search)};
}

/* product = (gradient(centre + h direction) - gradient(centre - h direction)) / 2h, if that is finite. */
static bool difference(fl_hessian *hessian, const double *centre, const double *direction, double h) {
    size_t size = hessian->search->size;
    fl_add_scaled(hessian->moved, centre, h, direction, size);
    double ahead = fl_search_value(hessian->search, hessian->moved, hessian->product);
    fl_add_scaled(hessian->moved, centre, -h, direction, size);
    double behind = fl_search_value(hessian->search, hessian->moved, hessian->behind);
    for (size_t i = 0; i < size; i++)
        hessian->product[i] = (hessian->product[i] - hessian->behind[i]) / (2 * h);
    return !isnan(ahead) && !isnan(behind) && fl_all_finite(hessian->product, size);
}

/* The Hessian times `direction`, into `product`; zeros at the very edge of the domain. */
static void multiply(fl_hessian *hessian, const double *direction) {
    const fl_search *search = hessian->search;
    double h = search->objective->is_quadratic ? 1 : DIFFERENCE_STEP;
    h /= fl_relative_size(direction, search->now.point, SMALLEST_LENGTH, search->size);
    for (int attempt = 0; attempt < DIFFERENCE_ATTEMPTS && isfinite(h); attempt++) {
        if (difference(hessian, search->now.point, direction, h))
            return;
        h /= 100;
    }
    fl_clear(hessian->product, search->size);
}

void fl_hessian_measure(fl_hessian *hessian) {
    size_t size = hessian->search->size;
    fl_search_value(hessian->search, hessian->search->now.point, hessian->gradient);
    fl_clear(hessian->direction, size);
    for (size_t i = 0; i < size; i++) {
        hessian->scales[i] = 1;
        if (size > MOST_MEASURED_AXES)
            continue;
        hessian->direction[i] = 1;
        multiply(hessian, hessian->direction);
        hessian->direction[i] = 0;
        if (hessian->product[i] != 0)
            hessian->scales[i] = 1 / sqrt(fabs(hessian->product[i]));
    }
}

static void multiply_scaled(fl_hessian *hessian) {
    for (size_t i = 0; i < hessian->search->size; i++)
        hessian->unscaled[i] = hessian->direction[i] * hessian->scales[i];
    multiply(hessian, hessian->unscaled);
    for (size_t i = 0; i < hessian->search->size; i++)
        hessian->product[i] *= hessian->scales[i];
}

/* Conjugate gradients on Hessian * solution = residual, all in `scales`. Stops at a direction that does not
 * curve up, after a step down it, and then returns true. */
static bool solve(fl_hessian *hessian, double *solution) {
    size_t size = hessian->search->size;
    fl_clear(solution, size);
    fl_copy(hessian->direction, hessian->residual, size);
    double squares = fl_dot(hessian->residual, hessian->residual, size);
    double enough = RESIDUAL_LEFT * RESIDUAL_LEFT * squares;
    for (size_t i = 0; i < fl_min(3 * size + 10, MOST_ITERATIONS) && squares > enough; i++) {
        multiply_scaled(hessian);
        double curvature = fl_dot(hessian->direction, hessian->product, size);
        double least = LEAST_CURVATURE * fl_dot(hessian->direction, hessian->direction, size);
        double step_size = squares / fl_larger(fabs(curvature), least);
        fl_add_scaled(solution, solution, step_size, hessian->direction, size);
        if (!(curvature > least))
            return true;
        fl_add_scaled(hessian->residual, hessian->residual, -step_size, hessian->product, size);
        double former = squares;
        squares = fl_dot(hessian->residual, hessian->residual, size);
        fl_add_scaled(hessian->direction, hessian->residual, squares / former, hessian->direction, size);
    }
    return false;
}

void fl_newton_move(fl_hessian *hessian, double *move) {
    size_t size = hessian->search->size;
    for (size_t i = 0; i < size; i++)
        hessian->residual[i] = -hessian->gradient[i] * hessian->scales[i];
    double length = fl_largest(hessian->residual, size);
    for (size_t i = 0; i < size && length > 0; i++)
        hessian->residual[i] /= length;
    solve(hessian, move);
    for (size_t i = 0; i < size; i++)
        move[i] *= length * hessian->scales[i];
}

void fl_flattest_direction(fl_hessian *hessian, double *direction) {
    size_t size = hessian->search->size;
    fl_copy(hessian->residual, direction, size);
    if (solve(hessian, direction))
        fl_copy(direction, hessian->direction, size);
    for (size_t i = 0; i < size; i++)
        direction[i] *= hessian->scales[i];
}

/* Whether `bound` is above every eigenvalue of a tridiagonal matrix: bound - matrix has positive pivots. */
static bool is_above_all(const double *diagonal, const double *off_diagonal, size_t count, double bound) {
    double pivot = 1;
    for (size_t i = 0; i < count && pivot > 0; i++)
        pivot = bound - diagonal[i] - off_diagonal[i] / pivot * off_diagonal[i];
    return pivot > 0;
}

static double largest_eigenvalue(const double *diagonal, const double *off_diagonal, size_t count) {
    double low = 0;
    double high = fl_largest(diagonal, count) + 2 * fl_largest(off_diagonal, count);
    for (int bit = 0; bit < 54; bit++) {
        double middle = (low + high) / 2;
        *(is_above_all(diagonal, off_diagonal, count, middle) ? &high : &low) = middle;
    }
    return low;
}

/* Whether an eigenvalue is clearly negative, so that there is no minimum for any rate to reach. */
static bool curves_down(const double *diagonal, const double *off_diagonal, size_t count) {
    double negated[LANCZOS_STEPS];
    for (size_t i = 0; i < count; i++)
        negated[i] = -diagonal[i];
    return !is_above_all(negated, off_diagonal, count, 1e-9 * fl_largest(diagonal, count));
}

/* So far out, a quadratic's linear part is lost in the rounding, and differences give its Hessian alone. */
static bool multiply_quadratic(fl_hessian *hessian) {
    return difference(hessian, hessian->origin, hessian->direction, 0x1p64 * hessian->search->scale);
}

/* The largest eigenvalue of the Hessian; NaN for a saddle. `residual` holds the direction before the present
 * one. */
static double lanczos(fl_hessian *hessian) {
    size_t size = hessian->search->size;
    double diagonal[LANCZOS_STEPS];
    double off_diagonal[LANCZOS_STEPS];
    fl_random random = {.purpose = FL_FOR_DIRECTIONS};
    for (size_t i = 0; i < size; i++)
        hessian->product[i] = fl_random_signed(&random);
    double length = sqrt(fl_dot(hessian->product, hessian->product, size));
    size_t count = 0;
    do {
        off_diagonal[count] = count ? length : 0;
        fl_copy(hessian->residual, hessian->direction, size);
        for (size_t i = 0; i < size; i++)
            hessian->direction[i] = hessian->product[i] / length;
        if (!multiply_quadratic(hessian))
            return NAN;
        diagonal[count] = fl_dot(hessian->direction, hessian->product, size);
        fl_add_scaled(hessian->product, hessian->product, -diagonal[count], hessian->direction, size);
        fl_add_scaled(hessian->product, hessian->product, -off_diagonal[count], hessian->residual, size);
        length = sqrt(fl_dot(hessian->product, hessian->product, size));
        count++;
    } while (count < fl_min(size, LANCZOS_STEPS) && length > 1e-14 * fl_largest(diagonal, count));
    return isfinite(length) && !curves_down(diagonal, off_diagonal, count)
               ? largest_eigenvalue(diagonal, off_diagonal, count)
               : NAN;
}

double fl_largest_curvature(fl_search *search) {
    fl_hessian hessian = fl_hessian_create(search);
    return search->arena.failed ? NAN : lanczos(&hessian);
}
