#include "inference/row_pass.h"

#include <string.h>

#include "base/unicode.h"
#include "base/vectors.h"
#include "inference/dense_entries.h"
#include "inference/family_rows.h"
#include "platform/parallel.h"
#include "platform/resources.h"

/* A column with a lower error bound cancels so little that doubles give it to 12 digits. */
static const double PLAIN_ERROR_BOUND = 1e-12;

enum { MOST_TASK_RECORD_BYTES = 16 << 20, SUMS_PER_TASK_ROW = 32, MOST_TASK_ROWS = 2048 };
/* Outside the largest absorbed factor: their leverages take under a second. */
enum { MOST_QUICK_LEVELS = 2500 };

typedef struct {
    fl_design_reader *reader;
    fl_fitted_rows rows;
    double *root_weights;
    fl_family_reader *family; /* NULL if the model has none */
    fl_dense_entries *dense;  /* NULL if they are few */
    uint32_t *levels;
    double **level_entries;
} scratch_space;

typedef struct {
    fl_partial partial;
    int64_t rows_used;
} task_part;

fl_influence fl_influence_of(const fitline_summary *summary, double residual, double leverage) {
    double rest = 1 - leverage, df = (double)summary->df_residual;
    if (rest < FL_LEVERAGE_NOISE)
        return (fl_influence){1, NAN, NAN, NAN};
    double standardized = summary->sigma > 0 ? residual / sqrt(rest) : NAN,
           square = standardized * standardized;
    return (fl_influence){.leverage = leverage,
                          .standardized = standardized,
                          .studentized = df > 1 ? standardized * sqrt((df - 1) / (df - square)) : NAN,
                          .cooks_distance = square * leverage / (rest * (double)summary->rank)};
}

double fl_fitted_value(const fl_row_pass *pass, const fl_fitted_rows *rows, size_t row) {
    size_t offset = pass->reading.schema.offset;
    if (rows->means)
        return rows->means[row];
    double fitted = rows->response[row] - rows->residuals[row];
    return offset == FL_NONE ? fitted : fitted + rows->rows->variables[offset][row];
}

void *fl_partial_records(fl_partial *partial, size_t size) {
    char *room = size ? fl_text_room(&partial->records, size) : NULL;
    partial->records.size += room ? size : 0;
    return room;
}

static size_t count_entries(const fl_design *design) {
    size_t count = design->schema->spec.parameter_count;
    for (size_t t = 0; t < design->schema->term_count; t++)
        count += fl_count_entries(design, &design->schema->terms[t]);
    return count;
}

static void *create_scratch(void *context, fl_arena *arena, size_t block_rows) {
    const fl_row_pass *pass = context;
    size_t stride = block_rows + FL_MAX_LANES;
    size_t columns = pass->rank * fl_joint_responses(&pass->source.model->solution);
    scratch_space *scratch = FL_NEW(arena, scratch_space, 1);
    double **whitened = FL_NEW(arena, double *, columns + FL_SPARE_COLUMNS);
    if (arena->failed)
        return NULL;
    for (size_t j = 0; j < columns; j++)
        whitened[j] = FL_NEW(arena, double, stride);
    *scratch =
        (scratch_space){.reader = fl_design_reader_create(arena, &pass->reading.design_reading, block_rows),
                        .rows = {.residuals = FL_NEW(arena, double, stride),
                                 .standardized = FL_NEW(arena, double, stride),
                                 .whitened = whitened,
                                 .leverages = FL_NEW(arena, double, stride),
                                 .norms = FL_NEW(arena, double, columns + FL_SPARE_COLUMNS),
                                 .low_words = FL_NEW(arena, double, stride)},
                        .root_weights = FL_NEW(arena, double, stride)};
    size_t depth = fl_block_depth(pass->source.model->solution.layout);
    scratch->levels = FL_NEW(arena, uint32_t, depth ? stride : 0);
    scratch->level_entries = FL_NEW(arena, double *, depth);
    for (size_t s = 0; s < depth && scratch->level_entries; s++)
        scratch->level_entries[s] = fl_vector(arena, stride);
    scratch->rows.levels = pass->depth ? scratch->levels : NULL;
    scratch->rows.level_entries = pass->depth ? scratch->level_entries : NULL;
    size_t entries = pass->factor_rows ? count_entries(&pass->reading.design) : 0;
    scratch->dense = fl_dense_entries_create(arena, pass->kernels, entries, stride);
    scratch->rows.reader = scratch->reader;
    scratch->rows.space = pass->create_space ? pass->create_space(pass, arena, stride) : NULL;
    if (pass->source.model->solution.family)
        scratch->family = fl_family_reader_create(arena, pass, scratch->reader, block_rows);
    return scratch;
}

