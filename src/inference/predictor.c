#include "inference/predictor.h"

#include <string.h>

#include "inference/class_intervals.h"
#include "inference/covariance.h"
#include "inference/distributions.h"
#include "inference/plain_spreads.h"
#include "linalg/cholesky.h"
#include "model/generalized.h"
#include "model/plain_fit.h"
#include "platform/resources.h"

struct fl_prediction_space {
    const fl_predictor *predictor;
    const fl_fit_predictor *fit; /* the one in use */
    size_t sharing_group;        /* the group in hand, if it shares its fit; else FL_NONE */
    fl_group_router *router;     /* NULL for a lone model */
    double *routed_figures;      /* the groups' figures, each row in its place */
    double *routed_variables;    /* likewise, for a score, where each group computes its own */
    fl_design_reader *reader;
    const fl_rows *rows;
    double *figures;
    double *spreads; /* for each row and response, the standard error of its fit for a sigma of 1 */
    bool *is_inestimable;
    double *plain_room;
    fl_dd_array times_meat;
    fl_dd_array row, image; /* some entries of one design row, and the root times the row */
    /* Under an arrowhead that image is of the border alone. These are the row's level, the image's entries
     * there, and then both parts in their columns. */
    fl_column_list level;
    fl_dd *level_image;
    double *whitened;
    /* Under a family: columns of predictors, one more than the figures of a row; and the responses. */
    double *links;
    fl_outcomes outcomes;
    double *class_scratch;
};

static size_t border_stride(const fl_solution *solution) {
    return fl_matrix_stride(fl_border_count(solution->layout, solution->column_count));
}

/* Only the border's rows, each in its place there, and not the surplus columns. */
static fitline_status transpose_root(fl_arena *arena, fl_fit_predictor *predictor, fitline_error *error) {
    const fl_solution *solution = &predictor->model->solution;
    size_t count = fl_first_surplus(solution), stride = border_stride(solution);
    FL_TRY(fl_check_memory(2 * (double)(count * stride * sizeof(fl_dd)), "this model", error));
    predictor->root_by_column = fl_dd_array_create(arena, count * stride);
    predictor->column_norms = fl_vector(arena, count);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t place = 0; place < fl_border_count(solution->layout, solution->column_count); place++) {
        size_t j = fl_border_column(solution->layout, place);
        for (size_t k = 0; k < fl_min(fl_factor_row_length(solution, j), count); k++)
            fl_dd_set(predictor->root_by_column, k * stride + place, fl_factor_entry(solution, j, k));
    }
    for (size_t k = 0; k < count; k++)
        predictor->column_norms[k] =
            predictor->reading->kernels->norm(predictor->root_by_column.hi + k * stride, stride);
    return FITLINE_OK;
}

static fitline_status find_reading(fl_arena *arena, const fl_predictor *predictor, fl_fit_predictor *fit,
                                   fitline_error *error) {
    const fl_reading *shared = fit->reading = &predictor->source.reading;
    if (!shared->schema->is_unlearnt)
        return FITLINE_OK;
    fl_schema *schema = FL_NEW(arena, fl_schema, 1);
    fl_reading *own = FL_NEW(arena, fl_reading, 1);
    FL_TRY(fl_arena_status(arena, error));
    FL_TRY(fl_schema_create_beside(arena, &fit->model->spec, shared->schema, schema, error));
    FL_TRY(fl_reading_create(arena, schema, predictor->source.data, shared->uses, true, predictor->source.run,
                             own, error));
    own->coded_keys = shared->coded_keys;
    fit->reading = own;
    return FITLINE_OK;
}

