/* While the signs are fixed the objective is a quadratic, whose minimum one solve with the factor gives.
 * A coefficient that reaches zero on the way there leaves the set; columns whose slope then exceeds their
 * penalty enter it. The objective falls with every round, and the end is exact however the columns are
 * correlated. */
#include <stdlib.h>

#include "estimators/penalty/net.h"

enum { FEWEST_ENTRANTS = 16, MOST_REFINEMENTS = 8, SPARE_ROUNDS = 200 };
/* A round of a set this large waits on memory, so its entrants share their reading of the factor. */
enum { LARGE_SET = 256, ENTRANTS_TOGETHER = 16 };

/* With the columns of the set, from one place up to another. */
static void find_own_products(const fl_net *net, size_t column, size_t first, size_t end, double *products) {
    const fl_problem *problem = net->problem;
    const fl_matrix *x = &problem->x;
    for (size_t k = first; k < end; k++)
        products[k] = problem->gram.hi
                          ? problem->gram.hi[column * problem->stride + net->active[k]]
                          : net->engine->dense->dot(fl_matrix_column(x, column),
                                                    fl_matrix_column(x, net->active[k]), x->rows);
}

/* Its row of the factor has been reduced so far. Returns whether it is independent of those in the set. */
static bool enter(fl_net *net, size_t column, double sign, size_t reduced) {
    size_t place = net->factor.size;
    double *products = fl_updatable_cholesky_next(&net->factor);
    net->active[place] = column;
    net->signs[column] = sign > 0 ? 1 : -1;
    find_own_products(net, column, reduced, place + 1, products);
    products[place] += fl_net_l2(net, column);
    return fl_updatable_cholesky_grow(&net->factor, reduced);
}

static void leave(fl_net *net, size_t place) {
    size_t column = net->active[place], later = net->factor.size - place - 1;
    net->point[column] = 0;
    net->signs[column] = 0;
    memmove(net->active + place, net->active + place + 1, later * sizeof *net->active);
    memmove(net->imbalance + place, net->imbalance + place + 1, later * sizeof *net->imbalance);
    fl_updatable_cholesky_remove(&net->factor, place);
}

/* The upper triangle of the products of the first `count` active columns, into the factor's room. */
static void find_products(const fl_net *net, size_t count) {
    const fl_problem *problem = net->problem;
    const fl_updatable_cholesky *factor = &net->factor;
    for (size_t i = 0; i < count; i++) {
        double *row = factor->lower + i * factor->stride;
        fl_clear(row, factor->stride);
        for (size_t k = i; problem->gram.hi && k < count; k++)
            row[k] = problem->gram.hi[net->active[i] * problem->stride + net->active[k]];
        row[i] += fl_net_l2(net, net->active[i]);
    }
    fl_matrix_add_products(net->engine, &problem->x, net->active, count, net->columns, factor->lower,
                           factor->stride);
}

/* All at once; or one by one, without the columns that are dependent. Returns whether it kept them all. */
static bool refactor(fl_net *net) {
    size_t count = 0;
    net->factored_l2 = net->l2;
    for (size_t j = 0; j < net->problem->size; j++) {
        net->signs[j] = (int8_t)((net->point[j] > 0) - (net->point[j] < 0));
        if (net->signs[j] != 0)
            net->active[count++] = j;
    }
    find_products(net, count);
    if (fl_updatable_cholesky_factor(&net->factor, net->factor.lower, net->factor.stride, count))
        return true;
    net->factor.size = 0;
    for (size_t k = 0; k < count; k++)
        if (!enter(net, net->active[k], net->point[net->active[k]], 0))
            leave(net, net->factor.size - 1);
    return false;
}

/* The share of the step at which the first coefficient reaches zero; `place` is left if none does. */
static double find_reach(const fl_net *net, size_t *place) {
    double reach = 1;
    for (size_t k = 0; k < net->factor.size && fl_net_is_nonsmooth(net); k++) {
        size_t j = net->active[k];
        double closing = -net->signs[j] * net->step[k], room = fl_larger(net->signs[j] * net->point[j], 0);
        if (closing > 0 && room <= reach * closing) {
            reach = room / closing;
            *place = k;
        }
    }
    return reach;
}

