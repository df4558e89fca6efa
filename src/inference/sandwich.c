/* The pass for robust covariances, which sums the outer products of scores: whitened rows times their
 * residuals. Each row is its own term, or rows are first summed by cluster or over a moving window. */
#include "inference/sandwich.h"

#include <inttypes.h>

#include "base/vectors.h"
#include "inference/cluster_room.h"
#include "kernels/dense_kernels.h"

/* The scores of one row, with the codes of its clusters. Under a layout the entries of its level follow those
 * of the border, and then the level's number. For each block, a task has the count of rows, and then the
 * records of each response in turn. */
typedef struct {
    uint32_t codes[2];
    double scores[];
} score_record;

typedef struct summing summing;
struct summing {
    fl_score_sums *sums;
    size_t count;
    const fl_score_shape *shape;
    size_t depth, record_bytes;
    fl_window **windows;
    bool has_room, must_count; /* for the sums of all the clusters */
    fitline_status (*take)(const fl_row_pass *pass, size_t index, const char *records, size_t count,
                           fitline_error *error);
};

/* ---- Each row by itself ---- */

/* A response's sums are the border's products and any levels', and then their low words if they are exact.
 * After all those comes the count of rows of leverage 1. */
static size_t product_count(const summing *state) {
    return fl_product_count(state->shape->size) +
           fl_level_product_count(state->shape->layout, state->shape->size);
}

static size_t sums_per_response(const summing *state) {
    return (state->sums->is_exact ? 2 : 1) * product_count(state);
}

/* Room for the scores of all but the last response, which overwrites the whitened rows. */
static void *create_score_columns(const fl_row_pass *pass, fl_arena *arena, size_t stride) {
    const summing *state = pass->context;
    size_t count = state->count > 1 ? state->shape->size + state->depth : 0;
    double **columns = FL_NEW(arena, double *, count);
    for (size_t j = 0; j < count && columns; j++)
        columns[j] = fl_vector(arena, stride);
    return columns;
}

/* The pass has done the first. */
static void turn_to_response(const fl_row_pass *pass, const fl_fitted_rows *rows, size_t index) {
    if (index > 0)
        fl_standardize(pass, rows, ((const summing *)pass->context)->sums[index].response);
}

/* Turns them into the factors by which HC2 and HC3 raise the residuals, and counts those of 1. */
static double invert_leverages(const fl_fitted_rows *rows, fitline_errors errors) {
    double count = 0;
    for (size_t row = 0; row < rows->count; row++) {
        double rest = 1 - rows->leverages[row];
        count += rest < FL_LEVERAGE_NOISE;
        rows->leverages[row] = 1 / (errors == FITLINE_HC3 ? rest : sqrt(rest));
    }
    return count;
}

static void add_row_products(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_partial *partial) {
    const summing *state = pass->context;
    size_t size = state->shape->size;
    if (pass->needs == FL_NEEDS_LEVERAGES)
        partial->sums[pass->sum_count - 1] += invert_leverages(rows, state->shape->errors);
    for (size_t i = 0; i < state->count; i++) {
        bool is_last = i + 1 == state->count;
        double **scores = is_last ? rows->whitened : rows->space;
        double **entries = is_last ? rows->level_entries : scores + size;
        double *sums = partial->sums + i * sums_per_response(state);
        turn_to_response(pass, rows, i);
        if (pass->needs == FL_NEEDS_LEVERAGES)
            pass->kernels->scale_each(rows->leverages, rows->padded, rows->standardized);
        for (size_t j = 0; j < size; j++)
            pass->kernels->dense->multiply(rows->standardized, rows->whitened[j], rows->padded, scores[j]);
        for (size_t s = 0; s < state->depth; s++)
            pass->kernels->dense->multiply(rows->standardized, rows->level_entries[s], rows->padded,
                                           entries[s]);
        double *lows = state->sums->is_exact ? sums + product_count(state) : NULL;
        fl_add_outer_products(pass->kernels, scores, size, rows->padded, (fl_dd_array){sums, lows},
                              rows->norms);
        fl_add_level_products(
            rows, state->depth, scores, size, entries,
            (fl_dd_array){sums + fl_product_count(size), lows ? lows + fl_product_count(size) : NULL});
    }
}