static fitline_status prepare_fit(fl_arena *arena, fl_predictor *predictor, const fitline_model *model,
                                  double level, fl_fit_predictor *fit, fitline_error *error) {
    const fl_solution *solution = &model->solution;
    const fitline_summary *summary = model->summaries;
    *fit = (fl_fit_predictor){
        .model = model,
        .critical = predictor->interval ? fl_t_critical(level, (double)summary->df_test) : NAN,
        .has_dropped = solution->inverse_factor.hi && fl_count_kept(solution) < summary->coefficient_count};
    FL_TRY(find_reading(arena, predictor, fit, error));
    FL_TRY(fl_design_create(arena, fit->reading->schema, solution->coding, &fit->design, error));
    FL_TRY(fl_design_reading_create(arena, &fit->design, fit->reading, &fit->design_reading, error));
    fit->design_reading.point = solution->responses->coefficients.hi;
    fit->design_reading.skips_jacobian = !predictor->interval;
    if (!predictor->widest || solution->column_count > predictor->widest->model->solution.column_count)
        predictor->widest = fit;
    return predictor->interval || fit->has_dropped ? transpose_root(arena, fit, error) : FITLINE_OK;
}

static fl_dd_array shared_coefficients(const fl_predictor *predictor, size_t group, size_t response) {
    const fl_solution *solution = &predictor->shared_fit->model->solution;
    return fl_dd_from(predictor->shared_coefficients,
                      (group * solution->response_count + response) * (solution->column_count + 1));
}

static fitline_status begin_sharing(fl_arena *arena, fl_predictor *predictor, size_t group,
                                    fitline_error *error) {
    const fitline_groups *groups = predictor->model->groups;
    const fitline_model *model;
    FL_TRY(fitline_groups_model(groups, group, &model, error));
    predictor->shared_fit = &predictor->fits[group];
    predictor->shared_coefficients = fl_dd_array_create(
        arena, groups->count * model->solution.response_count * (model->solution.column_count + 1));
    return prepare_fit(arena, predictor, model, 0, &predictor->fits[group], error);
}

/* Takes the group's coefficients if they are all that it needs, and keeps no model of it. */
static fitline_status try_to_share(fl_arena *arena, fl_predictor *predictor, size_t group,
                                   fitline_error *error) {
    const fitline_groups *groups = predictor->model->groups;
    const double *record = groups->plain_fits ? groups->plain_fits[group] : NULL;
    const fitline_model *model = NULL;
    fitline_model *own = NULL;
    if (!record)
        FL_TRY(fl_borrow_group_model(groups, group, &model, &own, error));
    bool shares = predictor->shares_fit[group] = record || fl_is_plain_fit(model);
    fitline_status status =
        shares && !predictor->shared_fit ? begin_sharing(arena, predictor, group, error) : FITLINE_OK;
    for (size_t r = 0; shares && status == FITLINE_OK && r < predictor->model->solution.response_count; r++) {
        size_t columns = predictor->shared_fit->model->solution.column_count;
        fl_dd_array from =
            record ? fl_plain_coefficients(record, columns, r) : model->solution.responses[r].coefficients;
        for (size_t j = 0; j < columns; j++)
            fl_dd_set(shared_coefficients(predictor, group, r), j, fl_dd_get(from, j));
    }
    fitline_model_destroy(own);
    return status;
}

/* A group whose own data gave no intervals spoils no other. */
static fitline_status prepare_groups(fl_arena *arena, fl_predictor *predictor, double level,
                                     fitline_error *error) {
    const fitline_groups *groups = predictor->model->groups;
    FL_TRY(fl_group_routes_create(arena, groups, &predictor->source.reading, &predictor->routes, error));
    predictor->shares_fit = FL_NEW(arena, bool, groups->count);
    FL_TRY(fl_arena_status(arena, error));
    bool may_share = !predictor->interval && !fitline_model_estimate(predictor->model, 0) &&
                     predictor->model->errors == FITLINE_CLASSICAL &&
                     fl_has_fixed_columns(&predictor->source.schema);
    fitline_error reason = {0};
    for (size_t i = 0; i < groups->count; i++) {
        if (!groups->groups[i].has_fit)
            continue;
        if (may_share)
            FL_TRY(try_to_share(arena, predictor, i, error));
        if (predictor->shares_fit[i])
            continue;
        const fitline_model *model;
        FL_TRY(fitline_groups_model(groups, i, &model, error));
        if (fl_model_require_interval(model, predictor->interval, &reason) == FITLINE_OK)
            FL_TRY(prepare_fit(arena, predictor, model, level, &predictor->fits[i], error));
    }
    return predictor->widest ? FITLINE_OK : fl_fail(error, FITLINE_BAD_DATA, "%s", reason.message);
}

