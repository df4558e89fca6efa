/* Turns blocks of a table into rows for the samplers. */
#include <string.h>

#include "model/generalized.h"
#include "plot/panels/binned_means.h"
#include "plot/panels/model_rows.h"

enum { TASK_ROWS = 8192 };

/* An envelope has several bins to a pixel, and about one if it is drawn in many colours or many frames. */
enum { FINE_BINS = 8192, MANY_COLOURS_BINS = 2048, MOVING_BINS = 1024, FEW_COLOURS = 7 };

typedef struct {
    const fl_model_rows *target;
    size_t *fields;  /* of the pass, for each input that it reads */
    bool *is_binary; /* for each input: it is a number that predicts, and has so far been 0 or 1 */
    fl_sampler *samplers[FL_MAX_DRAWN_RESPONSES];
    int64_t rows_before; /* the part that is committed next, counting those left out */
    double weight_sum;
    const fitline_data *data;
} gathering;

/* A task's rows. They are numbered from its start until it is committed. */
typedef struct {
    fl_arena arena; /* parts grow on several threads at once */
    fl_row *rows[FL_MAX_DRAWN_RESPONSES];
    size_t capacities[FL_MAX_DRAWN_RESPONSES];
    double *weights; /* only for binned means */
    size_t weight_capacity;
    size_t count;
    int64_t rows_read;
    double weight_sum;
    bool *has_other_values; /* than 0 and 1, for each input */
} part;

typedef struct {
    fl_design_reader *reader;
    /* Under a family. */
    fl_outcomes outcomes;
    double *means; /* a column for each predictor, and one of scratch */
} scratch_space;

static void *create_scratch(void *context, fl_arena *arena, size_t block_rows) {
    const fl_model_rows *target = ((gathering *)context)->target;
    size_t columns = fl_predictor_count(&target->model->solution) + 1;
    scratch_space *scratch = FL_NEW(arena, scratch_space, 1);
    if (!scratch)
        return NULL;
    scratch->reader = fl_design_reader_create(arena, &target->source.design_reading, block_rows);
    scratch->outcomes = fl_outcomes_create(arena, block_rows);
    scratch->means = FL_NEW(arena, double, columns * scratch->outcomes.stride);
    return scratch;
}

static size_t input_count(const gathering *g) {
    return g->target->source.schema.input_count;
}

static void *create_part(void *context, fl_arena *arena) {
    part *created = fl_owner_create(sizeof *created);
    if (!created) {
        arena->failed = true;
        return NULL;
    }
    created->has_other_values = FL_NEW(arena, bool, input_count(context) + 1);
    fl_arena_defer(arena, fl_owner_destroy, created);
    return created;
}

static void reset(void *context, void *own) {
    part *rows = own;
    rows->count = 0;
    rows->rows_read = 0;
    rows->weight_sum = 0;
    memset(rows->has_other_values, false, input_count(context) * sizeof(bool));
}

static double number_at(const gathering *g, const fl_rows *rows, size_t input, size_t row) {
    return rows->block->cells[g->fields[input]].numbers[fl_rows_origin(rows, row)];
}

static void look_for_other_values(const gathering *g, const fl_rows *rows, part *into) {
    const fl_schema *schema = &g->target->source.schema;
    for (size_t input = 0; input < schema->input_count; input++) {
        bool *is_found = &into->has_other_values[input];
        *is_found |=
            !(schema->inputs[input].uses & FL_PREDICTS) || schema->inputs[input].field.kind != FL_NUMBER;
        for (size_t row = 0; row < rows->count && !*is_found; row++)
            *is_found = number_at(g, rows, input, row) != 0 && number_at(g, rows, input, row) != 1;
    }
}

static uint32_t level_of(const gathering *g, const fl_design_rows *design, const fl_view_factor *shown,
                         size_t row) {
    const fl_model_reading *source = &g->target->source;
    size_t factor = shown->factor;
    if (factor == FL_NONE)
        return number_at(g, design->rows, shown->input, row) != 0;
    if (factor >= source->schema.factor_count) {
        size_t absorbed = factor - source->schema.factor_count;
        return fl_absorbed_levels(design, absorbed)[row] -
               (uint32_t)fl_first_level(&source->design.coding, absorbed);
    }
    return source->design_reading.places[factor][design->rows->factors[factor][row]];
}

