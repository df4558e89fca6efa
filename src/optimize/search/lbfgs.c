#include "optimize/search/lbfgs.h"

#include "base/vectors.h"

/* The most is torch.optim's default; large problems keep fewer. */
enum { MOST_PAIRS = 100, FEWEST_PAIRS = 10, PAIR_CELLS = 100000 };

fl_lbfgs fl_lbfgs_create(fl_arena *arena, const fitline_objective *objective, bool is_standard) {
    /* One pair more than is used, in which a step is written before it is judged. */
    size_t capacity = 1 + fl_min(fl_max(PAIR_CELLS / objective->size, FEWEST_PAIRS), MOST_PAIRS);
    return (fl_lbfgs){.objective = objective,
                      .standard = is_standard ? objective->finite_sum : NULL,
                      .size = objective->size,
                      .capacity = capacity,
                      .moves = fl_vector(arena, capacity * objective->size),
                      .changes = fl_vector(arena, capacity * objective->size),
                      .curvatures = fl_vector(arena, capacity),
                      .alphas = fl_vector(arena, capacity)};
}

/* The two-loop recursion (Nocedal). */
void fl_lbfgs_direction(fl_lbfgs *m, const double *gradient, double *direction) {
    size_t size = m->size;
    size_t oldest = m->added - fl_min(m->added, m->capacity - 1);
    fl_copy(direction, gradient, size);
    fl_scale(direction, -1, size);
    if (m->standard)
        m->standard->gradient_to_standard(m->objective, direction);
    for (size_t pair = m->added; pair-- > oldest;) {
        size_t at = pair % m->capacity;
        m->alphas[at] = fl_dot(m->moves + at * size, direction, size) / m->curvatures[at];
        fl_add_scaled(direction, direction, -m->alphas[at], m->changes + at * size, size);
    }
    if (m->added) {
        size_t newest = (m->added - 1) % m->capacity;
        const double *change = m->changes + newest * size;
        fl_scale(direction, m->curvatures[newest] / fl_dot(change, change, size), size);
    }
    for (size_t pair = oldest; pair < m->added; pair++) {
        size_t at = pair % m->capacity;
        double coefficient =
            m->alphas[at] - fl_dot(m->changes + at * size, direction, size) / m->curvatures[at];
        fl_add_scaled(direction, direction, coefficient, m->moves + at * size, size);
    }
    if (m->standard)
        m->standard->from_standard(m->objective, direction);
}

void fl_lbfgs_update(fl_lbfgs *m, const fl_state *from, const fl_state *to, double least) {
    size_t at = m->added % m->capacity;
    double *move = m->moves + at * m->size;
    double *change = m->changes + at * m->size;
    fl_add_scaled(move, to->point, -1, from->point, m->size);
    fl_add_scaled(change, to->gradient, -1, from->gradient, m->size);
    if (m->standard) {
        m->standard->to_standard(m->objective, move);
        m->standard->gradient_to_standard(m->objective, change);
    }
    m->curvatures[at] = fl_dot(move, change, m->size);
    m->added += m->curvatures[at] > least && isfinite(m->curvatures[at]);
}