static fitline_status match_columns(fl_arena *arena, fl_predictor *predictor, const fitline_data *data,
                                    unsigned uses, const fitline_run *run, fitline_error *error) {
    const fl_spec *spec = &predictor->model->spec;
    fl_schema *schema = &predictor->source.schema;
    fl_reading *reading = &predictor->source.reading;
    predictor->source.data = data;
    predictor->source.run = run;
    FL_TRY(fl_schema_create(arena, spec, NULL, schema, error));
    FL_TRY(fl_reading_create(arena, schema, data, uses, true, run, reading, error));
    if (predictor->interval == FITLINE_PREDICTION && spec->weights) {
        fitline_status status =
            fl_reading_create(arena, schema, data, uses | FL_WEIGHS, true, run, reading, error);
        if (status == FITLINE_BAD_DATA)
            fl_explain(error, "a prediction interval of a weighted fit needs each row's weight, and %s",
                       fl_message(error));
        FL_TRY(status);
    }
    reading->coded_keys = FL_ABSORBED_KEYS;
    return FITLINE_OK;
}

size_t fitline_predict_width(const fitline_model *model, const fitline_predict_options *options) {
    size_t count = fl_max(fl_predictor_count(&model->solution), model->solution.response_count);
    return count * (options && options->interval ? 3 : 1);
}

fitline_status fl_predictor_create(fl_arena *arena, const fitline_model *model, const fitline_data *data,
                                   const fitline_predict_options *options, unsigned uses,
                                   fl_predictor *predictor, fitline_error *error) {
    double level = options->level;
    FL_TRY(fl_check_level(&level, error));
    if (!model || !data || (unsigned)options->interval > FITLINE_PREDICTION)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "a prediction needs a model, data and a known kind of interval");
    FL_TRY(fl_model_require_interval(model, options->interval, error));
    bool adds_outcomes = model->solution.family && (uses & FL_RESPONDS);
    *predictor =
        (fl_predictor){.model = model,
                       .interval = options->interval,
                       .scale = options->scale,
                       .adds_outcomes = adds_outcomes,
                       .width = fitline_predict_width(model, options) + (adds_outcomes ? 2 : 0),
                       .fits = FL_NEW(arena, fl_fit_predictor, model->groups ? model->groups->count : 1)};
    FL_TRY(fl_arena_status(arena, error));
    FL_TRY(
        match_columns(arena, predictor, data, model->groups ? uses | FL_GROUPS : uses, &options->run, error));
    return model->groups ? prepare_groups(arena, predictor, level, error)
                         : prepare_fit(arena, predictor, model, level, predictor->fits, error);
}

fl_prediction_space *fl_prediction_space_create(fl_arena *arena, const fl_predictor *predictor,
                                                size_t block_rows) {
    size_t stride = fl_round_up(predictor->widest->model->solution.column_count, FL_MAX_LANES);
    fl_prediction_space *space = FL_NEW(arena, fl_prediction_space, 1);
    if (space)
        *space = (fl_prediction_space){
            .predictor = predictor,
            .reader = fl_design_reader_create(arena, &predictor->widest->design_reading, block_rows),
            .fit = predictor->widest,
            .sharing_group = FL_NONE,
            .figures = FL_NEW(arena, double, block_rows * predictor->width),
            .spreads = FL_NEW(arena, double, block_rows * predictor->model->solution.response_count),
            .is_inestimable = FL_NEW(arena, bool, block_rows),
            .plain_room = fl_plain_spreads_room(arena, predictor->interval ? stride : 0),
            .times_meat = fl_dd_array_create(arena, stride),
            .row = fl_dd_array_create(arena, stride),
            .image = fl_dd_array_create(arena, stride),
            .level_image = FL_NEW(arena, fl_dd, stride),
            .whitened = fl_vector(arena, stride)};
    if (space && predictor->model->solution.family) {
        space->outcomes = fl_outcomes_create(arena, block_rows);
        space->links = fl_vector(arena, (predictor->width + 1) * space->outcomes.stride);
        space->class_scratch = fl_class_scratch_create(arena, &predictor->widest->model->solution);
    }
    if (space && predictor->model->groups) {
        space->router = fl_group_router_create(arena, &predictor->routes, block_rows);
        space->routed_figures = FL_NEW(arena, double, block_rows * predictor->width);
        if (predictor->source.schema.is_unlearnt && (predictor->source.reading.uses & FL_RESPONDS))
            space->routed_variables =
                FL_NEW(arena, double, block_rows * predictor->source.schema.variable_count);
    }
    return space;
}

