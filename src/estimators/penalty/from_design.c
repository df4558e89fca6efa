#include "estimators/penalty/from_design.h"

#include "formula/design_matrix.h"
#include "moments/coding.h"
#include "moments/memory.h"

enum { FEWEST_WIDE_TERMS = 128 };
/* With so many terms, and no more rows for each, the rows take far less memory than the moments of the folds.
 */
enum { FEWEST_HELD_TERMS = 512, HELD_ROWS_PER_TERM = 16 };

static fitline_status require_rows(const fl_solution *solution, fitline_error *error) {
    if (solution->rows > 0)
        return FITLINE_OK;
    return fl_fail(error, FITLINE_BAD_DATA, "there are no rows to fit%s",
                   solution->incomplete ? ": each lacks a value that the model needs" : "");
}

static fitline_status find_design(fl_design_problems *p, const fl_bound_moments *moments, uint32_t ***codes,
                                  fitline_error *error) {
    fitline_model *model = p->model;
    fl_solution *solution = &model->solution;
    solution->rows = moments->sums.rows;
    solution->incomplete = moments->sums.incomplete;
    fl_warnings_add_all(&model->warnings, &moments->warnings);
    FL_TRY(require_rows(solution, error));
    FL_TRY(fl_find_coding(&model->arena, &moments->sums, p->engine->kernels, &solution->coding, codes,
                          &model->warnings, error));
    return fl_design_create(&model->arena, &moments->schema, solution->coding, &p->design, error);
}

static fl_problem_source outline_of(const fl_design_problems *p, size_t fold_count) {
    bool has_intercept = p->design.schema->has_intercept;
    size_t size = p->design.column_count - has_intercept;
    return (fl_problem_source){.size = size,
                               .fold_count = fold_count,
                               .has_intercept = has_intercept,
                               .is_standardized = p->is_standardized,
                               .is_wide = (int64_t)size > p->model->solution.rows};
}

fitline_status fl_problems_of_moments(fl_design_problems *p, const fl_bound_moments *moments,
                                      fitline_error *error) {
    const fl_kernels *kernels = p->engine->kernels;
    const fl_fold_sums *folds = &moments->folds;
    uint32_t **codes;
    FL_TRY(find_design(p, moments, &codes, error));
    size_t count = !moments->schema.has_intercept + p->design.column_count + moments->schema.response_count;
    FL_TRY(fl_check_products_memory(folds->count + FL_SOLVER_MATRICES, count, folds->count, error));
    fl_split_moments centred = {.tested = FL_NEW(p->arena, fl_centred, folds->count)};
    FL_TRY(fl_arena_status(p->arena, error));
    for (size_t k = 0; k < folds->count; k++)
        FL_TRY(fl_centred_of_design(p->arena, &folds->sums[k], &p->design, codes, kernels, &centred.tested[k],
                                    error));
    FL_TRY(fl_centred_of_design(p->arena, &moments->sums, &p->design, codes, kernels, &centred.all, error));
    return fl_source_of_moments(p->arena, outline_of(p, folds->count), &centred, &p->source, error);
}

typedef struct {
    const fl_design *design;
    const fl_fold_plan *plan;
} row_layout;

/* The design's columns, the responses, the weights, and the keys of the folds. */
static fitline_status fill_tile(const void *context, const fl_tile *tile, fitline_error *error) {
    const row_layout *layout = context;
    const fl_schema *schema = layout->design->schema;
    size_t columns = layout->design->column_count;
    double *weights = tile->cells + (columns + schema->response_count) * tile->stride;
    for (size_t row = 0; row < tile->rows->count; row++) {
        weights[row] = 1;
        if (layout->plan->column)
            FL_TRY(fl_fold_key(layout->plan, tile->rows, row, &weights[tile->stride + row], error));
    }
    fl_tile_design(tile, columns, (fl_dd_array){tile->cells, NULL});
    fl_tile_responses(tile, schema, tile->cells + columns * tile->stride);
    return FITLINE_OK;
}

/* Turns the keys into the numbers of their folds. */
static fitline_status number_folds(const fl_fold_plan *plan, double *keys, size_t rows, size_t *count,
                                   fitline_error *error) {
    fl_fold_assignment assignment;
    fl_fold_keys known = {0};
    fl_fold_assignment_start(&assignment, plan);
    for (size_t row = 0; row < rows && fl_has_folds(plan); row++) {
        size_t fold;
        FL_TRY(fl_fold_number(&known, plan->count ? (double)fl_next_fold(&assignment) : keys[row], &fold,
                              error));
        keys[row] = (double)fold;
    }
    *count = known.count;
    return FITLINE_OK;
}

static fitline_split *list_folds(fl_arena *arena, const double *folds, size_t rows, size_t count) {
    fitline_split *splits = FL_NEW(arena, fitline_split, count);
    int64_t *indices = FL_NEW(arena, int64_t, rows);
    for (size_t fold = 0; fold < count && !arena->failed; fold++) {
        splits[fold].test.indices = indices;
        for (size_t row = 0; row < rows; row++)
            if (folds[row] == (double)fold)
                indices[splits[fold].test.count++] = (int64_t)row;
        indices += splits[fold].test.count;
    }
    return splits;
}

