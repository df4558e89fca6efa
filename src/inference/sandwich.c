/* The meat of robust covariances: sums of outer products of scores, which are whitened rows times their
 * residuals. Each row is its own term, or rows are first summed by cluster or over a moving window. */
#include "inference/sandwich.h"

#include <inttypes.h>
#include <string.h>

#include "base/unicode.h"
#include "inference/cluster_room.h"
#include "inference/covariance.h"
#include "inference/wald.h"
#include "platform/progress.h"

/* Takes vectors one at a time, and adds their outer products to the totals a block at a time. */
typedef struct {
    const fl_kernels *kernels;
    size_t size, pending;
    double sign;
    double **columns;
    fl_dd_array block; /* has low words if the sums are exact */
    double *norms;
    fl_dd *totals;
} outer_sum;

typedef struct {
    outer_sum outer;
    double *ring, *sum; /* of the last `span` scores */
    size_t span, oldest;
} window;

/* The scores of one row, with the codes of its clusters. */
typedef struct {
    uint32_t codes[2];
    double scores[];
} score_record;

typedef struct {
    fl_score_sums *sums;
    window window;
    bool has_room, must_count; /* for the sums of all the clusters */
} summing;

static size_t product_count(size_t size) {
    return size * fl_products_stride(size);
}

static fitline_status create_outer_sum(fl_arena *arena, const fl_score_sums *sums, fl_dd *totals,
                                       const fitline_run *run, outer_sum *sum, fitline_error *error) {
    size_t size = sums->shape.size, count = product_count(size);
    *sum = (outer_sum){.size = size,
                       .sign = 1,
                       .columns = FL_NEW(arena, double *, size),
                       .block = {fl_vector(arena, count), sums->is_exact ? fl_vector(arena, count) : NULL},
                       .norms = fl_vector(arena, size),
                       .totals = totals};
    for (size_t j = 0; j < size && sum->columns; j++)
        sum->columns[j] = FL_NEW(arena, double, FL_SUM_ROWS + FL_MAX_LANES);
    FL_TRY(fl_arena_status(arena, error));
    return fl_kernels_select(run, &sum->kernels, error);
}

static void flush(outer_sum *sum) {
    size_t padded = fl_round_up(sum->pending, FL_MAX_LANES);
    for (size_t j = 0; j < sum->size; j++)
        memset(sum->columns[j] + sum->pending, 0, (padded - sum->pending) * sizeof(double));
    fl_add_outer_products(sum->kernels, sum->columns, sum->size, padded, sum->block, sum->norms);
    for (size_t i = 0; i < product_count(sum->size); i++) {
        fl_dd more = {sum->sign * sum->block.hi[i], sum->block.lo ? sum->sign * sum->block.lo[i] : 0};
        sum->totals[i] = fl_dd_add(sum->totals[i], more);
    }
    fl_clear(sum->block.hi, product_count(sum->size));
    if (sum->block.lo)
        fl_clear(sum->block.lo, product_count(sum->size));
    sum->pending = 0;
}

static void add_outer(outer_sum *sum, const double *vector) {
    for (size_t j = 0; j < sum->size; j++)
        sum->columns[j][sum->pending] = vector[j];
    if (++sum->pending == FL_SUM_ROWS)
        flush(sum);
}

static size_t first_level_sum(const fl_score_sums *sums) {
    return (sums->is_exact ? 2 : 1) * product_count(sums->shape.size);
}

/* The sums are the products, their low words if they are exact, those of any levels, and the count of rows of
 * leverage 1. */
static void visit_rows(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_partial *partial) {
    const fl_score_sums *sums = ((const summing *)pass->context)->sums;
    const fl_score_shape *s = &sums->shape;
    for (size_t row = 0; pass->needs == FL_NEEDS_LEVERAGES && row < rows->count; row++) {
        double rest = 1 - rows->leverages[row];
        if (rest < FL_LEVERAGE_NOISE)
            partial->sums[pass->sum_count - 1]++;
        rows->standardized[row] /= s->errors == FITLINE_HC3 ? rest : sqrt(rest);
    }
    for (size_t j = 0; j < s->size; j++)
        pass->kernels->scale_each(rows->standardized, rows->padded, rows->whitened[j]);
    fl_dd_array products = {partial->sums, sums->is_exact ? partial->sums + product_count(s->size) : NULL};
    fl_add_outer_products(pass->kernels, rows->whitened, s->size, rows->padded, products, rows->norms);
    if (rows->level_entries) {
        pass->kernels->scale_each(rows->standardized, rows->padded, rows->level_entries);
        fl_add_level_products(rows, s->size, partial->sums + first_level_sum(sums));
    }
}

