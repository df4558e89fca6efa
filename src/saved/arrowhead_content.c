#include "saved/arrowhead_content.h"

#include "saved/document.h"
#include "saved/packed.h"

json_t *fl_with_layout(json_t *content, const fl_arrowhead *layout, size_t count) {
    json_t *border = json_array();
    for (size_t place = 0; place < layout->border_count; place++)
        border = fl_json_append(border, json_integer((json_int_t)layout->border[place]));
    content = fl_json_with(content, "border", border);
    if (layout->depth == 1)
        return content;
    json_t *levels = json_array();
    for (size_t j = 0; j < count; j++)
        levels = fl_json_append(levels, json_integer(layout->levels[j]));
    return fl_json_with(content, "block", levels);
}

static bool is_below(const json_t *json, size_t limit) {
    return json_is_integer(json) && (size_t)json_integer_value(json) < limit;
}

fitline_status fl_read_layout(fl_arena *arena, json_t *content, fl_solution *solution, fitline_error *error) {
    json_t *border = json_object_get(content, "border"), *block = json_object_get(content, "block");
    size_t count = solution->column_count;
    if (!border)
        return FITLINE_OK;
    bool *is_in_block = FL_NEW(arena, bool, count);
    uint32_t *levels = block ? FL_NEW(arena, uint32_t, count) : NULL;
    FL_TRY(fl_arena_status(arena, error));
    memset(is_in_block, true, count * sizeof *is_in_block);
    for (size_t i = 0; i < json_array_size(border); i++) {
        if (!is_below(json_array_get(border, i), count))
            return fl_malformed(error, "border");
        is_in_block[json_integer_value(json_array_get(border, i))] = false;
    }
    for (size_t j = 0; j < count && levels; j++) {
        if (!is_below(json_array_get(block, j), count + 1))
            return fl_malformed(error, "block");
        levels[j] = (uint32_t)json_integer_value(json_array_get(block, j));
    }
    solution->layout = fl_arrowhead_create(arena, is_in_block, levels, count);
    return fl_arena_status(arena, error);
}

json_t *fl_with_level_scores(json_t *json, const fl_meat *meat) {
    const fl_level_scores *items = meat->between;
    if (!items)
        return json;
    fl_text packed = {0};
    for (size_t cluster = 0; cluster < items->cluster_count; cluster++)
        fl_pack_doubles(&packed, (double[]){(double)items->ends[cluster], items->weights[cluster]}, 2);
    for (size_t item = 0; item < items->count; item++) {
        fl_pack_doubles(&packed, &(double){items->levels[item]}, 1);
        fl_pack_doubles(&packed, items->scores + item * meat->layout->depth, meat->layout->depth);
    }
    return fl_json_with(json, "level_scores",
                        json_pack("{sI sI so}", "clusters", (json_int_t)items->cluster_count, "items",
                                  (json_int_t)items->count, "values", fl_packed_json(&packed)));
}

/* A number from `least` to `most`. */
static size_t unpack_index(fl_unpacker *unpacker, size_t least, size_t most) {
    double value = 0;
    fl_unpack_doubles(unpacker, &value, 1);
    unpacker->failed |= !(value >= (double)least && value <= (double)most);
    return unpacker->failed ? least : (size_t)value;
}

fitline_status fl_read_level_scores(fl_arena *arena, json_t *json, size_t lags, fl_meat *meat,
                                    fitline_error *error) {
    json_t *content = json_object_get(json, "level_scores"), *values;
    json_int_t clusters, count;
    FL_TRY(fl_arena_status(arena, error));
    if (!content)
        return FITLINE_OK;
    if (!meat->layout ||
        json_unpack(content, "{sI sI so}", "clusters", &clusters, "items", &count, "values", &values) != 0 ||
        (size_t)clusters > json_string_length(values) || (size_t)count > json_string_length(values) ||
        lags > (size_t)count)
        return fl_malformed(error, "level_scores");
    size_t depth = meat->layout->depth;
    fl_unpacker unpacker = fl_unpacker_of_doubles(values, 2 * (size_t)clusters + (size_t)count * (1 + depth));
    if (unpacker.failed)
        return fl_malformed(error, "level_scores");
    fl_level_scores *items = fl_level_scores_create(arena, (size_t)count, (size_t)clusters, depth);
    if (!items)
        return fl_no_memory(error);
    items->lags = lags;
    for (size_t cluster = 0, end = 0; cluster < items->cluster_count; cluster++) {
        end = items->ends[cluster] = unpack_index(&unpacker, end, items->count);
        fl_unpack_doubles(&unpacker, &items->weights[cluster], 1);
    }
    for (size_t item = 0; item < items->count; item++) {
        items->levels[item] = (uint32_t)unpack_index(&unpacker, 0, meat->layout->level_count);
        fl_unpack_doubles(&unpacker, items->scores + item * depth, depth);
    }
    meat->between = items;
    return unpacker.failed ? fl_malformed(error, "level_scores") : FITLINE_OK;
}
