#include "saved/absorbed_content.h"

static json_t *rows_json(fl_dd_array rows, size_t count, size_t width) {
    return fl_packed_array_json(rows, count * (width + 1));
}

static json_t *stages_json(const fl_first_stage *first) {
    json_t *list = json_array();
    for (size_t i = 0; i < first->count; i++) {
        const fitline_first_stage *test = &first->tests[i];
        list = fl_json_append(
            list, json_pack("{ss so sf so so sI}", "term", test->term, "coordinates",
                            fl_json_numbers(first->coordinates + i * first->excluded, first->excluded),
                            "residual_norm", first->residual_norms[i], "f_value",
                            fl_json_number(test->f_value), "p_value", fl_json_number(test->p_value),
                            "df_denominator", (json_int_t)test->df_denominator));
    }
    return list;
}

json_t *fl_instruments_json(const fitline_model *model) {
    const fl_solution *solution = &model->solution;
    const fl_first_stage *first = &model->first_stage;
    size_t width = fl_design_width_of(solution);
    json_t *norms = json_array();
    for (const fl_response_fit *fit = solution->responses;
         fit < solution->responses + solution->response_count; fit++)
        norms =
            fl_json_append(norms, json_pack("[fffff]", fit->total_norm, fit->instrumented.within_norm,
                                            fit->instrumented.projected_norm, fit->instrumented.control_norm,
                                            fit->instrumented.controlled_norm));
    return json_pack("{sI sI sI so so so so so}", "rank", (json_int_t)first->rank, "excluded",
                     (json_int_t)first->excluded, "controls", (json_int_t)first->controls, "norms", norms,
                     "stages", stages_json(first), "fitted",
                     rows_json(solution->whitening, fl_count_kept(solution), width), "basis",
                     rows_json(first->whitening, first->rank, width), "residuals",
                     rows_json(first->coefficients, first->count, width));
}

static bool read_rows(json_t *json, fl_dd_array rows, size_t count, size_t width) {
    return fl_unpack_array(json, rows, count * (width + 1));
}

static bool read_stage(fl_arena *arena, json_t *json, const fl_first_stage *first, size_t i) {
    fitline_first_stage *test = &first->tests[i];
    json_int_t df;
    if (json_unpack(json, "{ss sF sI}", "term", &test->term, "residual_norm", &first->residual_norms[i],
                    "df_denominator", &df) != 0)
        return false;
    *test = (fitline_first_stage){.term = fl_arena_string(arena, test->term),
                                  .df = (int64_t)first->excluded,
                                  .df_denominator = df,
                                  .f_value = fl_number_or_nan(json_object_get(json, "f_value")),
                                  .p_value = fl_number_or_nan(json_object_get(json, "p_value"))};
    return fl_read_statistics(json_object_get(json, "coordinates"), first->coordinates + i * first->excluded,
                              first->excluded);
}

/* The coefficients get zeros for the instruments. */
static bool read_response(fl_arena *arena, json_t *json, const fl_solution *solution, fl_response_fit *fit) {
    fl_dd_array longer = fl_dd_array_create(arena, fl_design_width_of(solution) + 1);
    for (size_t j = 0; j < solution->column_count && !arena->failed; j++)
        fl_dd_set(longer, j, fl_dd_get(fit->coefficients, j));
    fit->coefficients = longer;
    return json_unpack(json, "[FFFFF]", &fit->total_norm, &fit->instrumented.within_norm,
                       &fit->instrumented.projected_norm, &fit->instrumented.control_norm,
                       &fit->instrumented.controlled_norm) == 0;
}

fitline_status fl_instruments_read(json_t *json, const fl_schema *schema, fitline_model *model,
                                   fitline_error *error) {
    fl_arena *arena = &model->arena;
    fl_solution *solution = &model->solution;
    fl_first_stage *first = &model->first_stage;
    fl_schema joint = *schema;
    fl_design design;
    fl_schema_join_instruments(&joint);
    FL_TRY(fl_design_create(arena, &joint, solution->coding, &design, error));
    size_t width = design.column_count, kept = fl_count_kept(solution);
    json_int_t rank, excluded, controls;
    json_t *stages, *norms;
    if (json_unpack(json, "{sI sI sI so so}", "rank", &rank, "excluded", &excluded, "controls", &controls,
                    "stages", &stages, "norms", &norms) != 0 ||
        (size_t)rank > width || (size_t)rank < kept || (size_t)excluded > (size_t)rank ||
        (size_t)controls > width || json_array_size(stages) > kept ||
        fl_unpacker_of(json_object_get(json, "basis"), (size_t)rank * (width + 1)).failed)
        return fl_malformed(error, "instruments");
    solution->instrument_columns = width - solution->column_count;
    solution->whitening = fl_dd_array_create(arena, kept * (width + 1));
    fl_first_stage_init(arena, width, (size_t)rank, (size_t)excluded, json_array_size(stages), first);
    first->controls = (size_t)controls;
    FL_TRY(fl_arena_status(arena, error));
    bool is_whole = read_rows(json_object_get(json, "fitted"), solution->whitening, kept, width) &&
                    read_rows(json_object_get(json, "basis"), first->whitening, first->rank, width) &&
                    read_rows(json_object_get(json, "residuals"), first->coefficients, first->count, width);
    for (size_t i = 0; i < first->count; i++)
        is_whole = is_whole && read_stage(arena, json_array_get(stages, i), first, i);
    for (size_t r = 0; r < solution->response_count; r++)
        is_whole =
            is_whole && read_response(arena, json_array_get(norms, r), solution, &solution->responses[r]);
    FL_TRY(fl_arena_status(arena, error));
    return is_whole ? FITLINE_OK : fl_malformed(error, "instruments");
}