static fitline_status sum_rows(const summing *state, fl_row_pass *pass, fitline_error *error) {
    size_t count = fl_product_count(state->shape->size);
    pass->needs = state->shape->errors >= FITLINE_HC2 ? FL_NEEDS_LEVERAGES : FL_NEEDS_WHITENED;
    pass->sum_count = state->count * sums_per_response(state) + 1;
    pass->create_space = create_score_columns;
    pass->visit = add_row_products;
    pass->requires_leverages = true;
    FL_TRY(fl_row_pass_run(state->sums->arena, pass, error));
    fl_dd *totals = pass->totals;
    for (fl_score_sums *sums = state->sums; sums < state->sums + state->count; sums++) {
        sums->unit_leverages = (int64_t)pass->totals[pass->sum_count - 1].hi;
        for (size_t i = 0; i < product_count(state) && sums->is_exact; i++)
            totals[i] = fl_dd_add(totals[i], totals[product_count(state) + i]);
        if (sums->unit_leverages == 0) /* else they are not finite */
            memcpy(sums->products, totals, count * sizeof *totals);
        sums->level_products = totals + count;
        totals += sums_per_response(state);
    }
    return FITLINE_OK;
}

/* ---- Rows that are summed together, which is done in their order ---- */

static score_record *record_at(const summing *state, const char *records, size_t row) {
    return (void *)(records + row * state->record_bytes);
}

static uint32_t level_of(const summing *state, const score_record *record) {
    return state->depth ? (uint32_t)record->scores[state->shape->size + state->depth] : 0;
}

static void fill_records(const summing *state, const fl_fitted_rows *rows, char *records) {
    size_t size = state->shape->size, ways = state->shape->ways, depth = state->depth;
    for (size_t row = 0; row < rows->count; row++) {
        score_record *record = record_at(state, records, row);
        double residual = rows->standardized[row];
        for (size_t way = 0; way < ways; way++)
            record->codes[way] = rows->rows->keys[FL_CLUSTER_KEY + way][row];
        for (size_t j = 0; j < size; j++)
            record->scores[j] = rows->whitened[j][row] * residual;
        for (size_t s = 0; s < depth; s++)
            record->scores[size + s] = rows->level_entries[s][row] * residual;
        if (depth)
            record->scores[size + depth] = rows->levels[row];
    }
}

static void record_scores(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_partial *partial) {
    const summing *state = pass->context;
    size_t bytes = rows->count * state->record_bytes;
    uint64_t *count = fl_partial_records(partial, sizeof *count + state->count * bytes);
    if (!count)
        return;
    *count = rows->count;
    for (size_t i = 0; i < state->count; i++) {
        turn_to_response(pass, rows, i);
        fill_records(state, rows, (char *)(count + 1) + i * bytes);
    }
}

static fitline_status take_records(const fl_row_pass *pass, fl_partial *partial, fitline_error *error) {
    const summing *state = pass->context;
    for (const char *at = partial->records.bytes; at < partial->records.bytes + partial->records.size;) {
        size_t rows = (size_t) * (const uint64_t *)(const void *)at;
        at += sizeof(uint64_t);
        for (size_t i = 0; i < state->count; i++, at += rows * state->record_bytes)
            FL_TRY(state->take(pass, i, at, rows, error));
    }
    return FITLINE_OK;
}

/* Gives the pair's number. */
static fitline_status add_by_pair(fl_names *keys, fl_level_sums *by_pair, const uint32_t codes[2],
                                  const double *scores, uint32_t *pair, fitline_error *error) {
    if ((*pair = fl_names_add(keys, codes, 2 * sizeof *codes)) == FL_NO_NAME)
        return fl_no_memory(error);
    if (*pair == by_pair->count)
        FL_TRY(fl_level_sums_reserve(by_pair, *pair + 1, error));
    fl_add_vector(scores, by_pair->width, fl_level_sums_visit(by_pair, *pair));
    return FITLINE_OK;
}

