/* Robust errors from pieces of a table: the sums of one piece, and their merging. */
#include <inttypes.h>
#include <isa-l/crc.h>
#include <string.h>

#include "base/unicode.h"
#include "inference/instrument_tests.h"
#include "inference/nesting.h"
#include "inference/sandwich.h"
#include "platform/resources.h"

static uint32_t mark_text(uint32_t mark, const char *text) {
    return text ? crc32_gzip_refl(mark, (const unsigned char *)text, strlen(text) + 1) : mark + 1;
}

/* Of what every machine agrees on, whatever its rounding. */
static uint32_t mark_of(const fitline_model *model) {
    const fl_spec *spec = &model->spec;
    const char *texts[] = {spec->formula, spec->weights, spec->where, spec->clusters[0], spec->clusters[1]};
    uint32_t mark = (uint32_t)model->solution.rows;
    for (size_t i = 0; i < FL_COUNT(texts); i++)
        mark = mark_text(mark, texts[i]);
    for (size_t j = 0; j < model->solution.column_count; j++)
        mark = mark_text(mark, model->solution.is_dropped[j] ? NULL : model->solution.names[j]);
    return mark;
}

static bool names_the_column(const char *given, const char *column) {
    if (!given || !column)
        return given == column;
    fl_label_room given_room, column_room;
    const char *wanted = fl_caseless_label(given, &given_room);
    const char *found = fl_caseless_label(column, &column_room);
    return wanted && found && strcmp(wanted, found) == 0;
}

static fitline_status find_shape(const fitline_model *model, const fitline_inference_options *options,
                                 fl_score_shape *shape, fitline_error *error) {
    for (size_t way = 0; way < FL_COUNT(options->clusters); way++)
        if (!names_the_column(options->clusters[way], model->spec.clusters[way]))
            return fl_fail(error, FITLINE_BAD_CALL,
                           "the clusters are not those that the moments were made with");
    return fl_score_shape_of(model, options, shape, error);
}

fitline_status fl_sandwich_init(fitline_sandwich *sandwich, fl_score_shape shape, size_t response_count,
                                fitline_error *error) {
    double cells = (double)shape.size * (double)(shape.size + shape.lags) * (double)response_count;
    FL_TRY(fl_check_memory(4 * cells * sizeof(double), "this covariance", error));
    sandwich->response_count = response_count;
    sandwich->sums = FL_NEW(&sandwich->arena, fl_score_sums, response_count);
    FL_TRY(fl_arena_status(&sandwich->arena, error));
    for (size_t r = 0; r < response_count; r++)
        FL_TRY(fl_score_sums_init(&sandwich->sums[r], &sandwich->arena, r, shape, true, error));
    return FITLINE_OK;
}

fitline_status fl_add_first_stage_sandwich(fitline_sandwich *sandwich, fitline_error *error) {
    if (!(sandwich->first_stage = fl_owner_create(sizeof *sandwich)))
        return fl_no_memory(error);
    fl_arena_defer(&sandwich->arena, fl_owner_destroy, sandwich->first_stage);
    return fl_arena_status(&sandwich->arena, error);
}

static fitline_status sum_first_stages(fitline_sandwich *sandwich, fl_row_source source,
                                       const fitline_inference_options *options, fitline_error *error) {
    fitline_model *stages;
    FL_TRY(fl_add_first_stage_sandwich(sandwich, error));
    FL_TRY(fl_first_stage_model(source.model, &stages, error));
    source.model = stages;
    fitline_status status = fl_sum_piece(sandwich->first_stage, source, options, error);
    fitline_model_destroy(stages);
    return status;
}

fitline_status fl_sum_piece(fitline_sandwich *sandwich, fl_row_source source,
                            const fitline_inference_options *options, fitline_error *error) {
    fl_score_shape shape;
    FL_TRY(find_shape(source.model, options, &shape, error));
    FL_TRY(fl_sandwich_init(sandwich, shape, fl_scored_responses(&source.model->solution), error));
    sandwich->model_mark = mark_of(source.model);
    for (size_t first = 0, end = 0; first < sandwich->response_count; first = ++end) {
        while (end < sandwich->response_count && fl_has_scores(source.model, end))
            end++;
        FL_TRY(fl_sum_scores(sandwich->sums + first, end - first, source, error));
    }
    return source.model->first_stage.count > 0 ? sum_first_stages(sandwich, source, options, error)
                                               : FITLINE_OK;
}

void fitline_sandwich_destroy(fitline_sandwich *sandwich) {
    fl_owner_destroy(sandwich);
}

static fitline_status check_match(const fitline_sandwich *sandwich, uint32_t model_mark,
                                  size_t response_count, fl_score_shape shape, fitline_error *error) {
    FL_TRY(fl_arena_status(&sandwich->arena, error));
    const fl_score_shape *own = &sandwich->sums->shape;
    if (sandwich->model_mark == model_mark && sandwich->response_count == response_count &&
        own->errors == shape.errors && own->size == shape.size && own->ways == shape.ways &&
        own->lags == shape.lags)
        return FITLINE_OK;
    return fl_fail(error, FITLINE_BAD_DATA, "the sandwich is of another model, or of other errors");
}

