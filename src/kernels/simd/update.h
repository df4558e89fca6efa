/* The update rules, with the order of operations and the constants of torch.optim. */
#ifndef FL_UPDATE_H
#define FL_UPDATE_H

#include "kernels/descent_kernels.h"
#include "kernels/simd/vector.h"

static const double ADAGRAD_EPSILON = 1e-10, EPSILON = 1e-8, RMSPROP_DECAY = 0.99, ADAM_SECOND_BETA = 0.999;
/* Velocities that die away would end as subnormal numbers, which some processors are very slow with. */
static const double NEGLIGIBLE = 1e-300;

FL_INLINE reals square_root(reals value) {
    UNROLLED
    for (size_t lane = 0; lane < LANES; lane++)
        value[lane] = sqrt(value[lane]);
    return value;
}

FL_INLINE reals keep(double *state, reals value) {
    store(state, (reals)((integers)value & (magnitude(value) > splat(NEGLIGIBLE))));
    return value;
}

/* Call once for each update, before `updated`. */
FL_INLINE void begin_update(fl_update *update, fl_update_kind kind) {
    if (kind != FL_ADAM)
        return;
    update->first_decay *= update->first_decay > NEGLIGIBLE ? update->momentum : 0;
    update->second_decay *= update->second_decay > NEGLIGIBLE ? ADAM_SECOND_BETA : 0;
}

FL_INLINE reals adam_move(const fl_update *update, size_t at, reals gradient) {
    reals mean = load(update->velocity + at);
    mean = keep(update->velocity + at, mean + (1 - update->momentum) * (gradient - mean));
    reals squares =
        ADAM_SECOND_BETA * load(update->squares + at) + (1 - ADAM_SECOND_BETA) * gradient * gradient;
    reals spread = square_root(keep(update->squares + at, squares)) / sqrt(1 - update->second_decay);
    return update->rate / (1 - update->first_decay) * (mean / (spread + EPSILON));
}

/* One vector of the point after an update. */
FL_INLINE reals updated(const fl_update *update, fl_update_kind kind, size_t at, reals gradient,
                        reals point) {
    if (kind == FL_ADAM)
        return point - adam_move(update, at, gradient);
    reals direction = gradient;
    if (kind == FL_ADAGRAD) {
        reals squares = load(update->squares + at) + gradient * gradient;
        store(update->squares + at, squares);
        direction = gradient / (square_root(squares) + ADAGRAD_EPSILON);
    } else if (kind == FL_RMSPROP) {
        reals squares =
            RMSPROP_DECAY * load(update->squares + at) + (1 - RMSPROP_DECAY) * gradient * gradient;
        direction = gradient / (square_root(keep(update->squares + at, squares)) + EPSILON);
    }
    if (kind == FL_MOMENTUM || kind == FL_NESTEROV || kind == FL_RMSPROP)
        direction = keep(update->velocity + at, update->momentum * load(update->velocity + at) + direction);
    if (kind == FL_NESTEROV)
        direction = gradient + update->momentum * direction;
    return point - update->rate * direction;
}

FL_INLINE void update_all(fl_update *update, const double *gradient, double *point) {
    begin_update(update, update->kind);
    for (size_t at = 0; at < update->width; at += LANES)
        store(point + at, updated(update, update->kind, at, load(gradient + at), load(point + at)));
}

#define FL_DECLARE_DESCENT_KERNEL(name) extern __typeof__(*((fl_descent_kernels *)0)->name) FL_KERNEL(name)
FL_DECLARE_DESCENT_KERNEL(quadratic);
FL_DECLARE_DESCENT_KERNEL(quadratic_steps);
FL_DECLARE_DESCENT_KERNEL(quadratic_block);
FL_DECLARE_DESCENT_KERNEL(row_sums);
FL_DECLARE_DESCENT_KERNEL(batch_steps);

FL_DECLARE_DESCENT_KERNEL(copy_rows);

#endif
