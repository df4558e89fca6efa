/* Chooses among the methods. */
#include "penalty/net.h"

/* Along a path, coordinate descent may stop at a gap that leaves about nine digits in the fit. */
static const double DESCENT_GAP = 1e-18;
enum { SWEEPS_PER_CHECK = 4 };

fitline_status fl_net_create(fl_arena *arena, const fl_engine *engine, const fl_problem *problem, fl_net *net,
                             fitline_error *error) {
    size_t size = problem->size;
    size_t capacity = problem->gram.hi ? size : fl_min(size, problem->x.rows + 1);
    *net = (fl_net){.arena = arena,
                    .engine = engine,
                    .problem = problem,
                    .point = fl_vector(arena, size),
                    .slopes = fl_dd_array_create(arena, size + FL_MAX_LANES),
                    .residuals = fl_vector(arena, problem->x.stride),
                    .rough_residuals = FL_NEW(arena, float, problem->x.stride),
                    .factor = fl_triangle_create(arena, engine->dense, capacity),
                    .active = FL_NEW(arena, size_t, capacity),
                    .signs = FL_NEW(arena, int8_t, size),
                    .imbalance = fl_vector(arena, capacity),
                    .step = fl_vector(arena, capacity),
                    .violators = FL_NEW(arena, fl_violator, size)};
    return fl_arena_status(arena, error);
}

static void sweep_coordinates(fl_net *net) {
    const fl_problem *problem = net->problem;
    for (size_t j = 0; j < problem->size; j++) {
        const double *row = problem->gram.hi + j * problem->stride;
        double pull = net->slopes.hi[j] + row[j] * net->point[j];
        double next = fl_shrink(pull, fl_net_l1(net, j)) / (row[j] + fl_net_l2(net, j));
        if (next == net->point[j])
            continue;
        net->engine->dense->add_scaled(net->slopes.hi, net->point[j] - next, row, problem->size);
        net->point[j] = next;
    }
}

/* A new ridge needs a new factor. Coordinate descent gets as long as that would take to make it needless. */
static fitline_status descend(fl_net *net, bool *is_solved, fitline_error *error) {
    size_t active = 0;
    for (size_t j = 0; j < net->problem->size; j++)
        active += net->point[j] != 0;
    for (size_t sweeps = 0; sweeps < active / 4 && !*is_solved; sweeps += SWEEPS_PER_CHECK) {
        for (int i = 0; i < SWEEPS_PER_CHECK; i++)
            sweep_coordinates(net);
        FL_TRY(fl_net_evaluate(net, error));
        *is_solved = fl_net_gap(net) <= DESCENT_GAP;
        net->factored_l2 = NAN;
    }
    return FITLINE_OK;
}

fitline_status fl_net_solve(fl_net *net, double l1, double l2, bool is_final, double *gap,
                            fitline_error *error) {
    bool has_rows = !net->problem->gram.hi, is_solved = false;
    bool needs_dual = has_rows && l2 > 0 && (l1 == 0 || net->dual);
    net->l1 = l1;
    net->l2 = l2;
    net->is_precise = is_final && !has_rows;
    if (net->dual && !needs_dual) { /* the ridge is gone, and its point has too many terms for the factor */
        fl_clear(net->point, net->problem->size);
        net->factored_l2 = NAN;
    }
    if (!has_rows && l2 > 0 && !is_final)
        FL_TRY(descend(net, &is_solved, error));
    if (!is_solved && !needs_dual)
        FL_TRY(fl_net_exchange(net, is_final, &needs_dual, error));
    if (needs_dual && l2 > 0)
        FL_TRY(fl_net_solve_dual(net, error));
    *gap = fl_net_gap(net);
    return FITLINE_OK;
}
