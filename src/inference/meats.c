/* Plans the passes for robust errors: one for all the responses whose sums fit a budget, in doubles, and
 * another in double-double for those in whose meat variances cancel. */
#include "base/limits.h"
#include "inference/covariance.h"
#include "inference/inference.h"
#include "inference/wald.h"
#include "platform/resources.h"

/* The totals, the sums of the tasks in hand, and the outgrown copies of arrays, as a multiple of one set. */
enum { COPIES_OF_SUMS = 8 };
/* With fewer columns, and more rows than pairs of them, a dense meat is smaller than the levels' scores. */
enum { MOST_DENSE_COLUMNS = 256 };

typedef struct {
    fl_arena scratch; /* of one pass */
    fitline_model *model;
    fl_row_source source;
    fl_score_shape shape;
    double clusters; /* with their pairs; at most, until a pass has counted them */
} plan;

/* A sandwich travels as a dense matrix. */
static const fl_arrowhead *layout_of_meat(const plan *p, const fl_inference *inference) {
    const fl_solution *solution = &p->model->solution;
    size_t count = solution->column_count;
    bool is_small = count <= MOST_DENSE_COLUMNS && (size_t)solution->rows > count * count;
    return inference->sandwich || (fl_joins_rows(&p->shape) && is_small) ? NULL : solution->layout;
}

static double bytes_per_response(const plan *p) {
    const fl_score_shape *shape = &p->shape;
    double sums =
        (double)(fl_product_count(shape->size) + fl_level_product_count(shape->layout, shape->size));
    sums += p->clusters * (double)shape->size;
    if (shape->errors == FITLINE_NEWEY_WEST)
        sums += (double)((shape->lags + FL_SUM_ROWS) * shape->size);
    if (shape->layout && fl_joins_rows(shape))
        sums += (double)p->model->solution.rows * (double)shape->layout->depth;
    return COPIES_OF_SUMS * sums * sizeof(double);
}

static fitline_status take_cluster_scores(fl_score_sums *sums, const fl_response_fit *fit,
                                          fitline_error *error) {
    fl_level_sums *by_cluster = sums->clusterings;
    FL_TRY(fl_level_sums_reserve(by_cluster, fit->scored_clusters, error));
    for (uint32_t cluster = 0; cluster < fit->scored_clusters; cluster++) {
        double *scores = fl_level_sums_visit(by_cluster, cluster);
        fl_add_scaled(scores, scores, fit->residual_norm / fit->error_scale,
                      fit->cluster_scores + cluster * by_cluster->width, by_cluster->width);
    }
    return FITLINE_OK;
}

/* Whether one of the columns explains nearly all the variance of column j, as where a single row rules both.
 */
static bool follows_any(const fl_meat *meat, size_t j, fl_column_list columns) {
    double tolerated = (1 - 1 / FL_TOLERATED_CANCELLATION) * fl_meat_at(meat, j, j).hi;
    for (size_t i = 0; i < columns.count; i++) {
        size_t k = columns.columns[i];
        double product = fl_meat_at(meat, k, j).hi;
        if (k != j && tolerated > FL_EXACT_VARIANCE_NOISE &&
            product * product > tolerated * fl_meat_at(meat, k, k).hi)
            return true;
    }
    return false;
}

/* Whether a meat that was summed in doubles gives every variance to 11 digits. One with entries between
 * levels has no other form. */
static fitline_status judge_meat(const plan *p, const fl_meat *meat, bool *is_assured, fitline_error *error) {
    const fl_solution *solution = &p->model->solution;
    if ((*is_assured = meat->between || isnan(meat->matrix.hi[0])))
        return FITLINE_OK;
    fl_meat_form form = {.meat = meat, .count = solution->column_count, .is_left_out = solution->is_dropped};
    fl_wald wald;
    FL_TRY(fl_wald_of_meat(&wald, &form, p->source.run, error));
    *is_assured = wald.cancellation <= FL_TOLERATED_CANCELLATION;
    const fl_arrowhead *layout = meat->layout;
    for (size_t j = 0; j < solution->column_count && *is_assured; j++)
        *is_assured = !fl_is_in_block(layout, j) ||
                      !(follows_any(meat, j, fl_level_of(layout, j)) ||
                        follows_any(meat, j, (fl_column_list){layout->border_count, layout->border}));
    return FITLINE_OK;
}