static void place_rows(const gathering *g, const fl_design_rows *design, int64_t first_number, fl_row *rows) {
    const fl_rows *from = design->rows;
    const fl_model_view *view = &g->target->view;
    for (size_t i = 0; i < from->count; i++) {
        size_t origin = fl_rows_origin(from, i);
        fl_row *row = &rows[i];
        *row = (fl_row){.number = first_number + (int64_t)origin};
        for (size_t k = 0; k < view->number_count; k++)
            row->fields[FL_ROW_X + k] = number_at(g, from, view->numbers[k], i);
        if (view->scatter.arrangement == FL_ALONG_NUMBER)
            row->fields[FL_ROW_ZONE] =
                fl_local_times(&from->block->cells[g->fields[view->numbers[0]]])[origin] -
                row->fields[FL_ROW_X];
        for (size_t k = 0; k < view->factor_count; k++)
            row->group += level_of(g, design, &view->factors[k], i) * (uint32_t)view->factors[k].stride;
        if (view->scatter.arrangement == FL_ALONG_CATEGORY)
            row->fields[FL_ROW_X] = row->group;
    }
}

static fitline_status add_response(const gathering *g, fl_design_reader *reader, const fl_design_rows *design,
                                   size_t response, fl_row *rows, fitline_error *error) {
    const fl_rows *from = design->rows;
    const fl_schema *schema = &g->target->source.schema;
    const double *less_offset = from->variables[g->target->model->solution.responses[response].variable];
    const double *offsets = schema->offset == FL_NONE ? NULL : from->variables[schema->offset];
    fl_dd_array fitted = fl_model_fitted(g->target->model, response, reader, design);
    for (size_t i = 0; i < from->count; i++) {
        double *fields = rows[i].fields;
        double offset = offsets ? offsets[i] : 0;
        fields[FL_ROW_Y] = less_offset[i] + offset;
        fields[FL_ROW_FITTED] = fitted.hi[i] + offset;
        fields[FL_ROW_RESIDUAL] =
            ((less_offset[i] - fitted.hi[i]) - fitted.lo[i]) * (from->weights ? sqrt(from->weights[i]) : 1);
        bool is_finite = true;
        for (size_t field = 0; field < FL_ROW_FIELDS; field++)
            is_finite &= fabs(fields[field]) < INFINITY;
        if (!is_finite)
            return fl_block_fail(from->block, fl_rows_origin(from, i), error, "the row is too large to draw");
    }
    return FITLINE_OK;
}

/* The response of a multinomial is whether a row is of that class. */
static fitline_status add_means(const gathering *g, scratch_space *scratch, const fl_design_rows *design,
                                size_t response, fl_row *rows, fitline_error *error) {
    const fitline_model *model = g->target->model;
    const fl_family_kernels *kernels = g->target->source.reading.kernels->family;
    size_t count = design->rows->count, stride = scratch->outcomes.stride;
    size_t classes = fl_predictor_count(&model->solution), own = classes > 1 ? response + 1 : 0;
    FL_TRY(fl_read_outcomes(model->solution.family, &g->target->source.design_reading, design,
                            &scratch->outcomes, error));
    const double *y = scratch->outcomes.response;
    double *means = scratch->means;
    fl_find_predictors(model, scratch->reader, design, scratch->outcomes.offset, means, stride,
                       means + classes * stride);
    if (classes > 1)
        kernels->softmax(&(fl_class_rows){count, classes, stride, means, .response = y});
    else
        kernels->inverse_link(model->solution.link, means, count, means, NULL);
    for (size_t i = 0; i < count; i++) {
        double *fields = rows[i].fields;
        fields[FL_ROW_Y] = classes > 1 ? y[i] == (double)own : y[i];
        fields[FL_ROW_FITTED] = means[own * stride + i];
        fields[FL_ROW_RESIDUAL] = fields[FL_ROW_Y] - fields[FL_ROW_FITTED];
        if (!isfinite(fields[FL_ROW_RESIDUAL]))
            return fl_block_fail(design->rows->block, fl_rows_origin(design->rows, i), error,
                                 "the row is too large to draw");
    }
    return FITLINE_OK;
}