static fitline_status load_rows(fl_design_problems *p, fitline_data *data, fl_fold_plan plan,
                                fitline_error *error) {
    const fl_design *design = &p->design;
    fl_solution *solution = &p->model->solution;
    size_t responses = design->schema->response_count, fold_count;
    fl_reading reading;
    fl_design_reading design_reading;
    FL_TRY(fl_reading_create(p->arena, design->schema, data, FL_FOR_FITTING, false, &p->engine->run, &reading,
                             error));
    FL_TRY(fl_design_reading_create(p->arena, design, &reading, &design_reading, error));
    plan.place = reading.field_count;
    fl_loading loading = {.reading = &design_reading,
                          .extra = plan.column ? &plan.field : NULL,
                          .rows = (size_t)solution->rows,
                          .columns = design->column_count + responses + 2,
                          .fill = fill_tile,
                          .context = &(row_layout){design, &plan}};
    FL_TRY(fl_load_rows(p->arena, data, &p->engine->run, &loading, error));
    const fl_matrix *all = &loading.matrix;
    double *folds = fl_matrix_column(all, all->columns - 1);
    FL_TRY(number_folds(&plan, folds, all->rows, &fold_count, error));
    fl_problem_source outline = outline_of(p, fold_count);
    solution->rows = (int64_t)all->rows;
    solution->incomplete = loading.incomplete;
    FL_TRY(require_rows(solution, error));
    fl_held_rows rows = {.x = fl_matrix_part(all, outline.has_intercept, outline.size),
                         .y = fl_matrix_part(all, design->column_count, responses),
                         .weights = fl_matrix_column(all, all->columns - 2),
                         .splits = list_folds(p->arena, folds, all->rows, fold_count)};
    return outline.is_wide || fold_count < 2
               ? fl_source_of_rows(p->arena, outline, &rows, &p->source, error)
               : fl_source_of_row_products(p->arena, p->engine, outline, &rows, &p->source, error);
}

static bool holds_rows_for_folds(const fl_moments_request *request, const fl_schema *schema, int64_t rows) {
    return request->may_round && fl_has_folds(&request->plan) && schema->has_intercept &&
           schema->response_count == 1 && schema->term_count >= FEWEST_HELD_TERMS &&
           rows < HELD_ROWS_PER_TERM * (int64_t)schema->term_count;
}

static bool may_hold_rows(const fl_moments_request *request, const fl_schema *schema) {
    int64_t rows = request->data->rows;
    return (schema->term_count >= FEWEST_WIDE_TERMS && rows < (int64_t)schema->term_count) ||
           holds_rows_for_folds(request, schema, rows);
}

static bool needs_coding(const fl_part *part) {
    return part->index != FL_NONE && (part->kind == FL_CONTRASTS || part->kind == FL_ORTHOGONAL_POLYNOMIAL);
}

/* Of a design whose rows may be held, it sums only what tells the levels, the polynomials and the number of
 * rows.
 */
static fitline_status sum_or_survey(fl_moments_request *request, fl_bound_moments *moments,
                                    fitline_error *error) {
    const fl_schema *schema = &moments->schema;
    request->pools_folds = may_hold_rows(request, schema);
    if (!request->pools_folds)
        return fl_moments_sum(request, schema, moments, error);
    fl_schema *survey = FL_NEW(&moments->arena, fl_schema, 1);
    fl_term *terms = FL_NEW(&moments->arena, fl_term, 1 + schema->part_count);
    FL_TRY(fl_arena_status(&moments->arena, error));
    *survey = *schema;
    survey->terms = terms;
    survey->term_count = 1;
    for (uint32_t part = 0; part < schema->part_count; part++)
        if (needs_coding(&schema->parts[part]))
            terms[survey->term_count++] = (fl_term){.count = 1, .parts = {part}};
    if (survey->term_count > 1 || request->data->rows < 0)
        return fl_moments_sum(request, survey, moments, error);
    FL_TRY(fl_moments_clear(survey, moments, error));
    moments->sums.rows = request->data->rows; /* at most */
    return FITLINE_OK;
}

fitline_status fl_problems_of_table(fl_design_problems *p, fl_moments_request request, fitline_error *error) {
    fl_bound_moments *moments;
    request.fill = sum_or_survey;
    FL_TRY(fl_moments_read(&request, &moments, error));
    fl_arena_defer(p->arena, fl_owner_destroy, moments);
    FL_TRY(fl_arena_status(p->arena, error));
    if (may_hold_rows(&request, &moments->schema)) {
        uint32_t **codes;
        FL_TRY(find_design(p, moments, &codes, error));
        if (outline_of(p, 0).is_wide ||
            holds_rows_for_folds(&request, &moments->schema, p->model->solution.rows))
            return load_rows(p, request.data, request.plan, error);
        request.pools_folds = false;
        FL_TRY(fl_moments_sum(&request, &moments->schema, moments, error));
    }
    return fl_problems_of_moments(p, moments, error);
}
