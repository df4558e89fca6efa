#include "estimators/least_squares/cluster_scores.h"

#include "base/vectors.h"
#include "moments/cluster_sums.h"
#include "moments/working.h"

/* The most that rounding may have changed the scores, as a share of their norm. */
static const double TOLERATED_ERROR = 1e-11;
/* Fewer rows are read again in no time, and then give every digit. */
enum { FEWEST_ROWS = 5000 };

/* Adds a multiple of a design column, or of the response after the last, to a combination of the monomials.
 */
static void add_column(const fl_working *working, size_t column, fl_dd multiple, fl_dd *combination) {
    const fl_share_lists *links = &working->links, *elements = &working->elements;
    multiple = fl_dd_scale(multiple, working->exponents[column] + working->sums->weight_exponent / 2);
    for (size_t at = links->starts[column]; at <= links->starts[column + 1]; at++) {
        fl_share link = at < links->starts[column + 1] ? links->shares[at] : (fl_share){column, fl_dd_of(1)};
        fl_dd factor = fl_dd_multiply(multiple, link.factor);
        for (const fl_share *element = elements->shares + elements->starts[link.index];
             element < elements->shares + elements->starts[link.index + 1]; element++)
            combination[element->index] =
                fl_dd_add_product(combination[element->index], factor, element->factor);
    }
}

/* Those that give the residual over its norm, and then each whitened column. */
static void find_combinations(const fl_solution *solution, const fl_working *working, fl_dd *combinations) {
    const fl_response_fit *fit = solution->responses;
    size_t width = working->sums->basis->monomial_count;
    fl_dd norm = fl_dd_of(fit->residual_norm), *next = combinations + width;
    add_column(working, solution->column_count, fl_dd_divide(fl_dd_of(1), norm), combinations);
    for (size_t j = 0; j < solution->column_count; j++) {
        if (solution->is_dropped[j])
            continue;
        add_column(working, j, fl_dd_divide(fl_dd_negate(fl_dd_get(fit->coefficients, j)), norm),
                   combinations);
        for (size_t k = 0; k <= j; k++)
            add_column(working, k, fl_factor_entry(solution, j, k), next);
        next += width;
    }
}

static void score_cluster(const fl_cluster_sums *clusters, size_t cluster, const fl_dd *combinations,
                          size_t rank, fl_dd *room, double *scores) {
    size_t width = clusters->shape.left->monomial_count;
    memset(room, 0, rank * sizeof *room);
    for (size_t m = 0; m < width; m++) {
        if (m == clusters->response)
            continue;
        fl_dd with_residual = fl_dd_of(0);
        for (size_t i = 0; i < width; i++)
            with_residual = fl_dd_add_product(with_residual, combinations[i],
                                              fl_cluster_product(clusters, cluster, i, m));
        for (size_t j = 0; j < rank; j++)
            room[j] = fl_dd_add_product(room[j], combinations[(j + 1) * width + m], with_residual);
    }
    for (size_t j = 0; j < rank; j++)
        scores[j] = room[j].hi;
}

/* By the normal equations the scores add up to zero, so their sums measure all that they have lost: to
 * cancellation, or to an origin that moved during the pass. */
static bool are_assured(const double *scores, size_t count, size_t rank) {
    double errors = 0, least_squares = INFINITY;
    for (size_t j = 0; j < rank; j++) {
        double sum = 0, squares = 0;
        for (const double *score = scores + j; score < scores + count * rank; score += rank) {
            sum += *score;
            squares += *score * *score;
        }
        errors += sum * sum;
        least_squares = fmin(least_squares, squares);
    }
    return errors < TOLERATED_ERROR * TOLERATED_ERROR * least_squares;
}

static fitline_status find_scores(fl_arena *scratch, fitline_model *model, const fl_sums *sums,
                                  fitline_error *error) {
    const fl_solution *solution = &model->solution;
    size_t rank = fl_count_kept(solution), count = sums->clusters->cells.count;
    fl_design design;
    fl_working working;
    FL_TRY(fl_design_create(scratch, sums->basis->schema, solution->coding, &design, error));
    FL_TRY(fl_working_create(scratch, sums, &design, NULL, solution->is_dropped, &working, error));
    fl_dd *combinations = FL_NEW(scratch, fl_dd, (rank + 1) * sums->basis->monomial_count);
    fl_dd *room = FL_NEW(scratch, fl_dd, rank);
    double *scores = fl_vector(&model->arena, count * rank);
    if (scratch->failed || model->arena.failed)
        return fl_no_memory(error);
    find_combinations(solution, &working, combinations);
    for (size_t cluster = 0; cluster < count; cluster++)
        score_cluster(sums->clusters, cluster, combinations, rank, room, scores + cluster * rank);
    solution->responses->cluster_scores = scores;
    solution->responses->scored_clusters = are_assured(scores, count, rank) ? count : 0;
    return FITLINE_OK;
}

fitline_status fl_find_cluster_scores(fitline_model *model, const fl_sums *sums, fitline_error *error) {
    if (!sums->clusters || sums->clusters->is_given_up || sums->rows < FEWEST_ROWS ||
        !(model->solution.responses->residual_norm > 0))
        return FITLINE_OK;
    fl_arena scratch = {0};
    fitline_status status = find_scores(&scratch, model, sums, error);
    fl_arena_free(&scratch);
    return status;
}