static fitline_status keep_weights(part *into, const double *weights, size_t count, fitline_error *error) {
    if (!FL_RESERVE(&into->arena, into->weights, into->weight_capacity, into->count + count))
        return fl_no_memory(error);
    for (size_t i = 0; i < count; i++)
        into->weights[into->count + i] = weights ? weights[i] : 1;
    return FITLINE_OK;
}

static fitline_status add(void *context, void *space, void *own, const fl_block *block,
                          fitline_error *error) {
    const gathering *g = context;
    part *into = own;
    const fl_design_rows *design_rows;
    scratch_space *scratch = space;
    FL_TRY(fl_read_design_rows(scratch->reader, block, &design_rows, error));
    const fl_rows *from = design_rows->rows;
    for (size_t r = 0; r < g->target->response_count && from->count > 0; r++) {
        if (!FL_RESERVE(&into->arena, into->rows[r], into->capacities[r], into->count + from->count))
            return fl_no_memory(error);
        place_rows(g, design_rows, into->rows_read + 1, into->rows[r] + into->count);
        if (g->target->model->solution.family)
            FL_TRY(add_means(g, scratch, design_rows, r, into->rows[r] + into->count, error));
        else
            FL_TRY(add_response(g, scratch->reader, design_rows, r, into->rows[r] + into->count, error));
    }
    if (g->target->means[0] && from->count > 0)
        FL_TRY(keep_weights(into, scratch->outcomes.weights, from->count, error));
    for (size_t i = 0; from->weights && i < from->count; i++)
        into->weight_sum += from->weights[i];
    look_for_other_values(g, from, into);
    into->count += from->count;
    into->rows_read += (int64_t)block->rows;
    return FITLINE_OK;
}

static void add_to_envelopes(const fl_model_rows *target, size_t response, const fl_row *rows, size_t count) {
    for (const fl_row *row = rows; row < rows + count; row++) {
        double x = row->fields[FL_ROW_X];
        if (x >= target->shown_x.low && x <= target->shown_x.high)
            fl_envelope_add(target->envelopes[response][row->group],
                            (fl_point){x, row->fields[FL_ROW_FITTED], row->fields[FL_ROW_ZONE]});
    }
}

static fitline_status commit(void *context, void *own, fitline_error *error) {
    (void)error;
    gathering *g = context;
    part *done = own;
    for (size_t r = 0; r < g->target->response_count; r++) {
        for (size_t i = 0; i < done->count; i++)
            done->rows[r][i].number =
                fl_original_row(g->data, g->rows_before + done->rows[r][i].number - 1) + 1;
        fl_sampler_add(g->samplers[r], done->rows[r], done->count);
        if (g->target->envelopes[r][0] && done->count > 0)
            add_to_envelopes(g->target, r, done->rows[r], done->count);
    }
    for (size_t input = 0; input < input_count(g); input++)
        g->is_binary[input] &= !done->has_other_values[input];
    g->rows_before += done->rows_read;
    g->weight_sum += done->weight_sum;
    return FITLINE_OK;
}

static fitline_status commit_to_means(void *context, void *own, fitline_error *error) {
    (void)error;
    const fl_model_rows *target = ((const gathering *)context)->target;
    const part *done = own;
    for (size_t r = 0; r < target->response_count; r++)
        fl_binned_means_add(target->means[r], done->rows[r], done->weights, done->count);
    return FITLINE_OK;
}

static fitline_status pass_over(gathering *g, fitline_data *data, const fitline_run *run,
                                fitline_error *error) {
    const fl_model_rows *rows = g->target;
    fl_pass pass = fl_reading_pass(&rows->source.reading, run);
    pass.consumer = (fl_consumer){.context = g,
                                  .create_scratch = create_scratch,
                                  .create_part = create_part,
                                  .reset = reset,
                                  .add = add,
                                  .commit = rows->means[0] ? commit_to_means : commit,
                                  .task_rows = TASK_ROWS,
                                  .columns = rows->source.schema.term_count};
    return data->pass(data, &pass, error);
}