fitline_status fl_add_to_pair(fl_score_sums *sums, const uint32_t codes[2], const double *scores,
                              fitline_error *error) {
    return add_by_pair(&sums->pairs, &sums->clusterings[FL_PAIRS], codes, scores, &(uint32_t){0}, error);
}

/* To the sums of its pair of clusters, and of its level in each of its clusters. */
static fitline_status add_to_pairs(const summing *state, fl_score_sums *sums, const score_record *record,
                                   fitline_error *error) {
    uint32_t clusters[FL_CLUSTERINGS] = {record->codes[0]}, level = level_of(state, record), pair;
    size_t clusterings = sums->shape.ways == 2 ? FL_CLUSTERINGS : 1;
    if (sums->shape.ways == 2) {
        clusters[1] = record->codes[1];
        FL_TRY(add_by_pair(&sums->pairs, &sums->clusterings[FL_PAIRS], record->codes, record->scores,
                           &clusters[FL_PAIRS], error));
    }
    for (size_t i = 0; i < clusterings && state->depth && level < sums->shape.layout->level_count; i++)
        FL_TRY(add_by_pair(&sums->by_cluster[i].keys, &sums->by_cluster[i].sums,
                           (uint32_t[]){clusters[i], level}, record->scores + sums->shape.size, &pair,
                           error));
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

static fitline_status add_to_clusters(const fl_row_pass *pass, size_t index, const char *records,
                                      size_t count, fitline_error *error) {
    summing *state = pass->context;
    fl_score_sums *sums = &state->sums[index];
    FL_TRY(stop_if_room_is_in_doubt(state, pass->source.model->solution.rows, error));
    for (size_t way = 0; way < sums->shape.ways; way++) {
        fl_level_sums *by_level = &sums->clusterings[way];
        FL_TRY(fl_level_sums_reserve(
            by_level, fl_levels_count(pass->reading.schema.keys[FL_CLUSTER_KEY + way].levels), error));
        for (size_t row = 0; row < count; row++) {
            const score_record *record = record_at(state, records, row);
            if (row + FL_LEVEL_LOOKAHEAD < count)
                fl_level_sums_prefetch(by_level,
                                       record_at(state, records, row + FL_LEVEL_LOOKAHEAD)->codes[way]);
            fl_add_vector(record->scores, by_level->width, fl_level_sums_visit(by_level, record->codes[way]));
        }
    }
    for (size_t row = 0; row < count && (sums->shape.ways == 2 || state->depth); row++)
        FL_TRY(add_to_pairs(state, sums, record_at(state, records, row), error));
    return FITLINE_OK;
}

static void clear_pairs(fl_score_sums *sums) {
    sums->pairs = (fl_names){.arena = sums->arena};
    for (size_t i = 0; i < FL_CLUSTERINGS; i++)
        sums->by_cluster[i] = (fl_pair_sums){
            {.arena = sums->arena}, {.arena = sums->arena, .width = fl_block_depth(sums->shape.layout)}};
}

static fitline_status sum_clusters(summing *state, fl_row_pass *pass, fitline_error *error) {
    fl_score_sums *sums = state->sums;
    pass->coded_keys = FL_CLUSTER_KEYS;
    pass->commits_in_any_order = true;
    state->take = add_to_clusters;
    /* A piece may not be read again, so it is checked as it grows. */
    state->has_room = pass->source.is_piece || state->count > 1;
    const fl_row_pass unrun = *pass;
    fitline_status status = fl_row_pass_run(sums->arena, pass, error);
    if (state->must_count && status == FITLINE_NO_MEMORY) {
        FL_TRY(fl_reserve_clusters(sums->clusterings, sums->shape.ways, pass->source, error));
        clear_pairs(sums);
        state->has_room = true;
        *pass = unrun;
        status = fl_row_pass_run(sums->arena, pass, error);
    }
    FL_TRY(status);
    for (size_t i = 0; i < state->count; i++)
        for (size_t way = 0; way < sums->shape.ways; way++)
            sums[i].clusters[way] = pass->reading.schema.keys[FL_CLUSTER_KEY + way].levels;
    return FITLINE_OK;
}

static fitline_status add_to_windows(const fl_row_pass *pass, size_t index, const char *records, size_t count,
                                     fitline_error *error) {
    const summing *state = pass->context;
    (void)error;
    for (size_t row = 0; row < count; row++) {
        const score_record *record = record_at(state, records, row);
        fl_slide_window(state->windows[index], record->scores, level_of(state, record));
    }
    return FITLINE_OK;
}

static fitline_status sum_windows(summing *state, fl_row_pass *pass, fitline_error *error) {
    fl_arena *arena = state->sums->arena;
    size_t rows = (size_t)pass->source.model->solution.rows;
    state->take = add_to_windows;
    state->windows = FL_NEW(arena, fl_window *, state->count);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t i = 0; i < state->count; i++) {
        if (state->depth)
            state->sums[i].by_row = fl_level_scores_create(arena, rows, 0, state->depth);
        FL_TRY(fl_window_create(arena, &state->sums[i], pass->source.run, &state->windows[i], error));
    }
    FL_TRY(fl_row_pass_run(arena, pass, error));
    for (size_t i = 0; i < state->count; i++)
        fl_finish_window(state->windows[i]);
    return FITLINE_OK;
}

