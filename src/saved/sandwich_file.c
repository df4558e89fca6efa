#include <string.h>

#include "inference/nesting.h"
#include "saved/contents.h"
#include "saved/document.h"

/* Clusters are listed in order of appearance, and a pair is the places of its two in those lists. */
static json_t *clusters_json(fl_arena *scratch, const fl_score_sums *sums) {
    json_t *lists = json_array();
    uint32_t *places[2] = {0};
    for (size_t way = 0; way < sums->shape.ways; way++) {
        const fl_level_sums *by_level = &sums->clusterings[way];
        json_t *names = json_array();
        places[way] = FL_NEW(scratch, uint32_t, fl_levels_count(sums->clusters[way]));
        for (uint32_t place = 0; place < by_level->count && places[way]; place++) {
            places[way][by_level->order[place]] = place;
            names = fl_json_append(names,
                                   json_string(fl_levels_name(sums->clusters[way], by_level->order[place])));
        }
        lists = fl_json_append(lists, names);
    }
    json_t *pairs = scratch->failed ? NULL : json_array();
    for (size_t pair = 0; places[0] && places[1] && pair < sums->pairs.count; pair++) {
        uint32_t codes[2];
        memcpy(codes, sums->pairs.entries[pair].text, sizeof codes);
        for (size_t way = 0; way < 2; way++)
            pairs = fl_json_append(pairs, json_integer(places[way][codes[way]]));
    }
    return json_pack("{so so}", "clusters", lists, "pairs", pairs);
}

static json_t *sums_json(fl_arena *scratch, const fl_score_sums *sums) {
    size_t size = sums->shape.size;
    fl_text packed = {0};
    for (size_t j = 0; j < size && sums->shape.ways == 0; j++)
        for (size_t k = j; k < size; k++) {
            fl_dd product = sums->products[j * fl_products_stride(size) + k];
            fl_pack_doubles(&packed, (double[]){product.hi, product.lo}, 2);
        }
    fl_pack_doubles(&packed, sums->head, fl_edge_rows(sums) * size);
    fl_pack_doubles(&packed, sums->tail, fl_edge_rows(sums) * size);
    for (const fl_level_sums *by_level = sums->clusterings; by_level < sums->clusterings + FL_CLUSTERINGS;
         by_level++)
        for (size_t place = 0; place < by_level->count; place++)
            fl_pack_doubles(&packed, fl_level_sums_of(by_level, by_level->order[place]), size);
    json_t *json = fl_json_with(clusters_json(scratch, sums), "n", json_integer(sums->rows));
    json = fl_json_with(json, "unit_leverages", json_integer(sums->unit_leverages));
    return fl_json_with(json, "sums", fl_packed_json(&packed));
}

json_t *fl_sandwich_json(const fitline_sandwich *sandwich) {
    fl_arena scratch = {0};
    json_t *responses = json_array();
    for (size_t r = 0; r < sandwich->response_count; r++)
        responses = fl_json_append(responses, sums_json(&scratch, &sandwich->sums[r]));
    fl_arena_free(&scratch);
    const fl_score_shape *shape = &sandwich->sums->shape;
    json_t *content =
        json_pack("{sI ss sI sI sI so}", "model", (json_int_t)sandwich->model_mark, "kind",
                  fl_errors_name(shape->errors), "rank", (json_int_t)shape->size, "ways",
                  (json_int_t)shape->ways, "lags", (json_int_t)shape->lags, "responses", responses);
    if (sandwich->nesting) {
        fl_text marks = {0};
        fl_pack_doubles(&marks, sandwich->nesting, fl_nesting_size(sandwich));
        content = fl_json_with(content, "levels", json_integer((json_int_t)sandwich->level_count));
        content = fl_json_with(content, "nesting", fl_packed_json(&marks));
    }
    return sandwich->first_stage
               ? fl_json_with(content, "first_stage", fl_sandwich_json(sandwich->first_stage))
               : content;
}

fitline_status fitline_sandwich_to_bytes(const fitline_sandwich *sandwich, const fitline_writer *writer,
                                         fitline_error *error) {
    FL_TRY(fl_arena_status(&sandwich->arena, error)); /* a merge may have stopped halfway */
    return fl_document_save(&fl_sandwich_format, fl_sandwich_json(sandwich), (fl_place){.writer = writer},
                            error);
}

static fitline_status read_clusters(json_t *lists, json_t *pairs, fl_unpacker *unpacker, fl_score_sums *sums,
                                    fitline_error *error) {
    double *scores = FL_NEW(sums->arena, double, sums->shape.size);
    FL_TRY(fl_arena_status(sums->arena, error));
    for (size_t way = 0; way < sums->shape.ways; way++)
        for (size_t place = 0; place < json_array_size(json_array_get(lists, way)); place++) {
            json_t *name = json_array_get(json_array_get(lists, way), place);
            uint32_t code = FL_NO_LEVEL;
            fl_unpack_doubles(unpacker, scores, sums->shape.size);
            if (json_string_length(name) > 0)
                FL_TRY(fl_add_to_cluster(sums, way, json_string_value(name), scores, &code, error));
            if (code != place)
                return fl_malformed(error, "clusters");
        }
    for (size_t pair = 0; pair < json_array_size(pairs) / 2; pair++) {
        uint32_t codes[2];
        for (size_t way = 0; way < 2; way++) {
            codes[way] = (uint32_t)json_integer_value(json_array_get(pairs, 2 * pair + way));
            if (codes[way] >= sums->clusterings[way].count)
                return fl_malformed(error, "pairs");
        }
        fl_unpack_doubles(unpacker, scores, sums->shape.size);
        FL_TRY(fl_add_to_pair(sums, codes, scores, error));
    }
    return FITLINE_OK;
}