static size_t record_bytes(const fl_score_shape *s) {
    return sizeof(score_record) + s->size * sizeof(double);
}

static score_record *record_at(const fl_score_shape *s, void *records, size_t row) {
    return (score_record *)((char *)records + row * record_bytes(s));
}

static void record_scores(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_partial *partial) {
    const fl_score_shape *s = &((const summing *)pass->context)->sums->shape;
    void *records = fl_partial_records(partial, rows->count * record_bytes(s));
    for (size_t row = 0; records && row < rows->count; row++) {
        score_record *record = record_at(s, records, row);
        for (size_t way = 0; way < s->ways; way++)
            record->codes[way] = rows->rows->keys[FL_CLUSTER_KEY + way][row];
        for (size_t j = 0; j < s->size; j++)
            record->scores[j] = rows->whitened[j][row] * rows->standardized[row];
    }
}

fitline_status fl_add_to_pair(fl_score_sums *sums, const uint32_t codes[2], const double *scores,
                              fitline_error *error) {
    fl_level_sums *by_level = &sums->clusterings[FL_PAIRS];
    uint32_t pair = fl_names_add(&sums->pairs, codes, 2 * sizeof *codes);
    if (pair == FL_NO_NAME)
        return fl_no_memory(error);
    if (pair == by_level->count)
        FL_TRY(fl_level_sums_reserve(by_level, pair + 1, error));
    fl_add_vector(scores, by_level->width, fl_level_sums_visit(by_level, pair));
    return FITLINE_OK;
}

/* Its failure ends the pass, which sum_clusters runs again once the clusters are counted. */
static fitline_status stop_if_room_is_in_doubt(summing *state, int64_t rows, fitline_error *error) {
    const fl_score_sums *sums = state->sums;
    if (state->has_room || !fl_clusters_are_large(sums->clusterings, sums->shape.ways))
        return FITLINE_OK;
    state->has_room = fl_clusters_surely_fit(sums->clusterings, sums->shape.ways, rows);
    state->must_count = !state->has_room;
    return state->must_count ? fl_no_memory(error) : FITLINE_OK;
}

static fitline_status commit_clusters(const fl_row_pass *pass, fl_partial *partial, fitline_error *error) {
    summing *state = pass->context;
    fl_score_sums *sums = state->sums;
    const fl_score_shape *s = &sums->shape;
    FL_TRY(stop_if_room_is_in_doubt(state, pass->source.model->solution.rows, error));
    void *records = partial->records.bytes;
    size_t count = partial->records.size / record_bytes(s);
    for (size_t way = 0; way < s->ways; way++) {
        fl_level_sums *by_level = &sums->clusterings[way];
        FL_TRY(fl_level_sums_reserve(
            by_level, fl_levels_count(pass->reading.schema.keys[FL_CLUSTER_KEY + way].levels), error));
        for (size_t row = 0; row < count; row++) {
            const score_record *record = record_at(s, records, row);
            if (row + FL_LEVEL_LOOKAHEAD < count)
                fl_level_sums_prefetch(by_level, record_at(s, records, row + FL_LEVEL_LOOKAHEAD)->codes[way]);
            fl_add_vector(record->scores, s->size, fl_level_sums_visit(by_level, record->codes[way]));
        }
    }
    for (size_t row = 0; row < count && s->ways == 2; row++)
        FL_TRY(fl_add_to_pair(sums, record_at(s, records, row)->codes, record_at(s, records, row)->scores,
                              error));
    return FITLINE_OK;
}

static fitline_status create_window(fl_arena *arena, const fl_score_sums *sums, const fitline_run *run,
                                    window *w, fitline_error *error) {
    size_t size = sums->shape.size, span = sums->shape.lags + 1;
    *w =
        (window){.ring = FL_NEW(arena, double, span *size), .sum = FL_NEW(arena, double, size), .span = span};
    return create_outer_sum(arena, sums, sums->products, run, &w->outer, error);
}