fitline_status fl_check_sandwich(const fitline_sandwich *sandwich, const fitline_model *model,
                                 const fitline_inference_options *options, fitline_error *error) {
    fl_score_shape shape;
    FL_TRY(find_shape(model, options, &shape, error));
    FL_TRY(check_match(sandwich, mark_of(model), fl_scored_responses(&model->solution), shape, error));
    for (size_t r = 0; r < sandwich->response_count; r++)
        if (fl_has_scores(model, r) && sandwich->sums[r].rows != model->solution.rows)
            return fl_fail(error, FITLINE_BAD_DATA,
                           "the second pass found %" PRId64 " rows, where the first found %" PRId64,
                           sandwich->sums[r].rows, model->solution.rows);
    return FITLINE_OK;
}

fitline_status fl_add_to_cluster(fl_score_sums *sums, size_t way, const char *name, const double *scores,
                                 uint32_t *code, fitline_error *error) {
    fl_level_sums *by_level = &sums->clusterings[way];
    FL_TRY(fl_levels_add(sums->clusters[way], name, strlen(name), code, error));
    FL_TRY(fl_level_sums_reserve(by_level, *code + 1, error));
    fl_add_vector(scores, by_level->width, fl_level_sums_visit(by_level, *code));
    return FITLINE_OK;
}

static fitline_status merge_clusters(fl_arena *scratch, fl_score_sums *into, const fl_score_sums *from,
                                     fitline_error *error) {
    uint32_t *new_codes[2] = {0};
    for (size_t way = 0; way < from->shape.ways; way++) {
        const fl_level_sums *by_level = &from->clusterings[way];
        new_codes[way] = FL_NEW(scratch, uint32_t, fl_levels_count(from->clusters[way]));
        FL_TRY(fl_arena_status(scratch, error));
        for (size_t place = 0; place < by_level->count; place++) {
            uint32_t code = by_level->order[place];
            FL_TRY(fl_add_to_cluster(into, way, fl_levels_name(from->clusters[way], code),
                                     fl_level_sums_of(by_level, code), &new_codes[way][code], error));
        }
    }
    for (uint32_t pair = 0; from->shape.ways == 2 && pair < from->pairs.count; pair++) {
        uint32_t codes[2];
        memcpy(codes, from->pairs.entries[pair].text, sizeof codes);
        FL_TRY(fl_add_to_pair(into, (uint32_t[]){new_codes[0][codes[0]], new_codes[1][codes[1]]},
                              fl_level_sums_of(&from->clusterings[FL_PAIRS], pair), error));
    }
    return FITLINE_OK;
}

/* Each stretch took its neighbour for zeros. What that missed is the windows over the two edges together,
 * less those over each alone. An edge of fewer rows than the lags is all of its stretch. */
static fitline_status join_edges(fl_arena *scratch, fl_score_sums *into, const fl_score_sums *from,
                                 fitline_error *error) {
    size_t size = into->shape.size, row_bytes = size * sizeof(double), lags = into->shape.lags;
    size_t before = fl_edge_rows(into), after = fl_edge_rows(from), edge = fl_min(before + after, lags);
    double *seam = FL_NEW(scratch, double, (before + after) * size);
    FL_TRY(fl_arena_status(scratch, error));
    memcpy(seam, into->tail, before * row_bytes);
    memcpy(seam + before * size, from->head, after * row_bytes);
    FL_TRY(fl_add_windows(into, seam, before + after, 1, error));
    FL_TRY(fl_add_windows(into, into->tail, before, -1, error));
    FL_TRY(fl_add_windows(into, from->head, after, -1, error));
    if (before < lags)
        memcpy(into->head, seam, edge * row_bytes);
    memcpy(into->tail, after < lags ? seam + (before + after - edge) * size : from->tail, edge * row_bytes);
    return FITLINE_OK;
}

static fitline_status merge_sums(fl_arena *scratch, fl_score_sums *into, const fl_score_sums *from,
                                 fitline_error *error) {
    for (size_t i = 0; i < into->shape.size * fl_products_stride(into->shape.size); i++)
        into->products[i] = fl_dd_add(into->products[i], from->products[i]);
    if (into->shape.lags > 0)
        FL_TRY(join_edges(scratch, into, from, error));
    into->rows += from->rows;
    into->unit_leverages += from->unit_leverages;
    return merge_clusters(scratch, into, from, error);
}

fitline_status fitline_sandwich_merge(fitline_sandwich *into, const fitline_sandwich *from,
                                      fitline_error *error) {
    if (!into || !from || into == from)
        return fl_fail(error, FITLINE_BAD_CALL, "merging needs two sandwiches");
    FL_TRY(fl_arena_status(&from->arena, error));
    FL_TRY(check_match(into, from->model_mark, from->response_count, from->sums->shape, error));
    FL_TRY(fl_merge_nesting(into, from, error));
    fitline_status status = FITLINE_OK;
    fl_arena scratch = {0};
    for (size_t r = 0; r < into->response_count && status == FITLINE_OK; r++)
        status = merge_sums(&scratch, &into->sums[r], &from->sums[r], error);
    if (status == FITLINE_OK && into->first_stage)
        status = fitline_sandwich_merge(into->first_stage, from->first_stage, error);
    into->arena.failed |= status != FITLINE_OK; /* it has half of `from`, and is of no more use */
    fl_arena_free(&scratch);
    return status;
}