static fitline_status read_sums(json_t *json, fl_score_sums *sums, fitline_error *error) {
    json_int_t rows, unit_leverages;
    json_t *lists, *pairs, *packed;
    if (json_unpack(json, "{sI sI so so so}", "n", &rows, "unit_leverages", &unit_leverages, "clusters",
                    &lists, "pairs", &pairs, "sums", &packed) != 0 ||
        !fl_is_row_count(rows) || !fl_is_row_count(unit_leverages))
        return fl_malformed(error, "responses");
    sums->rows = rows;
    sums->unit_leverages = unit_leverages;
    size_t size = sums->shape.size, vectors = 2 * fl_edge_rows(sums) + json_array_size(pairs) / 2;
    for (size_t way = 0; way < sums->shape.ways; way++)
        vectors += json_array_size(json_array_get(lists, way));
    fl_unpacker unpacker =
        fl_unpacker_of_doubles(packed, size * (vectors + (sums->shape.ways ? 0 : size + 1)));
    for (size_t j = 0; j < size && sums->shape.ways == 0 && !unpacker.failed; j++)
        for (size_t k = j; k < size; k++) {
            fl_dd *product = &sums->products[j * fl_products_stride(size) + k];
            fl_unpack(&unpacker, (fl_dd_array){&product->hi, &product->lo}, 1);
        }
    fl_unpack_doubles(&unpacker, sums->head, fl_edge_rows(sums) * size);
    fl_unpack_doubles(&unpacker, sums->tail, fl_edge_rows(sums) * size);
    if (!unpacker.failed)
        FL_TRY(read_clusters(lists, pairs, &unpacker, sums, error));
    return unpacker.failed ? fl_malformed(error, "sums") : FITLINE_OK;
}

static fitline_status read_nesting(json_t *content, fitline_sandwich *sandwich, fitline_error *error) {
    sandwich->level_count = (size_t)json_integer_value(json_object_get(content, "levels"));
    if (sandwich->level_count == 0)
        return FITLINE_OK;
    size_t count = fl_nesting_size(sandwich);
    fl_unpacker unpacker = fl_unpacker_of_doubles(json_object_get(content, "nesting"), count);
    if (sandwich->level_count > FL_MAX_DISTINCT_TEXTS || count == 0 || unpacker.failed)
        return fl_malformed(error, "nesting");
    if (!(sandwich->nesting = FL_NEW(&sandwich->arena, double, count)))
        return fl_no_memory(error);
    fl_unpack_doubles(&unpacker, sandwich->nesting, count);
    return unpacker.failed ? fl_malformed(error, "nesting") : FITLINE_OK;
}

fitline_status fl_read_sandwich(json_t *content, void *out, fitline_error *error) {
    fitline_sandwich *sandwich = out;
    json_int_t mark, rank, ways, lags;
    const char *kind;
    json_t *responses;
    if (json_unpack(content, "{sI ss sI sI sI so}", "model", &mark, "kind", &kind, "rank", &rank, "ways",
                    &ways, "lags", &lags, "responses", &responses) != 0 ||
        (size_t)rank > FL_MAX_TERMS || (size_t)ways > 2 || !fl_is_row_count(lags) ||
        json_array_size(responses) == 0)
        return fl_malformed(error, "content");
    fl_score_shape shape = {.size = (size_t)rank, .ways = (size_t)ways, .lags = (size_t)lags};
    FL_TRY(fl_robust_errors_read(kind, &shape.errors, error));
    FL_TRY(fl_sandwich_init(sandwich, shape, json_array_size(responses), error));
    sandwich->model_mark = (uint32_t)mark;
    for (size_t r = 0; r < sandwich->response_count; r++)
        FL_TRY(read_sums(json_array_get(responses, r), &sandwich->sums[r], error));
    FL_TRY(read_nesting(content, sandwich, error));
    json_t *first_stage = json_object_get(content, "first_stage");
    if (!first_stage)
        return FITLINE_OK;
    if (json_object_get(first_stage, "first_stage"))
        return fl_malformed(error, "first_stage");
    FL_TRY(fl_add_first_stage_sandwich(sandwich, error));
    return fl_read_sandwich(first_stage, sandwich->first_stage, error);
}

fitline_status fitline_sandwich_from_bytes(const char *bytes, size_t size, fitline_sandwich **out,
                                           fitline_error *error) {
    *out = NULL;
    fitline_sandwich *sandwich = fl_owner_create(sizeof *sandwich);
    if (!sandwich)
        return fl_no_memory(error);
    fl_place place = {.bytes = bytes, .size = size};
    return fl_owner_hand_over(fl_document_load(&fl_sandwich_format, place, fl_read_sandwich, sandwich, error),
                              sandwich, out);
}