/* Two rows j apart share span - j windows, so the windows' outer products, over span, have Bartlett's
 * weights, at a cost that does not depend on the lags. NULL stands for a row past the last. */
static void slide_window(window *w, const double *scores) {
    size_t size = w->outer.size;
    double *oldest = w->ring + w->oldest * size;
    for (size_t j = 0; j < size; j++) {
        double score = scores ? scores[j] : 0;
        w->sum[j] += score - oldest[j];
        oldest[j] = score;
    }
    if (++w->oldest == w->span) { /* a fresh sum on each turn keeps rounding from building up */
        w->oldest = 0;
        memset(w->sum, 0, size * sizeof(double));
        for (size_t i = 0; i < w->span; i++)
            fl_add_vector(w->ring + i * size, size, w->sum);
    }
    add_outer(&w->outer, w->sum);
}

static void drain_window(window *w) {
    for (size_t i = 1; i < w->span; i++)
        slide_window(w, NULL);
    flush(&w->outer);
}

fitline_status fl_add_windows(fl_score_sums *sums, const double *scores, size_t count, double sign,
                              fitline_error *error) {
    fl_arena arena = {0};
    window w;
    fitline_status status = create_window(&arena, sums, NULL, &w, error);
    if (status == FITLINE_OK) {
        w.outer.sign = sign;
        for (size_t row = 0; row < count; row++)
            slide_window(&w, scores + row * sums->shape.size);
        drain_window(&w);
    }
    fl_arena_free(&arena);
    return status;
}

static fitline_status commit_windows(const fl_row_pass *pass, fl_partial *partial, fitline_error *error) {
    summing *state = pass->context;
    const fl_score_shape *s = &state->sums->shape;
    (void)error;
    for (size_t row = 0; row < partial->records.size / record_bytes(s); row++) {
        const double *scores = record_at(s, partial->records.bytes, row)->scores;
        size_t place = (size_t)pass->rows_used + row;
        if (place < s->lags)
            memcpy(state->sums->head + place * s->size, scores, s->size * sizeof *scores);
        slide_window(&state->window, scores);
    }
    return FITLINE_OK;
}

static fitline_status sum_windows(summing *state, fl_row_pass *pass, fitline_error *error) {
    fl_score_sums *sums = state->sums;
    window *w = &state->window;
    FL_TRY(create_window(sums->arena, sums, pass->source.run, w, error));
    pass->commit = commit_windows;
    FL_TRY(fl_row_pass_run(sums->arena, pass, error));
    size_t size = sums->shape.size, edge = fl_min((size_t)pass->rows_used, sums->shape.lags);
    for (size_t row = 0; row < edge; row++)
        memcpy(sums->tail + row * size, w->ring + (w->oldest + w->span - edge + row) % w->span * size,
               size * sizeof(double));
    drain_window(w);
    return FITLINE_OK;
}

static fitline_status sum_rows(fl_score_sums *sums, fl_row_pass *pass, fitline_error *error) {
    size_t count = product_count(sums->shape.size);
    pass->needs = sums->shape.errors >= FITLINE_HC2 ? FL_NEEDS_LEVERAGES : FL_NEEDS_WHITENED;
    size_t levels = sums->shape.layout ? pass->source.model->solution.column_count + 1 : 0;
    pass->sum_count = first_level_sum(sums) + levels * (sums->shape.size + 1) + 1;
    pass->visit = visit_rows;
    pass->requires_leverages = true;
    FL_TRY(fl_row_pass_run(sums->arena, pass, error));
    sums->level_products = pass->totals + first_level_sum(sums);
    sums->unit_leverages = (int64_t)pass->totals[pass->sum_count - 1].hi;
    for (size_t i = 0; i < count && sums->unit_leverages == 0; i++) /* else they are not finite */
        sums->products[i] =
            sums->is_exact ? fl_dd_add(pass->totals[i], pass->totals[count + i]) : pass->totals[i];
    return FITLINE_OK;
}