/* Takes into the image the `count` entries in hand, which are those of consecutive columns. */
static void add_run(const fl_prediction_space *space, size_t first, size_t count) {
    const fl_predictor *predictor = space->predictor;
    const fl_solution *solution = &space->fit->model->solution;
    size_t from = solution->layout ? 0 : first / FL_MAX_LANES * FL_MAX_LANES,
           stride = border_stride(solution);
    for (; count > 0 && first + count > fl_first_surplus(solution); count--) {
        size_t j = first + count - 1;
        fl_dd_set(space->image, j,
                  fl_dd_subtract(fl_dd_get(space->image, j), fl_dd_get(space->row, count - 1)));
    }
    if (count == 0)
        return;
    predictor->source.reading.kernels->eliminate(&(fl_elimination){
        .target_count = 1,
        .source_count = count,
        .width = fl_round_up(fl_border_count(solution->layout, solution->column_count), FL_MAX_LANES) - from,
        .stride = stride,
        .factor_stride = 1,
        .targets = fl_dd_from(space->image, from),
        .sources = fl_dd_from(space->fit->root_by_column, first * stride + from),
        .factors = space->row,
        .is_exact = true});
}

/* Takes an entry in the block into the level's image, negated as the border's is. */
static void add_to_level(fl_prediction_space *space, size_t column, fl_dd value) {
    const fl_solution *solution = &space->fit->model->solution;
    space->level = fl_level_of(solution->layout, column);
    for (size_t s = fl_stored_row(solution->layout, column); s < space->level.count; s++)
        space->level_image[s] = fl_dd_add_product(space->level_image[s], fl_dd_negate(value),
                                                  fl_factor_entry(solution, space->level.columns[s], column));
}

/* Takes from the row what an absorbed level explains of its columns. */
static void subtract_level(const fl_prediction_space *space, uint32_t level) {
    const fl_level_table *table = &space->fit->model->absorbed.projections;
    size_t count = space->fit->model->solution.column_count;
    for (size_t j = 1; j < count; j++)
        if (table->slots[j] != FL_NONE) {
            fl_dd_set(space->row, 0, fl_dd_negate(fl_dd_get(fl_level_record(table, level), table->slots[j])));
            add_run(space, j, 1);
        }
    for (size_t at = fl_first_entry(table, level); at < fl_first_entry(table, level + 1); at++) {
        fl_dd_set(space->row, 0, fl_dd_negate(table->entries[at].value));
        add_run(space, table->entries[at].column, table->entries[at].column < count);
    }
}

/* In double-double, because the terms of a timestamp or a high power cancel by many digits. */
static void find_image(fl_prediction_space *space, const fl_design_rows *rows, size_t row) {
    const fl_solution *solution = &space->fit->model->solution;
    size_t width = fl_round_up(fl_border_count(solution->layout, solution->column_count), FL_MAX_LANES);
    fl_clear(space->image.hi, width);
    fl_clear(space->image.lo, width);
    memset(space->level_image, 0, fl_block_depth(solution->layout) * sizeof *space->level_image);
    space->level.count = 0;
    size_t first = 0, count = 0;
    for (const fl_entry *entry = rows->entries; entry < rows->entries + rows->entry_count; entry++) {
        size_t column = entry->columns ? entry->columns[row] : entry->column;
        if (column == solution->column_count)
            continue;
        fl_dd value = {entry->values.hi[row], entry->values.lo ? entry->values.lo[row] : 0};
        if (fl_is_in_block(solution->layout, column))
            add_to_level(space, column, value);
        if (column != first + count) {
            add_run(space, first, count);
            first = column;
            count = 0;
        }
        fl_dd_set(space->row, count++, value);
    }
    add_run(space, first, count);
    for (size_t f = 0; f < rows->absorbed_count; f++)
        subtract_level(space, fl_absorbed_levels(rows, f)[row]);
}

