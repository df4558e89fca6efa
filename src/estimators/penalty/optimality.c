/* The slopes at a point, and how far from the minimum they prove it to be. */
#include "estimators/penalty/net.h"
#include "estimators/penalty/operator_problem.h"

enum { TASK_CELLS = 1 << 19, COLUMNS_PER_ROUNDING = 32, FEWEST_HALVED_COLUMNS = 512 };
static const double SLOPE_ROUNDING = 0x1p-49;
static const double LONG_SUM_ROUNDING = 0x1p-44; /* of a sparse column, whose entries are added one by one */

/* X'X is symmetric, and reading a large one takes longer than using each entry twice. */
static void subtract_by_triangle(const fl_net *net) {
    const fl_problem *problem = net->problem;
    const fl_dense_kernels *dense = net->engine->dense;
    for (size_t j = 0; j < problem->size; j++) {
        const double *row = problem->gram.hi + j * problem->stride;
        net->slopes.hi[j] -= dense->dot(row, net->point, j + 1);
        dense->add_scaled(net->slopes.hi, -net->point[j], row, j);
    }
}

static void evaluate_moments(fl_net *net) {
    const fl_problem *problem = net->problem;
    size_t size = problem->size, padded = fl_round_up(size, FL_MAX_LANES);
    fl_copy(net->slopes.hi, problem->linear_term.hi, padded);
    fl_copy(net->slopes.lo, problem->linear_term.lo, padded);
    for (size_t j = 0; j < size && net->is_precise; j++)
        if (net->point[j] != 0)
            net->engine->kernels->add_multiple(fl_dd_of(-net->point[j]),
                                               fl_dd_from(problem->gram, j * problem->stride), padded,
                                               net->slopes);
    bool reads_half =
        !net->is_precise && size >= FEWEST_HALVED_COLUMNS && fl_net_count_active(net) > size / 4 * 3;
    if (reads_half)
        subtract_by_triangle(net);
    else if (!net->is_precise)
        fl_subtract_fit(net->engine, &(fl_matrix){padded, size, problem->stride, problem->gram.hi, 0},
                        net->point, net->slopes.hi);
    double explained =
        fl_dot(net->point, problem->linear_term.hi, size) + fl_dot(net->point, net->slopes.hi, size);
    net->squares = fmax(problem->squares - explained, 0);
}

typedef struct {
    fl_net *net;
    size_t task_columns;
    double unit, residual_sum; /* of the residuals' magnitudes */
} screening;

/* Only a column that its quantised copy cannot rule out is read in full. */
static fitline_status screen(void *context, const fl_task *task, fitline_error *error) {
    (void)error;
    const screening *s = context;
    const fl_net *net = s->net;
    const fl_problem *problem = net->problem;
    const fl_dense_kernels *dense = net->engine->dense;
    const fl_quantised *q = &problem->quantised;
    size_t first = (size_t)task->index * s->task_columns,
           end = fl_min(first + s->task_columns, problem->size);
    double *slopes = net->slopes.hi;
    /* Each cell is off by under a step, and each addition in single precision by 2^-24 of the sum. */
    double error_bound =
        s->residual_sum * (1 + FL_QUANTISED_LARGEST * 0x1p-24 * ((double)q->length / 8 + 16));
    for (size_t j = first; j < end; j++) {
        if (net->point[j] == 0) {
            dense->quantised_dots(fl_quantised_column(q, j), q->length, 1, net->quantised_residuals,
                                  slopes + j);
            slopes[j] *= s->unit * q->steps[j];
        }
        if (net->point[j] != 0 || fabs(slopes[j]) + error_bound * q->steps[j] >= fl_net_l1(net, j))
            slopes[j] = dense->dot(fl_matrix_column(&problem->x, j), net->residuals, problem->x.rows);
    }
    return FITLINE_OK;
}