static fitline_status sum_clusters(summing *state, fl_row_pass *pass, fitline_error *error) {
    fl_score_sums *sums = state->sums;
    pass->coded_keys = FL_CLUSTER_KEYS;
    pass->commit = commit_clusters;
    pass->commits_in_any_order = true;
    state->has_room = pass->source.is_piece; /* which may not be read again, so it is checked as it grows */
    const fl_row_pass unrun = *pass;
    fitline_status status = fl_row_pass_run(sums->arena, pass, error);
    if (state->must_count && status == FITLINE_NO_MEMORY) {
        FL_TRY(fl_reserve_clusters(sums->clusterings, sums->shape.ways, pass->source, error));
        sums->pairs = (fl_names){.arena = sums->arena};
        state->has_room = true;
        *pass = unrun;
        status = fl_row_pass_run(sums->arena, pass, error);
    }
    FL_TRY(status);
    for (size_t way = 0; way < sums->shape.ways; way++)
        sums->clusters[way] = pass->reading.schema.keys[FL_CLUSTER_KEY + way].levels;
    return FITLINE_OK;
}

fitline_status fl_sum_scores(fl_score_sums *sums, fl_row_source source, fitline_error *error) {
    summing state = {.sums = sums};
    fl_row_pass pass = {.source = source,
                        .needs = FL_NEEDS_WHITENED,
                        .expands_levels = !sums->shape.layout,
                        .context = &state,
                        .visit = record_scores};
    if (sums->shape.ways > 0 || sums->shape.errors == FITLINE_NEWEY_WEST)
        pass.record_bytes = record_bytes(&sums->shape);
    if (sums->shape.ways > 0)
        FL_TRY(sum_clusters(&state, &pass, error));
    else if (sums->shape.errors == FITLINE_NEWEY_WEST)
        FL_TRY(sum_windows(&state, &pass, error));
    else
        FL_TRY(sum_rows(sums, &pass, error));
    sums->rows = pass.rows_used;
    return FITLINE_OK;
}

fitline_status fl_score_shape_of(const fitline_model *model, const fitline_inference_options *options,
                                 fl_score_shape *shape, fitline_error *error) {
    int64_t lags = options->fixed_lags ? options->lags : 0;
    *shape = (fl_score_shape){.errors = options->errors,
                              .size = fl_count_kept(&model->solution) * fl_joint_responses(&model->solution),
                              .ways = (options->clusters[0] != NULL) + (options->clusters[1] != NULL),
                              .lags = (size_t)lags};
    if (lags < model->solution.rows)
        return FITLINE_OK;
    return fl_fail(error, FITLINE_BAD_DATA, "%" PRId64 " lags need more than the %" PRId64 " rows; use fewer",
                   lags, model->solution.rows);
}

fitline_status fl_score_sums_init(fl_score_sums *sums, fl_arena *arena, fl_score_shape shape, bool is_exact,
                                  fitline_error *error) {
    *sums = (fl_score_sums){.arena = arena,
                            .shape = shape,
                            .is_exact = is_exact,
                            .products = FL_NEW(arena, fl_dd, shape.size * fl_products_stride(shape.size)),
                            .pairs.arena = arena,
                            .head = FL_NEW(arena, double, shape.lags *shape.size),
                            .tail = FL_NEW(arena, double, shape.lags *shape.size)};
    for (size_t i = 0; i < FL_CLUSTERINGS; i++)
        sums->clusterings[i] = (fl_level_sums){.arena = arena, .width = shape.size};
    for (size_t way = 0; way < shape.ways; way++)
        sums->clusters[way] = fl_levels_create(arena);
    return fl_arena_status(arena, error);
}

static void leave_undefined(const fl_solution *solution, const fl_meat *meat) {
    for (size_t i = 0; i < fl_stored_row_count(meat->layout, fl_joint_columns(solution)) * meat->stride; i++)
        meat->matrix.hi[i] = NAN;
}

/* The rows less the parameters. A multinomial's residual degrees of freedom count a row for each response. */
static int64_t count_spare_rows(const fitline_model *model) {
    int64_t repeats = (int64_t)fl_joint_responses(&model->solution) - 1;
    return model->summaries->df_residual - repeats * model->summaries->n;
}

static void finish_rows(fitline_model *model, const fl_score_sums *sums, const fl_meat *meat) {
    const fitline_summary *summary = model->summaries;
    double factor = sums->shape.errors == FITLINE_HC1 ? (double)summary->n / (double)count_spare_rows(model)
                                                      : 1 / (double)(sums->shape.lags + 1);
    fl_add_to_meat(&model->solution, sums->products, sums->shape.size, factor, meat);
    if (meat->layout)
        fl_add_levels_to_meat(&model->solution, sums->level_products, sums->shape.size, factor, meat);
    if (sums->unit_leverages == 0)
        return;
    leave_undefined(&model->solution, meat);
    fl_warn(&model->warnings,
            "HC2 and HC3 errors have no value, as %" PRId64 " of the rows %s leverage 1, like the only row "
            "of a level; use hc1, or leave such rows out",
            sums->unit_leverages, sums->unit_leverages == 1 ? "has" : "have");
}