fitline_status fl_sum_scores(fl_score_sums *sums, size_t count, fl_row_source source, fitline_error *error) {
    if (count == 0)
        return FITLINE_OK;
    size_t depth = fl_block_depth(sums->shape.layout), width = sums->shape.size + depth + (depth > 0);
    summing state = {.sums = sums,
                     .count = count,
                     .shape = &sums->shape,
                     .depth = depth,
                     .record_bytes = sizeof(score_record) + width * sizeof(double)};
    source.response = sums->response;
    fl_row_pass pass = {.source = source,
                        .needs = FL_NEEDS_WHITENED,
                        .expands_levels = !sums->shape.layout,
                        .context = &state};
    if (fl_joins_rows(&sums->shape)) {
        pass.record_bytes = count * state.record_bytes;
        pass.visit = record_scores;
        pass.commit = take_records;
        FL_TRY((sums->shape.ways > 0 ? sum_clusters : sum_windows)(&state, &pass, error));
    } else {
        FL_TRY(sum_rows(&state, &pass, error));
    }
    for (size_t i = 0; i < count; i++)
        sums[i].rows = pass.rows_used;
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

fitline_status fl_score_sums_init(fl_score_sums *sums, fl_arena *arena, size_t response, fl_score_shape shape,
                                  bool is_exact, fitline_error *error) {
    size_t level_products = fl_joins_rows(&shape) ? fl_level_product_count(shape.layout, shape.size) : 0;
    *sums = (fl_score_sums){.arena = arena,
                            .response = response,
                            .shape = shape,
                            .is_exact = is_exact,
                            .products = FL_NEW(arena, fl_dd, fl_product_count(shape.size)),
                            .level_products = FL_NEW(arena, fl_dd, level_products),
                            .head = fl_vector(arena, shape.lags * shape.size),
                            .tail = fl_vector(arena, shape.lags * shape.size)};
    clear_pairs(sums);
    for (size_t i = 0; i < FL_CLUSTERINGS; i++)
        sums->clusterings[i] = (fl_level_sums){.arena = arena, .width = shape.size};
    for (size_t way = 0; way < shape.ways; way++)
        sums->clusters[way] = fl_levels_create(arena);
    return fl_arena_status(arena, error);
}