/* Moves to the front, emptied, the sums that need a pass in double-double. */
static fitline_status finish_meats(plan *p, fl_score_sums *sums, size_t *count, fitline_error *error) {
    size_t left = 0;
    for (fl_score_sums *own = sums; own < sums + *count; own++) {
        const fl_response_fit *fit = &p->model->solution.responses[own->response];
        bool is_assured = own->is_exact;
        FL_TRY(fl_finish_meat(p->model, own, p->source.run, error));
        if (!is_assured)
            FL_TRY(judge_meat(p, &fit->meat, &is_assured, error));
        own->is_exact = true;
        if (!is_assured && own->shape.ways > 0 && !fit->scored_clusters) /* they serve again as they are */
            FL_TRY(fl_finish_meat(p->model, own, p->source.run, error));
        else if (!is_assured)
            FL_TRY(fl_score_sums_init(&sums[left++], &p->scratch, own->response, own->shape, true, error));
    }
    *count = left;
    return FITLINE_OK;
}

/* For the responses from `*next` on that fit the budget. */
static fitline_status sum_meats(plan *p, size_t *next, fitline_error *error) {
    const fl_solution *solution = &p->model->solution;
    size_t most =
        (size_t)fmax(fmin(FL_MAX_CACHE_BYTES / bytes_per_response(p), (double)solution->response_count), 1);
    size_t count = 0;
    fl_score_sums *sums = FL_NEW(&p->scratch, fl_score_sums, most);
    FL_TRY(fl_arena_status(&p->scratch, error));
    for (; count < most && *next < fl_scored_responses(solution); ++*next) {
        p->shape.lags = (size_t)solution->responses[*next].lags;
        if (fl_has_scores(p->model, *next))
            FL_TRY(fl_score_sums_init(&sums[count++], &p->scratch, *next, p->shape, false, error));
    }
    FL_TRY(count > 0 && solution->responses->scored_clusters
               ? take_cluster_scores(sums, solution->responses, error)
               : fl_sum_scores(sums, count, p->source, error));
    p->clusters = (double)(sums->clusterings[0].count + sums->clusterings[1].count + sums->pairs.count);
    FL_TRY(finish_meats(p, sums, &count, error));
    FL_TRY(fl_sum_scores(sums, count, p->source, error));
    return finish_meats(p, sums, &count, error);
}

static fitline_status check_room(const plan *p, fitline_error *error) {
    const fl_solution *solution = &p->model->solution;
    size_t count = fl_joint_columns(solution), cells = fl_stored_row_count(p->shape.layout, count) * count;
    double each = (double)cells;
    if (p->shape.layout && p->shape.errors == FITLINE_NEWEY_WEST)
        each += (double)solution->rows * (double)(p->shape.layout->depth + 1);
    return fl_check_memory((double)(fl_scored_responses(solution) + COPIES_OF_SUMS) * each * sizeof(double),
                           "this covariance", error);
}

static fitline_status find_meats(plan *p, const fl_inference *inference, fitline_error *error) {
    const fitline_inference_options *options = &inference->options->inference;
    const fl_solution *solution = &p->model->solution;
    size_t responses = fl_scored_responses(solution);
    FL_TRY(fl_score_shape_of(p->model, options, &p->shape, error));
    if ((p->shape.layout = layout_of_meat(p, inference)))
        p->shape.size = fl_count_kept_in_border(solution);
    p->clusters = (double)solution->rows * (double)(p->shape.ways == 2 ? FL_CLUSTERINGS : p->shape.ways);
    FL_TRY(check_room(p, error));
    if (inference->sandwich)
        FL_TRY(fl_check_sandwich(inference->sandwich, p->model, options, error));
    for (size_t r = 0; r < responses; r++)
        solution->responses[r].lags = (int64_t)p->shape.lags;
    if (options->errors == FITLINE_NEWEY_WEST && !options->fixed_lags)
        FL_TRY(fl_choose_lags(&p->scratch, p->model, p->source, error));
    for (size_t next = 0; next < responses && !inference->sandwich;) {
        fl_arena_free(&p->scratch);
        FL_TRY(sum_meats(p, &next, error));
    }
    for (size_t r = 0; r < responses; r++) {
        if (!fl_has_scores(p->model, r))
            continue;
        if (inference->sandwich)
            FL_TRY(fl_finish_meat(p->model, &inference->sandwich->sums[r], p->source.run, error));
        FL_TRY(fl_apply_bread(&p->model->arena, p->source.run, fl_joint_columns(solution),
                              &solution->responses[r], error));
    }
    return FITLINE_OK;
}

fitline_status fl_find_meats(fitline_model *model, const fl_inference *inference, fitline_error *error) {
    plan p = {.model = model,
              .source = {.model = model, .data = inference->data, .run = &inference->options->run}};
    fitline_status status = find_meats(&p, inference, error);
    fl_arena_free(&p.scratch);
    return status;
}