static fitline_status sum_over_clusters(const fl_level_sums *by_level, outer_sum *outer,
                                        const fitline_run *run, fitline_error *error) {
    memset(outer->totals, 0, product_count(outer->size) * sizeof *outer->totals);
    for (size_t place = 0; place < by_level->count; place++) {
        add_outer(outer, fl_level_sums_of(by_level, by_level->order[place]));
        if (outer->pending == 0)
            FL_TRY(fl_check_cancelled(run, error));
    }
    flush(outer);
    return FITLINE_OK;
}

/* With two ways, rows that share both clusters would count twice, so the pairs are subtracted. */
static fitline_status finish_clusters(fitline_model *model, const fl_score_sums *sums, outer_sum *outer,
                                      const fl_meat *meat, const fitline_run *run, fitline_error *error) {
    const fitline_summary *summary = model->summaries;
    int64_t nested =
        fl_absorbed_coefficients(&model->absorbed, false) - fl_absorbed_coefficients(&model->absorbed, true);
    double factor = sums->shape.errors == FITLINE_HC1
                        ? (double)(summary->n - 1) / (double)(count_spare_rows(model) + nested)
                        : 1;
    /* As in fixest, whose formulas these are. */
    bool takes_fewest = sums->shape.ways == 2 && (model->absorbed.label || fl_has_instruments(model));
    size_t fewest = fl_min(sums->clusterings[0].count, sums->clusterings[1].count);
    for (size_t i = 0; i < FL_CLUSTERINGS && sums->clusterings[i].count > 0; i++) {
        FL_TRY(sum_over_clusters(&sums->clusterings[i], outer, run, error));
        double clusters = (double)(takes_fewest ? fewest : sums->clusterings[i].count);
        fl_add_to_meat(&model->solution, outer->totals, sums->shape.size,
                       (i == FL_PAIRS ? -factor : factor) * clusters / (clusters - 1), meat);
    }
    for (size_t way = 0; way < sums->shape.ways; way++) {
        model->cluster_counts[way] = (int64_t)sums->clusterings[way].count;
        if (sums->clusterings[way].count > 1)
            continue;
        leave_undefined(&model->solution, meat);
        fl_warn(&model->warnings, "all rows are in one cluster of %s, so clustered errors have no value",
                fl_show(model->spec.clusters[way]).text);
    }
    return FITLINE_OK;
}

fitline_status fl_finish_meat(fl_arena *scratch, fitline_model *model, fl_row_source source,
                              const fl_score_sums *sums, fitline_error *error) {
    size_t count = fl_joint_columns(&model->solution), size = sums->shape.size;
    fl_meat *meat = &model->solution.responses[source.response].meat;
    *meat = fl_meat_create(&model->arena, sums->shape.layout, count, sums->is_exact);
    FL_TRY(fl_arena_status(&model->arena, error));
    if (sums->shape.ways == 0) {
        finish_rows(model, sums, meat);
        return FITLINE_OK;
    }
    outer_sum outer;
    fl_dd *totals = FL_NEW(scratch, fl_dd, size * fl_products_stride(size));
    FL_TRY(create_outer_sum(scratch, sums, totals, source.run, &outer, error));
    return finish_clusters(model, sums, &outer, meat, source.run, error);
}

fitline_status fl_judge_meat(fl_row_source source, bool *is_assured, fitline_error *error) {
    const fl_solution *solution = &source.model->solution;
    const fl_meat *meat = &solution->responses[source.response].meat;
    fl_meat_form form = {.meat = meat, .count = solution->column_count, .is_left_out = solution->is_dropped};
    fl_wald wald;
    FL_TRY(fl_wald_of_meat(&wald, &form, source.run, error));
    *is_assured = isnan(meat->matrix.hi[0]) || wald.cancellation <= FL_TOLERATED_CANCELLATION;
    return FITLINE_OK;
}