static void *create_part(void *context, fl_arena *arena) {
    task_part *part = FL_NEW(arena, task_part, 1);
    if (!part)
        return NULL;
    part->partial.sums = FL_NEW(arena, double, ((const fl_row_pass *)context)->sum_count);
    fl_text_attach(&part->partial.records, arena);
    return part;
}

static void reset(void *context, void *argument) {
    task_part *part = argument;
    memset(part->partial.sums, 0, ((const fl_row_pass *)context)->sum_count * sizeof(double));
    part->partial.records.size = 0;
    part->partial.rows_read = part->rows_used = 0;
}

static fl_combination combination_of(const fl_fitted_rows *rows) {
    return (fl_combination){.entries = rows->design->entries,
                            .entry_count = rows->design->entry_count,
                            .rows = rows->count,
                            .levels = rows->design->absorbed,
                            .factor_count = rows->design->absorbed_count,
                            .level_stride = rows->design->absorbed_stride,
                            .out.lo = rows->low_words};
}

/* A first stage has no variable for its response, which is among its columns. */
static const double *response_of(const fl_row_pass *pass, const fl_rows *rows, size_t response) {
    size_t variable = pass->source.model->solution.responses[response].variable;
    return variable == FL_NONE ? NULL : rows->variables[variable];
}

static fl_dd_array centres_of(const fl_row_pass *pass, size_t row) {
    return fl_dd_from(pass->centres, row * pass->centre_stride);
}

const double *fl_find_residuals(const fl_row_pass *pass, const fl_fitted_rows *rows, size_t response) {
    const fitline_model *model = pass->source.model;
    if (rows->means)
        return rows->residuals;
    fl_combination c = combination_of(rows);
    c.start = response_of(pass, rows->rows, response);
    if (rows->design->curve) {
        fl_add_scaled(rows->residuals, c.start, -1, rows->design->curve_values, rows->count);
        return rows->residuals;
    }
    c.coefficients = fl_dd_from(pass->factors, (pass->factor_rows + response) * pass->width);
    if (c.levels)
        c.centres = c.start ? fl_effects_of(model, response) : centres_of(pass, pass->rank + response);
    c.is_exact = true;
    c.out.hi = rows->residuals;
    pass->kernels->combine(&c);
    return rows->residuals;
}

static void expand_level(const fl_arrowhead *layout, const scratch_space *scratch, size_t column,
                         double *out) {
    const double *entries = scratch->level_entries[fl_stored_row(layout, column)];
    fl_clear(out, scratch->rows.padded);
    for (size_t row = 0; row < scratch->rows.count; row++)
        out[row] = scratch->levels[row] == layout->levels[column] ? entries[row] : 0;
}

/* A stored row of the block serves every level at once, since a design row has entries in only one. */
static void whiten_levels(const fl_row_pass *pass, const scratch_space *scratch, fl_combination c) {
    const fl_solution *solution = &pass->source.model->solution;
    const fl_arrowhead *layout = solution->layout;
    for (size_t row = 0; row < c.rows; row++)
        scratch->levels[row] = (uint32_t)layout->level_count;
    for (const fl_entry *entry = c.entries; entry < c.entries + c.entry_count; entry++)
        for (size_t row = 0; entry->columns && row < c.rows; row++)
            scratch->levels[row] =
                (uint32_t)fl_min(scratch->levels[row], layout->levels[entry->columns[row]]);
    for (size_t s = 0; s < layout->depth; s++) {
        c.coefficients =
            fl_dd_from(pass->factors, (pass->factor_rows + solution->response_count + s) * pass->width);
        c.is_exact = s > 0;
        c.out.hi = scratch->level_entries[s];
        pass->kernels->combine(&c);
    }
}

