#include "inference/covariance.h"

#include <string.h>

/* A variance below this share of the terms that cancel in it is rounding. */
static const double VARIANCE_NOISE = 1e-13;
/* The classical covariance is the identity here, so a variance this small is one of scores that are zero. */
static const double NO_VARIANCE = 1e-25;

double fl_dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

void fl_to_coordinates(const fl_solution *solution, fl_dd *vector) {
    for (size_t j = solution->column_count; j-- > 0;) {
        fl_dd_array row = fl_dd_from(solution->inverse_factor, j * solution->stride);
        vector[j] = solution->is_dropped[j] ? fl_dd_of(0) : fl_dd_divide(vector[j], fl_dd_get(row, j));
        for (size_t k = 0; k < j && vector[j].hi != 0; k++)
            vector[k] = fl_dd_add_product(vector[k], fl_dd_negate(vector[j]), fl_dd_get(row, k));
    }
}

fl_dd *fl_coordinates_of_fit(fl_arena *arena, const fl_solution *solution, size_t response) {
    fl_dd *vector = FL_NEW(arena, fl_dd, solution->column_count);
    if (!vector)
        return NULL;
    for (size_t k = 0; k < solution->column_count; k++)
        vector[k] = fl_dd_get(solution->responses[response].coefficients, k);
    fl_to_coordinates(solution, vector);
    return vector;
}

double fl_spread(const double *meat, const double *vector, size_t count, double *image) {
    double squares = fl_dot(vector, vector, count), diagonal = 0;
    if (!meat) {
        memcpy(image, vector, count * sizeof *image);
        return sqrt(squares);
    }
    memset(image, 0, count * sizeof *image);
    for (size_t j = 0; j < count; j++) {
        for (size_t k = 0; k < count && vector[j] != 0; k++)
            image[k] += vector[j] * meat[j * count + k];
        diagonal += vector[j] * vector[j] * fabs(meat[j * count + j]);
    }
    double variance = fl_dot(vector, image, count);
    return fabs(variance) <= VARIANCE_NOISE * diagonal + NO_VARIANCE * squares ? 0 : sqrt(variance);
}

static fl_dd exact_dot(const fl_dd *a, const fl_dd *b, size_t count) {
    fl_dd sum = fl_dd_of(0);
    for (size_t i = 0; i < count; i++)
        sum = fl_dd_add_product(sum, a[i], b[i]);
    return sum;
}

/* Returns the norm that the vector had, whose square may be out of range. */
static double normalize(fl_dd *vector, size_t length, size_t stride) {
    double largest = 0;
    for (size_t i = 0; i < length; i++)
        largest = fmax(largest, fabs(vector[i].hi));
    if (largest == 0)
        return 0;
    int exponent = ilogb(largest);
    for (size_t i = 0; i < stride; i++)
        vector[i] = fl_dd_scale(vector[i], -exponent);
    fl_dd norm = fl_dd_sqrt(exact_dot(vector, vector, length));
    for (size_t i = 0; i < stride; i++)
        vector[i] = fl_dd_divide(vector[i], norm);
    return ldexp(norm.hi, exponent);
}

double fl_orthonormalize(fl_dd *vectors, size_t count, size_t length, size_t stride, double *least_share) {
    double log_volume = 0;
    *least_share = 1;
    for (fl_dd *vector = vectors; vector < vectors + count * stride; vector += stride) {
        double norm = normalize(vector, length, stride);
        for (const fl_dd *earlier = vectors; earlier < vector; earlier += stride) {
            fl_dd along = fl_dd_negate(exact_dot(vector, earlier, length));
            for (size_t i = 0; i < stride; i++)
                vector[i] = fl_dd_add_product(vector[i], along, earlier[i]);
        }
        double share = normalize(vector, length, stride);
        *least_share = fmin(*least_share, share);
        log_volume += log(norm) + log(share);
    }
    return log_volume;
}

double fl_wald_f(double *covariance, double *distances, size_t size, const fitline_summary *summary) {
    bool is_one_way = summary->cluster_counts[0] > 0 && summary->cluster_counts[1] == 0;
    if (size == 0 || (is_one_way && (int64_t)size > summary->df_test))
        return NAN;
    for (size_t j = 0; j < size; j++) {
        double *row = covariance + j * size;
        for (size_t k = 0; k < j; k++)
            row[k] = (row[k] - fl_dot(row, covariance + k * size, k)) / covariance[k * size + k];
        double left_over = row[j] - fl_dot(row, row, j);
        if (!(left_over > 100 * VARIANCE_NOISE * row[j] + NO_VARIANCE))
            return NAN;
        row[j] = sqrt(left_over);
        distances[j] = (distances[j] - fl_dot(row, distances, j)) / row[j];
    }
    return fl_finite_or_nan(fl_dot(distances, distances, size) / (double)size);
}