/* Returns whether the row can be estimated. */
static bool find_spreads(const fl_prediction_space *space, const fl_design_rows *rows, size_t row) {
    const fitline_model *model = space->fit->model;
    const fl_solution *solution = &model->solution;
    const fl_kernels *kernels = space->predictor->source.reading.kernels;
    for (size_t place = 0; place < fl_border_count(solution->layout, solution->column_count); place++) {
        size_t j = fl_border_column(solution->layout, place);
        double entry = space->image.hi[place];
        if (solution->is_dropped[j] && j >= fl_first_listed(model) && fabs(entry) > solution->slack[j])
            return false;
        space->whitened[j] = solution->is_dropped[j] ? 0 : entry;
    }
    for (size_t s = 0; s < space->level.count; s++)
        space->whitened[space->level.columns[s]] = space->level_image[s].hi;
    for (size_t r = 0; r < solution->response_count; r++) {
        const fl_meat *meat = &solution->responses[r].meat;
        double spread =
            solution->layout
                ? fl_level_meat_norm(kernels, solution->layout, meat, space->level, space->whitened)
                : fl_meat_norm(kernels, meat, space->whitened, solution->column_count, space->times_meat);
        space->spreads[row * solution->response_count + r] =
            model->absorbed.mean_errors ? hypot(spread, model->absorbed.mean_errors[rows->absorbed[row]])
                                        : spread;
    }
    return true;
}

static void fill_response(const fl_prediction_space *space, const fl_design_rows *design_rows,
                          size_t response) {
    const fl_rows *rows = design_rows->rows;
    const fl_predictor *predictor = space->predictor;
    const fitline_model *model = space->fit->model;
    size_t offset = predictor->source.schema.offset;
    fl_dd_array fitted =
        space->sharing_group == FL_NONE
            ? fl_model_fitted(model, response, space->reader, design_rows)
            : fl_design_rows_times(space->reader,
                                   shared_coefficients(predictor, space->sharing_group, response));
    double margin = space->fit->critical * model->solution.responses[response].error_scale;
    double *figures = space->figures + response * (predictor->interval ? 3 : 1);
    if (predictor->width == 1 && !space->fit->has_dropped && !model->absorbed.null_vector && !rows->origins &&
        offset == FL_NONE) {
        memcpy(figures, fitted.hi, rows->count * sizeof *figures);
        return;
    }
    for (size_t row = 0; row < rows->count; row++) {
        double *out = figures + fl_rows_origin(rows, row) * predictor->width;
        double spread = space->spreads[row * model->solution.response_count + response];
        double fit = offset == FL_NONE ? fitted.hi[row]
                                       : (fitted.hi[row] + rows->variables[offset][row]) + fitted.lo[row];
        out[0] = fit = space->is_inestimable[row] ? NAN : fit;
        if (predictor->interval == FITLINE_PREDICTION)
            spread = sqrt(spread * spread + (rows->weights ? 1 / rows->weights[row] : 1));
        if (predictor->interval) {
            out[1] = fit - margin * spread;
            out[2] = fit + margin * spread;
        }
    }
}

/* The ends of an interval follow the predictors as two more columns. */
static void find_link_intervals(const fl_prediction_space *space, size_t count) {
    double margin = space->fit->critical * space->fit->model->solution.responses->error_scale;
    double *lower = space->links + space->outcomes.stride, *upper = lower + space->outcomes.stride;
    for (size_t row = 0; row < count; row++) {
        lower[row] = space->links[row] - margin * space->spreads[row];
        upper[row] = space->links[row] + margin * space->spreads[row];
    }
}