static void whiten(const fl_row_pass *pass, scratch_space *scratch) {
    const fl_solution *solution = &pass->source.model->solution;
    fl_fitted_rows *rows = &scratch->rows;
    fl_combination c = combination_of(rows);
    c.scales = rows->root_weights;
    if (solution->layout)
        whiten_levels(pass, scratch, c);
    if (scratch->dense)
        fl_take_dense_entries(scratch->dense, &c, pass->factors.hi, pass->factor_rows, pass->width);
    for (size_t j = 0, kept = 0, row = 0; kept < pass->rank; j++) {
        if (fl_is_in_block(solution->layout, j) && pass->expands_levels)
            expand_level(solution->layout, scratch, j, rows->whitened[kept++]);
        if (fl_is_in_block(solution->layout, j) || solution->is_dropped[j])
            continue;
        if (c.levels)
            c.centres = centres_of(pass, kept);
        c.is_exact = !solution->error_bounds || solution->error_bounds[j] > PLAIN_ERROR_BOUND;
        c.out.hi = rows->whitened[kept++];
        c.coefficients = fl_dd_from(pass->factors, row * pass->width);
        if (scratch->dense && !c.is_exact)
            fl_combine_dense(scratch->dense, row, c);
        else
            pass->kernels->combine(&c);
        row++;
    }
}

void fl_standardize(const fl_row_pass *pass, const fl_fitted_rows *rows, size_t response) {
    const fitline_model *model = pass->source.model;
    const fl_response_fit *fit = &model->solution.responses[response];
    const double *residuals = fl_find_residuals(pass, rows, response);
    pass->kernels->shift(residuals, rows->count, 1 / fit->error_scale, 0, rows->standardized, NULL);
    if (rows->root_weights)
        pass->kernels->scale_each(rows->root_weights, rows->padded, rows->standardized);
    if (model->estimator->score)
        model->estimator->score(fit, rows->root_weights, rows->count, rows->standardized);
}

static void find_leverages(const fl_row_pass *pass, const fl_fitted_rows *rows) {
    bool are_known = pass->source.model->solution.inverse_factor.hi &&
                     (rows->design->absorbed_count <= 1 || pass->level_leverages);
    double least = are_known ? 0 : NAN;
    for (size_t row = 0; row < rows->padded; row++)
        rows->leverages[row] = least;
    if (pass->level_leverages)
        fl_find_level_leverages(pass->level_leverages, rows->rows, rows->leverages);
    for (size_t row = 0; rows->design->absorbed_count == 1 && row < rows->count; row++) {
        double share = pass->source.model->absorbed.mean_errors[rows->design->absorbed[row]];
        share *= rows->root_weights ? rows->root_weights[row] : 1;
        rows->leverages[row] = share * share;
    }
    for (size_t j = 0; j < pass->rank; j++)
        pass->kernels->add_squares(rows->whitened[j], rows->padded, rows->leverages);
    for (size_t s = 0; s < pass->depth; s++)
        pass->kernels->add_squares(rows->level_entries[s], rows->padded, rows->leverages);
}

static fitline_status read_linear_rows(const fl_row_pass *pass, scratch_space *scratch, const fl_block *block,
                                       fitline_error *error) {
    fl_fitted_rows *rows = &scratch->rows;
    FL_TRY(fl_read_design_rows(scratch->reader, block, &rows->design, error));
    rows->rows = rows->design->rows;
    rows->count = rows->rows->count;
    rows->padded = fl_round_up(rows->count, FL_MAX_LANES);
    rows->response = response_of(pass, rows->rows, pass->source.response);
    if (rows->rows->weights && pass->needs >= FL_NEEDS_WHITENED) {
        for (size_t row = 0; row < rows->count; row++)
            scratch->root_weights[row] = sqrt(rows->rows->weights[row]);
        rows->root_weights = scratch->root_weights;
    }
    if (pass->needs >= FL_NEEDS_WHITENED) {
        whiten(pass, scratch);
        fl_standardize(pass, rows, pass->source.response);
    }
    return FITLINE_OK;
}

static fitline_status read_family_rows(const fl_row_pass *pass, scratch_space *scratch, const fl_block *block,
                                       fitline_error *error) {
    FL_TRY(fl_read_family_rows(scratch->family, block, &scratch->rows, error));
    whiten(pass, scratch);
    fl_expand_class_scores(scratch->family, &scratch->rows);
    return FITLINE_OK;
}