/* To the minimum over the set. Returns the size of the last step, as a share of the point's. */
static double settle(fl_net *net) {
    for (size_t k = 0; k < net->factor.size; k++)
        net->imbalance[k] = fl_net_imbalance(net, net->active[k], net->signs[net->active[k]]);
    for (;;) {
        size_t size = net->factor.size, place = size;
        fl_copy(net->step, net->imbalance, size);
        fl_updatable_cholesky_solve(&net->factor, net->step);
        double reach = find_reach(net, &place), largest = 0;
        for (size_t k = 0; k < size; k++) {
            net->point[net->active[k]] += reach * net->step[k];
            largest = fl_larger(largest, fabs(net->point[net->active[k]]));
        }
        if (place == size)
            return largest > 0 ? fl_largest(net->step, size) / largest : 0;
        fl_scale(net->imbalance, 1 - reach, size);
        leave(net, place);
    }
}

static int by_excess(const void *first, const void *second) {
    const fl_violator *a = first, *b = second;
    if (a->excess != b->excess)
        return a->excess < b->excess ? 1 : -1;
    return (a->column > b->column) - (a->column < b->column);
}

static size_t find_violators(const fl_net *net) {
    size_t count = 0;
    for (size_t j = 0; j < net->problem->size; j++) {
        if (fl_net_feasible_slope(net, net->slopes.hi[j]) <= fl_net_l1(net, j) || net->signs[j] != 0)
            continue;
        double excess = fl_net_excess(net, j);
        if (excess > 0)
            net->violators[count++] = (fl_violator){excess / net->problem->norms[j], j};
    }
    qsort(net->violators, count, sizeof *net->violators, by_excess);
    return count;
}

static void reduce_entrants(const fl_net *net, const fl_violator *entrants, size_t count) {
    double *rows = fl_updatable_cholesky_next(&net->factor);
    for (size_t i = 0; i < count; i++)
        find_own_products(net, entrants[i].column, 0, net->factor.size, rows + i * net->factor.stride);
    fl_updatable_cholesky_reduce(&net->factor, count);
}

/* A column that depends on the set enters only alone: the step then trades it for one that is there. */
static void admit(fl_net *net, size_t count) {
    size_t most = fl_net_is_nonsmooth(net) ? fl_max(FEWEST_ENTRANTS, net->factor.size / 2) : count;
    count = fl_min(fl_min(count, most), net->factor.capacity - net->factor.size);
    for (size_t i = 0, reduced = 0; i < count; i++) {
        if (i % ENTRANTS_TOGETHER == 0 && net->factor.size >= LARGE_SET) {
            reduced = net->factor.size;
            reduce_entrants(net, net->violators + i, fl_min(ENTRANTS_TOGETHER, count - i));
        }
        size_t column = net->violators[i].column;
        if (enter(net, column, net->slopes.hi[column], reduced))
            continue;
        if (i > 0)
            leave(net, net->factor.size - 1);
        return;
    }
}

static bool is_balanced(const fl_net *net) {
    for (size_t k = 0; k < net->factor.size; k++)
        if (fl_net_excess(net, net->active[k]) > 0)
            return false;
    return true;
}

fitline_status fl_net_exchange(fl_net *net, bool is_final, bool *is_full, fitline_error *error) {
    if (net->factored_l2 != net->l2)
        net->is_evaluated &= refactor(net);
    if (!net->is_evaluated)
        FL_TRY(fl_net_evaluate(net, error));
    size_t refinements = 0, most = net->problem->most_rounds;
    for (size_t round = 0; round < (most ? most : SPARE_ROUNDS + 10 * net->factor.capacity); round++) {
        double moved = settle(net);
        FL_TRY(fl_net_evaluate(net, error));
        size_t count = find_violators(net);
        bool is_done = is_balanced(net) && !(is_final && net->is_precise && moved > 1e-15);
        if (count == 0 && (is_done || ++refinements > MOST_REFINEMENTS))
            break;
        *is_full = count > 0 && net->factor.size == net->factor.capacity;
        if (*is_full)
            break;
        admit(net, count);
    }
    return FITLINE_OK;
}