static void map_to_means(const fl_prediction_space *space, size_t count, size_t columns) {
    const fl_solution *solution = &space->fit->model->solution;
    const fl_family_kernels *kernels = space->predictor->source.reading.kernels->family;
    size_t stride = space->outcomes.stride;
    double *spare = space->links + columns * stride, *lower = space->links + stride, *upper = lower + stride;
    if (fl_is_multinomial(solution->family)) {
        kernels->softmax(&(fl_class_rows){count, columns, stride, space->links, .response = spare});
        return;
    }
    for (double *column = space->links; column < spare; column += stride)
        kernels->inverse_link(solution->link, column, count, column, NULL);
    /* The inverse link swaps the ends, and one that has passed its pole is unbounded. */
    for (size_t row = 0; solution->link == FL_INVERSE && space->predictor->interval && row < count; row++) {
        double low = upper[row], high = lower[row], mean = space->links[row];
        lower[row] = low <= mean ? low : -INFINITY;
        upper[row] = high >= mean ? high : INFINITY;
    }
}

static void add_class_intervals(fl_prediction_space *space, const fl_design_rows *rows, size_t row,
                                double *figures) {
    find_image(space, rows, row);
    fl_find_class_intervals(&(fl_class_row){.solution = &space->fit->model->solution,
                                            .dense = space->predictor->source.reading.kernels->dense,
                                            .scale = space->predictor->scale,
                                            .critical = space->fit->critical,
                                            .whitened = space->image.hi,
                                            .scratch = space->class_scratch},
                            figures);
}

static fitline_status fill_family(fl_prediction_space *space, const fl_design_rows *design_rows,
                                  fitline_error *error) {
    const fl_predictor *predictor = space->predictor;
    const fitline_model *model = space->fit->model;
    const fl_rows *rows = design_rows->rows;
    size_t offset = predictor->source.schema.offset, stride = space->outcomes.stride;
    bool has_classes = fl_is_multinomial(model->solution.family);
    size_t columns = has_classes || !predictor->interval ? fl_predictor_count(&model->solution) : 3;
    fl_find_predictors(model, space->reader, design_rows, offset == FL_NONE ? NULL : rows->variables[offset],
                       space->links, stride, space->links + columns * stride);
    if (predictor->interval && !has_classes)
        find_link_intervals(space, rows->count);
    if (predictor->scale == FITLINE_RESPONSE_SCALE)
        map_to_means(space, rows->count, columns);
    if (predictor->adds_outcomes)
        FL_TRY(fl_read_outcomes(model->solution.family, &space->fit->design_reading, design_rows,
                                &space->outcomes, error));
    for (size_t row = 0; row < rows->count; row++) {
        double *out = space->figures + fl_rows_origin(rows, row) * predictor->width;
        for (size_t i = 0; i < columns; i++)
            out[i] = space->is_inestimable[row] ? NAN : space->links[i * stride + row];
        if (predictor->interval && has_classes)
            add_class_intervals(space, design_rows, row, out);
        if (predictor->adds_outcomes) {
            out[predictor->width - 2] = space->outcomes.response[row];
            out[predictor->width - 1] = space->outcomes.trials ? space->outcomes.trials[row] : 1;
        }
    }
    return FITLINE_OK;
}

/* Finds which rows can be estimated, and their spreads: in doubles, and again for those that need more. */
static void judge_rows(fl_prediction_space *space, const fl_design_rows *rows,
                       fitline_predict_counts *counts) {
    const fl_fit_predictor *fit = space->fit;
    const fl_absorbed *absorbed = &fit->model->absorbed;
    bool needs_image = fit->root_by_column.hi != NULL;
    bool is_plain = space->predictor->interval && fl_has_plain_spreads(fit->model, rows);
    if (is_plain)
        fl_find_plain_spreads(&(fl_plain_spreads){&fit->model->solution, fit->reading->kernels,
                                                  fit->root_by_column.hi, fit->column_norms},
                              rows, space->plain_room, space->spreads);
    for (size_t row = 0; (needs_image || absorbed->null_vector) && row < rows->rows->count; row++) {
        if (is_plain && !isnan(space->spreads[row * fit->model->solution.response_count]))
            continue;
        if (needs_image)
            find_image(space, rows, row);
        space->is_inestimable[row] =
            !fl_is_determined(absorbed, rows, row) || (needs_image && !find_spreads(space, rows, row));
        counts->inestimable += space->is_inestimable[row];
    }
}