static fitline_status add(void *context, void *space, void *argument, const fl_block *block,
                          fitline_error *error) {
    const fl_row_pass *pass = context;
    scratch_space *scratch = space;
    task_part *part = argument;
    fl_fitted_rows *rows = &scratch->rows;
    FL_TRY((scratch->family ? read_family_rows : read_linear_rows)(pass, scratch, block, error));
    if (pass->needs >= FL_NEEDS_LEVERAGES)
        find_leverages(pass, rows);
    if (rows->count > 0)
        pass->visit(pass, rows, &part->partial);
    part->partial.rows_read += (int64_t)block->rows;
    part->rows_used += (int64_t)rows->count;
    return part->partial.records.failed ? fl_no_memory(error) : FITLINE_OK;
}

static fitline_status commit(void *context, void *argument, fitline_error *error) {
    fl_row_pass *pass = context;
    task_part *part = argument;
    for (size_t i = 0; i < pass->sum_count; i++)
        pass->totals[i] = fl_dd_add(pass->totals[i], fl_dd_of(part->partial.sums[i]));
    if (pass->commit && part->rows_used > 0)
        FL_TRY(pass->commit(pass, &part->partial, error));
    pass->rows_read += part->partial.rows_read;
    pass->rows_used += part->rows_used;
    return FITLINE_OK;
}

static void fill_factors(const fl_row_pass *pass) {
    const fl_solution *solution = &pass->source.model->solution;
    for (size_t i = 0; solution->whitening.hi && i < pass->factor_rows * pass->width; i++)
        fl_dd_set(pass->factors, i, fl_dd_get(solution->whitening, i));
    for (size_t j = 0, kept = 0; !solution->whitening.hi && kept < pass->factor_rows; j++) {
        if (solution->is_dropped[j] || fl_is_in_block(solution->layout, j))
            continue;
        for (size_t k = 0; k < fl_factor_row_length(solution, j); k++)
            fl_dd_set(pass->factors, kept * pass->width + k, fl_factor_entry(solution, j, k));
        kept++;
    }
    for (size_t r = 0; r < solution->response_count; r++)
        for (size_t k = 0; k + 1 < pass->width; k++)
            fl_dd_set(pass->factors, (pass->factor_rows + r) * pass->width + k,
                      fl_dd_negate(fl_dd_get(solution->responses[r].coefficients, k)));
    for (size_t s = 0; solution->inverse_factor.hi && s < fl_block_depth(solution->layout); s++)
        for (size_t k = 0; k < solution->column_count; k++)
            fl_dd_set(pass->factors, (pass->factor_rows + solution->response_count + s) * pass->width + k,
                      fl_dd_get(solution->inverse_factor, s * solution->stride + k));
}

/* The model has the centres of its own responses: their effects. */
static fitline_status find_centres(fl_arena *arena, fl_row_pass *pass, fitline_error *error) {
    const fitline_model *model = pass->source.model;
    size_t count =
        pass->rank + (model->solution.responses->variable == FL_NONE ? model->solution.response_count : 0);
    pass->centre_stride = fl_round_up(fl_absorbed_count(model), FL_MAX_LANES);
    FL_TRY(fl_check_memory((double)count * (double)pass->centre_stride * sizeof(fl_dd),
                           "reading the rows less their absorbed effects", error));
    pass->centres = fl_dd_array_create(arena, count * pass->centre_stride);
    FL_TRY(fl_arena_status(arena, error));
    fl_level_combinations wanted = {pass->factors, count, pass->width, pass->centres, pass->centre_stride};
    return fl_combine_level_columns(&model->absorbed.projections, &wanted, pass->source.run, error);
}

static fitline_status find_level_leverages(fl_arena *arena, fl_row_pass *pass, fitline_error *error) {
    const fl_absorbed *absorbed = &pass->source.model->absorbed;
    int64_t levels = 0, largest = 0;
    for (const fitline_absorbed *factor = absorbed->factors;
         factor < absorbed->factors + absorbed->factor_count; factor++) {
        levels += factor->levels;
        largest = factor->levels > largest ? factor->levels : largest;
    }
    if (levels - largest <= (pass->requires_leverages ? FL_MAX_LEVELS : MOST_QUICK_LEVELS))
        return fl_level_leverages_create(arena, &pass->reading.reading, pass->source.data, pass->source.run,
                                         &pass->level_leverages, error);
    if (!pass->requires_leverages)
        return FITLINE_OK;
    return fl_fail(
        error, FITLINE_BAD_DATA,
        "HC2 and HC3 errors need leverages, for which the absorbed factors other than the largest may "
        "have at most %d levels; use hc1, or clusters",
        FL_MAX_LEVELS);
}

