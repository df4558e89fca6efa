/* Squared error from its moments. Measuring from the minimum, through a Cholesky factor, leaves nothing to
 * cancel: the value and the gradient keep their digits however close the point comes. */
#include "kernels/simd/update.h"

FL_INLINE reals from_centre(const fl_quadratic *q, size_t at, reals point) {
    return (point - load(q->centre.hi + at)) - load(q->centre.lo + at);
}

/* The sum over i from `first` to `last` of factors[i] times a vector of line i. */
FL_INLINE reals combine(const double *lines, size_t stride, const double *factors, size_t first,
                        size_t last) {
    reals even = {0};
    reals odd = {0};
    size_t i = first;
    for (; i + 2 <= last; i += 2) {
        even = multiply_add(load(lines + i * stride), splat(factors[i]), even);
        odd = multiply_add(load(lines + (i + 1) * stride), splat(factors[i + 1]), odd);
    }
    if (i < last)
        even = multiply_add(load(lines + i * stride), splat(factors[i]), even);
    return even + odd;
}

/* Returns the squares of the image. Each vector of it needs only the offsets from its own on, so it can
 * take their place. */
FL_INLINE reals one_response(const fl_quadratic *q, size_t base, const double *point, double *image,
                             double *gradient) {
    reals squares = {0};
    for (size_t at = base; at < base + q->stride; at += LANES)
        store(image + at, from_centre(q, at, load(point + at)));
    for (size_t at = 0; at < q->terms; at += LANES) {
        reals mapped = combine(q->factor_columns + at, q->stride, image + base, at, q->terms);
        store(image + base + at, mapped);
        squares = multiply_add(mapped, mapped, squares);
    }
    for (size_t at = 0; gradient && at < q->terms; at += LANES) {
        reals half = combine(q->factor + at, q->stride, image + base, 0, fl_min(at + LANES, q->terms));
        store(gradient + base + at, half + half);
    }
    return squares;
}

FL_INLINE double evaluate(const fl_quadratic *q, const double *point, double *image, double *gradient) {
    reals squares = {0};
    for (size_t response = 0; response < q->responses; response++)
        squares += one_response(q, response * q->stride, point, image, gradient);
    return q->least + sum_of_lanes(squares);
}

double FL_KERNEL(quadratic)(const fl_quadratic *quadratic, const double *point, double *image,
                            double *gradient) {
    return evaluate(quadratic, point, image, gradient);
}

/* As `combine` on all the lines, with the factors in a register. */
FL_INLINE reals combine_lanes(const double *lines, size_t stride, reals factors, size_t count) {
    reals sums[2] = {load(lines) * splat(factors[0]), load(lines + stride) * splat(factors[1])};
    UNROLLED
    for (size_t i = 2; i < LANES; i++)
        if (i < count)
            sums[i % 2] = multiply_add(load(lines + i * stride), splat(factors[i]), sums[i % 2]);
    return sums[0] + sums[1];
}

/* Each step waits on the last, so a small model is fastest if its point never leaves the registers,
 * and the gradient takes one product rather than two. */
FL_INLINE int64_t steps_in_registers(const fl_quadratic *q, fl_update *update, fl_update_kind kind,
                                     int64_t count, double *point, double *gradient, double *value) {
    double hessian[LANES * LANES];
    for (size_t i = 0; i < fl_max(q->terms, 2); i++)
        store(hessian + i * LANES,
              2 * combine(q->factor, q->stride, q->factor_columns + i * q->stride, 0, q->terms));
    reals position = load(point);
    reals slope = load(gradient);
    double reached = *value;
    int64_t done = 0;
    for (; done < count && isfinite(reached); done++) {
        begin_update(update, kind);
        position = updated(update, kind, 0, slope, position);
        reals offset = from_centre(q, 0, position);
        slope = combine_lanes(hessian, LANES, offset, q->terms);
        reals image = combine_lanes(q->factor_columns, q->stride, offset, q->terms);
        reached = q->least + sum_of_lanes(image * image);
    }
    store(point, position);
    store(gradient, slope);
    *value = reached;
    return done;
}

int64_t FL_KERNEL(quadratic_steps)(const fl_quadratic *quadratic, fl_update *update, int64_t count,
                                   double *point, double *image, double *gradient, double *value) {
    if (quadratic->responses == 1 && quadratic->terms <= LANES) {
        if (update->kind == FL_PLAIN)
            return steps_in_registers(quadratic, update, FL_PLAIN, count, point, gradient, value);
        if (update->kind == FL_MOMENTUM)
            return steps_in_registers(quadratic, update, FL_MOMENTUM, count, point, gradient, value);
        return steps_in_registers(quadratic, update, update->kind, count, point, gradient, value);
    }
    int64_t done = 0;
    for (; done < count && isfinite(*value); done++) {
        update_all(update, gradient, point);
        *value = evaluate(quadratic, point, image, gradient);
    }
    return done;
}

FL_INLINE reals block_squares(const fl_quadratic *q, size_t response, const double *const *columns, size_t at,
                              double *offsets_by_term) {
    for (size_t i = 0; i < q->terms; i++) {
        fl_dd centre = fl_dd_get(q->centre, response * q->stride + i);
        store(offsets_by_term + i * LANES,
              (load(columns[response * q->terms + i] + at) - centre.hi) - centre.lo);
    }
    reals squares = {0};
    for (size_t i = 0; i < q->terms; i++) {
        reals mapped = combine(offsets_by_term, LANES, q->factor + i * q->stride, i, q->terms);
        squares = multiply_add(mapped, mapped, squares);
    }
    return squares;
}

void FL_KERNEL(quadratic_block)(const fl_quadratic *quadratic, const double *const *columns, size_t count,
                                double *scratch, double *values) {
    for (size_t at = 0; at < count; at += LANES) {
        reals squares = {0};
        for (size_t response = 0; response < quadratic->responses; response++)
            squares += block_squares(quadratic, response, columns, at, scratch);
        store(values + at, quadratic->least + squares);
    }
}