static fitline_status predict_with_fit(fl_prediction_space *space, const fl_block *block,
                                       fitline_predict_counts *counts, fitline_error *error) {
    const fl_predictor *predictor = space->predictor;
    const fl_design_rows *design_rows;
    FL_TRY(fl_read_design_rows(space->reader, block, &design_rows, error));
    const fl_rows *rows = space->rows = design_rows->rows;
    for (size_t i = 0; rows->origins && i < block->rows * predictor->width; i++)
        space->figures[i] = NAN;
    judge_rows(space, design_rows, counts);
    counts->incomplete += (int64_t)rows->incomplete;
    if (space->fit->model->solution.family)
        return fill_family(space, design_rows, error);
    for (size_t response = 0; response < space->fit->model->solution.response_count; response++)
        fill_response(space, design_rows, response);
    return FITLINE_OK;
}

static void route_variables(const fl_prediction_space *space, const fl_group_block *part, size_t block_rows) {
    const fl_schema *schema = &space->predictor->source.schema;
    for (size_t v = 0; v < schema->variable_count; v++)
        for (size_t row = 0; row < space->rows->count; row++)
            space->routed_variables[v * block_rows + part->origins[fl_rows_origin(space->rows, row)]] =
                space->rows->variables[v][row];
}

/* Gives the rows of all the groups the variables that their own groups computed. */
static void collect_variables(const fl_prediction_space *space, const fl_rows *rows) {
    for (size_t v = 0; v < space->predictor->source.schema.variable_count; v++) {
        double *values = space->routed_variables + v * rows->block->rows;
        for (size_t row = 0; row < rows->count; row++)
            values[row] = values[fl_rows_origin(rows, row)];
        rows->variables[v] = values;
    }
}

static fitline_status predict_by_group(fl_prediction_space *space, const fl_block *block,
                                       fitline_predict_counts *counts, fitline_error *error) {
    size_t width = space->predictor->width;
    const fl_rows *rows;
    FL_TRY(fl_route_block(space->router, block, &rows, error));
    for (size_t i = 0; i < block->rows * width; i++)
        space->routed_figures[i] = NAN;
    for (const fl_group_block *part; (part = fl_next_group_block(space->router));) {
        bool shares = space->predictor->shares_fit[part->group];
        space->fit = shares ? space->predictor->shared_fit : &space->predictor->fits[part->group];
        space->sharing_group = shares ? part->group : FL_NONE;
        if (!space->fit->model) {
            counts->unfitted += (int64_t)part->block.rows;
            continue;
        }
        fl_design_reader_switch(space->reader, &space->fit->design_reading);
        memset(space->is_inestimable, false, part->block.rows * sizeof *space->is_inestimable);
        FL_TRY(predict_with_fit(space, &part->block, counts, error));
        for (size_t row = 0; row < part->block.rows; row++)
            memcpy(space->routed_figures + part->origins[row] * width, space->figures + row * width,
                   width * sizeof(double));
        if (space->routed_variables)
            route_variables(space, part, block->rows);
    }
    if (space->routed_variables)
        collect_variables(space, rows);
    space->rows = rows;
    counts->incomplete += (int64_t)rows->incomplete;
    return FITLINE_OK;
}

fitline_status fl_predict_block(fl_prediction_space *space, const fl_block *block, const double **figures,
                                fitline_predict_counts *counts, fitline_error *error) {
    *figures = space->router ? space->routed_figures : space->figures;
    return (space->router ? predict_by_group : predict_with_fit)(space, block, counts, error);
}

const fl_rows *fl_predicted_rows(const fl_prediction_space *space) {
    return space->rows;
}