static gathering begin_gathering(fl_model_rows *rows) {
    const fl_reading *reading = &rows->source.reading;
    size_t count = rows->source.schema.input_count;
    gathering g = {.target = rows,
                   .fields = FL_NEW(&rows->arena, size_t, count + 1),
                   .is_binary = FL_NEW(&rows->arena, bool, count + 1)};
    for (size_t field = 0; field < reading->field_count && !rows->arena.failed; field++) {
        g.fields[reading->inputs[field]] = field;
        g.is_binary[reading->inputs[field]] = true;
    }
    return g;
}

static void create_envelopes(fl_model_rows *rows, const fitline_figure *figure) {
    const fl_scatter *scatter = &rows->view.scatter;
    if (scatter->arrangement != FL_ALONG_NUMBER || fl_is_straight(&rows->view))
        return;
    size_t bins = scatter->colour_count <= FEW_COLOURS ? FINE_BINS : MANY_COLOURS_BINS;
    for (size_t r = 0; r < rows->response_count; r++)
        for (size_t colour = 0; colour < scatter->colour_count; colour++)
            rows->envelopes[r][colour] =
                fl_envelope_create(&rows->arena, figure->frame_count ? MOVING_BINS : bins);
}

static fitline_status read_rows(fl_model_rows *rows, fitline_data *data, const fitline_figure *figure,
                                bool ranks_residuals, const bool **is_binary, fitline_error *error) {
    gathering g = begin_gathering(rows);
    g.data = data;
    *is_binary = g.is_binary;
    for (size_t r = 0; r < rows->response_count; r++) {
        double sigma = fitline_model_summary(rows->model, r)->sigma;
        fl_sample_plan plan = fl_scatter_plan(&rows->view.scatter, figure, true,
                                              ranks_residuals && isfinite(sigma) ? sigma : 0);
        g.samplers[r] = fl_sampler_create(&rows->arena, &plan);
    }
    create_envelopes(rows, figure);
    FL_TRY(fl_arena_status(&rows->arena, error));
    FL_TRY(pass_over(&g, data, &figure->options.run, error));
    for (size_t r = 0; r < rows->response_count; r++) {
        rows->scatters[r] = rows->view.scatter;
        rows->scatters[r].response = rows->model->solution.responses[r].label;
        rows->scatters[r].sample = fl_sampler_finish(g.samplers[r], &rows->arena);
    }
    if (rows->scatters[0].sample.total == 0)
        return fl_fail(error, FITLINE_BAD_DATA, "there is no complete row to draw");
    rows->mean_weight = g.weight_sum / (double)rows->scatters[0].sample.total;
    return fl_arena_status(&rows->arena, error);
}

/* The sample of the first pass places the bins. */
static fitline_status bin_rows(fl_model_rows *rows, fitline_data *data, const fitline_run *run,
                               fitline_error *error) {
    const fl_scatter *scatter = rows->scatters;
    if (!rows->model->solution.family || scatter->sample.total <= FL_SAMPLE_ROWS ||
        scatter->arrangement == FL_ALONG_CATEGORY)
        return FITLINE_OK;
    gathering g = begin_gathering(rows);
    for (size_t r = 0; r < rows->response_count; r++)
        rows->means[r] = fl_binned_means_create(&rows->arena, &rows->scatters[r]);
    FL_TRY(fl_arena_status(&rows->arena, error));
    return pass_over(&g, data, run, error);
}

fitline_status fl_model_rows_read(fl_model_rows *rows, fitline_data *data, const fitline_figure *figure,
                                  size_t most_responses, bool ranks_residuals, fitline_error *error) {
    const bool *is_binary;
    rows->response_count = fl_min(fitline_model_response_count(rows->model), most_responses);
    FL_TRY(read_rows(rows, data, figure, ranks_residuals, &is_binary, error));
    if (!fl_is_flat(&rows->view.scatter)) {
        fl_model_view view = fl_view_design(&rows->arena, &rows->source.design, data, is_binary);
        FL_TRY(fl_arena_status(&rows->arena, error));
        if (fl_is_flat(&view.scatter)) {
            rows->view = view;
            FL_TRY(read_rows(rows, data, figure, ranks_residuals, &is_binary, error));
        }
    }
    return bin_rows(rows, data, &figure->options.run, error);
}