static fitline_status evaluate_rows(fl_net *net, fitline_error *error) {
    const fl_problem *problem = net->problem;
    size_t rows = problem->x.rows;
    fl_problem_residuals(problem, net->engine, net->point, net->residuals);
    net->squares = fl_dot(net->residuals, net->residuals, rows);
    screening s = {
        .net = net, .task_columns = TASK_CELLS / rows + 1, .unit = fl_unit_near(sqrt(net->squares))};
    for (size_t row = 0; row < rows; row++) {
        net->quantised_residuals[row] = (float)(net->residuals[row] / s.unit);
        s.residual_sum += fabs(net->residuals[row]);
    }
    return fl_engine_share(net->engine, screen, &s, problem->size, s.task_columns, error);
}

fitline_status fl_net_evaluate(fl_net *net, fitline_error *error) {
    const fl_problem *problem = net->problem;
    double size = sqrt(problem->squares);
    for (size_t j = 0; j < problem->size; j++)
        if (net->point[j] != 0)
            size += fabs(net->point[j]) * problem->sizes[j];
    net->noise = SLOPE_ROUNDING * size;
    if (net->dual) /* every column may then be active, and add its rounding to the residuals */
        net->noise *= fmax((double)problem->size / COLUMNS_PER_ROUNDING, 1);
    net->iterations++;
    net->is_evaluated = true;
    if (fl_problem_is_sparse(problem))
        net->noise =
            fmax(net->noise, fmax(problem->implicit->tolerance, LONG_SUM_ROUNDING) * sqrt(problem->squares));
    if (problem->implicit && !fl_problem_is_sparse(problem) && fl_net_count_active(net) == 0) {
        fl_copy(net->slopes.hi, problem->linear_term.hi, problem->size);
        net->squares = problem->squares;
        return FITLINE_OK;
    }
    if (problem->implicit)
        return fl_operator_slopes(problem, net->point, net->slopes.hi, &net->squares, error);
    if (!problem->gram.hi)
        return evaluate_rows(net, error);
    evaluate_moments(net);
    return FITLINE_OK;
}

double fl_net_imbalance(const fl_net *net, size_t j, double sign) {
    return (net->slopes.hi[j] - sign * fl_net_l1(net, j)) - fl_net_l2(net, j) * net->point[j];
}

double fl_net_excess(const fl_net *net, size_t j) {
    double b = net->point[j];
    double excess = b == 0 ? fl_net_feasible_slope(net, net->slopes.hi[j]) - fl_net_l1(net, j)
                           : fabs(fl_net_imbalance(net, j, copysign(1, b)));
    excess -= net->noise * net->problem->sizes[j];
    return excess <= 0 ? 0 : excess;
}

double fl_net_worst_excess(const fl_net *net) {
    double worst = 0;
    for (size_t j = 0; j < net->problem->size; j++)
        worst = fl_larger(worst, fl_net_excess(net, j));
    return worst;
}

/* Two dual points bound the gap. The residual itself gives at most the sum of excess^2 / 2 l2. With the ridge
 * taken as extra rows, the residual times `share` meets the lasso's constraints |slope| <= l1, and gives
 * (1 - share)^2 |r|^2 / 2 plus the sum of l1 |b| - share slope b. */
double fl_net_gap(const fl_net *net) {
    double smooth = 0, share = 1, squares = net->squares, penalty = 0, unbalanced = 0;
    for (size_t j = 0; j < net->problem->size; j++) {
        if (net->point[j] == 0 && fl_net_feasible_slope(net, net->slopes.hi[j]) <= fl_net_l1(net, j))
            continue;
        double excess = fl_net_excess(net, j), l1 = fl_net_l1(net, j), l2 = fl_net_l2(net, j);
        double size = fabs(net->point[j]);
        if (excess != 0) {
            smooth += excess * excess / (2 * l2);
            share = fl_smaller(share, l1 / (l1 + excess));
            unbalanced += excess * size;
        }
        squares += l2 * size * size;
        penalty += size == 0 ? 0 : l1 * size;
    }
    double gap = fmin(smooth, (1 - share) * ((1 - share) * squares / 2 + penalty) + unbalanced);
    return gap == 0 ? 0 : gap / (net->problem->squares / 2);
}