/* A commit is on one thread and adds every sum in double-double, where a row adds a vector of them at once.
 */
static size_t task_rows(const fl_row_pass *pass) {
    return fl_min(fl_max(pass->sum_count / SUMS_PER_TASK_ROW, FL_SUM_ROWS), MOST_TASK_ROWS);
}

fitline_status fl_row_pass_open(fl_arena *arena, fl_row_pass *pass, fitline_error *error) {
    const fl_row_source *source = &pass->source;
    unsigned uses = FL_FOR_FITTING | (pass->needs == FL_NEEDS_DESIGN ? 0 : FL_WITH_INSTRUMENT_COLUMNS);
    return fl_model_reading_create(arena, source->model, source->data, uses, source->run, &pass->reading,
                                   error);
}

fitline_status fl_row_pass_run(fl_arena *arena, fl_row_pass *pass, fitline_error *error) {
    FL_TRY(fl_row_pass_open(arena, pass, error));
    return fl_row_pass_read(arena, pass, error);
}

fitline_status fl_row_pass_read(fl_arena *arena, fl_row_pass *pass, fitline_error *error) {
    const fl_row_source *source = &pass->source;
    const fl_solution *solution = &source->model->solution;
    pass->reading.reading.coded_keys |= pass->coded_keys;
    pass->kernels = pass->reading.reading.kernels;
    bool whitens = solution->inverse_factor.hi && pass->needs != FL_NEEDS_DESIGN;
    pass->factor_rows = whitens ? fl_count_kept_in_border(solution) : 0;
    pass->rank = whitens && pass->expands_levels ? fl_count_kept(solution) : pass->factor_rows;
    pass->depth = pass->expands_levels ? 0 : fl_block_depth(solution->layout);
    size_t copies = 2 + FL_SLOTS_PER_WORKER * fl_worker_count(source->run, INT64_MAX);
    FL_TRY(fl_check_memory((double)(copies * pass->sum_count) * sizeof(double), "this pass over the rows",
                           error));
    pass->totals = FL_NEW(arena, fl_dd, pass->sum_count);
    pass->width = pass->reading.design.column_count + 1;
    pass->factors = fl_dd_array_create(
        arena,
        (pass->factor_rows + solution->response_count + fl_block_depth(solution->layout)) * pass->width);
    FL_TRY(fl_arena_status(arena, error));
    fill_factors(pass);
    if (source->model->absorbed.label && pass->needs >= FL_NEEDS_WHITENED)
        FL_TRY(find_centres(arena, pass, error));
    if (source->model->absorbed.factor_count > 1 && pass->needs >= FL_NEEDS_LEVERAGES)
        FL_TRY(find_level_leverages(arena, pass, error));
    fl_pass reading = fl_reading_pass(&pass->reading.reading, source->run);
    reading.ignores_order = !pass->commit || pass->commits_in_any_order;
    if (pass->record_bytes)
        reading.most_task_rows = fl_max(MOST_TASK_RECORD_BYTES / pass->record_bytes, FL_SUM_ROWS);
    reading.consumer = (fl_consumer){.context = pass,
                                     .create_scratch = create_scratch,
                                     .create_part = create_part,
                                     .reset = reset,
                                     .add = add,
                                     .commit = commit,
                                     .task_rows = task_rows(pass),
                                     .columns = fl_border_count(solution->layout, solution->column_count) +
                                                pass->rank * fl_joint_responses(solution)};
    FL_TRY(source->data->pass(source->data, &reading, error));
    if (pass->rows_used != solution->rows && !source->is_piece)
        return fl_fail(error, FITLINE_BAD_DATA, "%s does not have the rows that the model was fitted to",
                       fl_show_path(source->data->name).text);
    return FITLINE_OK;
}
