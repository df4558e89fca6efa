/* The scatter of simulated data: its last numeric column against the others, coloured by its first of text.
 */
#include <string.h>

#include "base/vectors.h"
#include "plot/panels/scatter.h"
#include "simulate/recipe.h"

enum { BLOCK_ROWS = 1024 }; /* a multiple of FL_RANDOM_WORDS, as a recipe needs */

#define NO_COLUMN SIZE_MAX

typedef struct {
    fl_arena arena;
    const fitline_simulation *simulation;
    fitline_figure *figure;
    fl_recipe recipe;
    size_t response, text;              /* columns */
    size_t predictors[FL_LARGE_PANELS]; /* columns; with none, the axis is the text, or else the row */
    size_t predictor_count, left_out;
    uint32_t *groups; /* of each label */
    const char *levels[FL_MAX_COLOURS];
    size_t level_count;
    fl_scatter scatters[FL_LARGE_PANELS];
    fl_sampler *samplers[FL_LARGE_PANELS];
    size_t scatter_count;
} drawing;

static const char *name_of(const drawing *d, size_t column) {
    return d->recipe.columns.entries[column].text;
}

static void choose_columns(drawing *d) {
    const fl_recipe *recipe = &d->recipe;
    d->response = d->text = NO_COLUMN;
    for (size_t column = 0; column < recipe->columns.count; column++) {
        size_t slot = recipe->column_slots[column];
        if (slot > 0 && recipe->stages[slot - 1].is_text) {
            if (d->text == NO_COLUMN)
                d->text = column;
            continue;
        }
        if (d->response != NO_COLUMN && d->predictor_count < FL_LARGE_PANELS)
            d->predictors[d->predictor_count++] = d->response;
        else if (d->response != NO_COLUMN)
            d->left_out++;
        d->response = column;
    }
}

/* Marks the labels that the text column can take. Stages only read earlier ones, so one sweep back finds all.
 */
static void find_labels(const fl_recipe *recipe, bool *is_source, bool *is_taken) {
    for (size_t slot = recipe->stage_count; slot > 0; slot--) {
        const fl_recipe_stage *stage = &recipe->stages[slot - 1];
        for (size_t i = 0; i < stage->argument_count && is_source[slot]; i++)
            is_source[stage->arguments[i]] = true;
        if (!is_source[slot] || stage->kind != FL_COMPUTE)
            continue;
        const fl_instruction *only = &stage->program.steps[0];
        if (only->op == FL_OP_INPUT)
            is_source[only->input] = true;
        else
            is_taken[(size_t)only->constant] = true;
    }
}

/* In the order that a fit would give them, so that a level has one colour in both figures. */
static fitline_status number_levels(drawing *d, fitline_error *error) {
    const fl_names *labels = &d->recipe.labels;
    bool *is_source = FL_NEW(&d->arena, bool, d->recipe.stage_count + 1);
    bool *is_taken = FL_NEW(&d->arena, bool, labels->count);
    d->groups = FL_NEW(&d->arena, uint32_t, labels->count);
    FL_TRY(fl_arena_status(&d->arena, error));
    is_source[d->recipe.column_slots[d->text]] = true;
    find_labels(&d->recipe, is_source, is_taken);
    for (size_t i = 0; i < labels->count; i++)
        d->level_count += is_taken[i];
    if (d->level_count > FL_MAX_COLOURS)
        d->text = NO_COLUMN;
    for (size_t i = 0; i < labels->count && d->text != NO_COLUMN; i++) {
        if (!is_taken[i])
            continue;
        for (size_t k = 0; k < labels->count; k++)
            d->groups[i] += is_taken[k] && strcmp(labels->entries[k].text, labels->entries[i].text) < 0;
        d->levels[d->groups[i]] = labels->entries[i].text;
    }
    return FITLINE_OK;
}

static fl_scatter scatter_of(drawing *d, size_t index) {
    fl_scatter scatter = {.response = name_of(d, d->response), .colour_count = 1};
    scatter.axes[0].title = d->predictor_count ? name_of(d, d->predictors[index]) : "row";
    if (d->predictor_count == 2)
        scatter.axes[1].title = name_of(d, d->predictors[1]);
    if (d->text == NO_COLUMN)
        return scatter;
    if (d->predictor_count == 0) {
        scatter.arrangement = FL_ALONG_CATEGORY;
        scatter.axes[0] = (fl_axis){.title = name_of(d, d->text),
                                    .scale = FL_CATEGORIES,
                                    .categories = d->levels,
                                    .category_count = d->level_count};
        return scatter;
    }
    scatter.colour_count = d->level_count;
    for (size_t i = 0; i < scatter.colour_count; i++)
        scatter.colour_names[i] = fl_arena_format(&d->arena, "%s = %s", name_of(d, d->text), d->levels[i]);
    return scatter;
}

static fl_row row_of(const drawing *d, double *const *slots, size_t index, size_t i) {
    const size_t *slot_of = d->recipe.column_slots;
    fl_row row = {.number = (int64_t)slots[0][i] + 1};
    if (d->text != NO_COLUMN)
        row.group = d->groups[(size_t)slots[slot_of[d->text]][i]];
    double default_x = d->text != NO_COLUMN ? row.group : slots[0][i];
    row.fields[FL_ROW_X] = d->predictor_count ? slots[slot_of[d->predictors[index]]][i] : default_x;
    row.fields[FL_ROW_X2] = d->predictor_count == 2 ? slots[slot_of[d->predictors[1]]][i] : 0;
    row.fields[FL_ROW_Y] = slots[slot_of[d->response]][i];
    return row;
}

static bool are_finite(const fl_recipe *recipe, double *const *slots, size_t count) {
    bool all = true;
    for (size_t column = 0; column < recipe->columns.count; column++)
        for (size_t i = 0; i < count; i++)
            all &= fabs(slots[recipe->column_slots[column]][i]) < INFINITY;
    return all;
}

/* The rows depend on the seed alone, so they are made again rather than kept. */
static fitline_status sample_rows(drawing *d, fitline_error *error) {
    double **slots = FL_NEW(&d->arena, double *, d->recipe.stage_count + 1);
    for (size_t slot = 0; slots && slot <= d->recipe.stage_count; slot++)
        slots[slot] = fl_vector(&d->arena, BLOCK_ROWS);
    double *scratch = fl_vector(&d->arena, (d->recipe.depth + 1) * BLOCK_ROWS);
    fl_row *rows = FL_NEW(&d->arena, fl_row, BLOCK_ROWS);
    FL_TRY(fl_arena_status(&d->arena, error));
    const fitline_run *run = &d->figure->options.run;
    for (int64_t first = 0; first < d->simulation->rows; first += BLOCK_ROWS) {
        size_t count = fl_min(BLOCK_ROWS, (size_t)(d->simulation->rows - first));
        fl_run_recipe(&d->recipe, d->simulation->seed, first, count, slots, scratch);
        if (!are_finite(&d->recipe, slots, count))
            return fl_fail(error, FITLINE_BAD_DATA,
                           "a definition has no finite value, so it cannot be drawn");
        for (size_t index = 0; index < d->scatter_count; index++) {
            for (size_t i = 0; i < count; i++)
                rows[i] = row_of(d, slots, index, i);
            fl_sampler_add(d->samplers[index], rows, count);
        }
        if (run->progress && !run->progress(run->progress_context, first, d->simulation->rows))
            return fl_fail(error, FITLINE_CANCELLED, "cancelled");
    }
    return FITLINE_OK;
}

static fitline_status draw(drawing *d, fitline_error *error) {
    FL_TRY(fl_compile_recipe(&d->arena, d->simulation->definitions, d->simulation->count, &d->recipe, error));
    choose_columns(d);
    if (d->response == NO_COLUMN)
        return fl_fail(error, FITLINE_BAD_CALL, "a scatter needs a column of numbers");
    if (d->text != NO_COLUMN)
        FL_TRY(number_levels(d, error));
    d->scatter_count = fl_max(d->predictor_count, 1);
    for (size_t i = 0; i < d->scatter_count; i++) {
        d->scatters[i] = scatter_of(d, i);
        fl_sample_plan plan = fl_scatter_plan(&d->scatters[i], d->figure, false, 0);
        d->samplers[i] = fl_sampler_create(&d->arena, &plan);
    }
    FL_TRY(sample_rows(d, error));
    for (size_t i = 0; i < d->scatter_count; i++)
        d->scatters[i].sample = fl_sampler_finish(d->samplers[i], &d->arena);
    if (d->predictor_count == 2) {
        fl_scatter cloud = d->scatters[0];
        cloud.arrangement = FL_OVER_PLANE;
        fl_add_rows_panel(d->figure, &cloud);
    }
    for (size_t i = 0; i < d->scatter_count; i++)
        fl_add_rows_panel(d->figure, &d->scatters[i]);
    if (d->left_out)
        fl_figure_note(d->figure,
                       fl_figure_format(d->figure, "The first %d of %zu other numeric columns are shown.",
                                        FL_LARGE_PANELS, FL_LARGE_PANELS + d->left_out));
    return fl_arena_status(&d->arena, error);
}

fitline_status fitline_figure_of_simulation(const fitline_simulation *simulation,
                                            const fitline_figure_options *options, fitline_figure **out,
                                            fitline_error *error) {
    FL_TRY(fl_require_subject(simulation, out, error));
    drawing d = {.simulation = simulation};
    fitline_status status = fl_figure_create(options, "Simulated data", &d.figure, error);
    if (status == FITLINE_OK)
        status = draw(&d, error);
    if (status == FITLINE_OK) {
        fl_text definitions = {0};
        for (size_t i = 0; i < simulation->count; i++)
            fl_text_format(&definitions, "%s%s", i ? ";  " : "", simulation->definitions[i]);
        d.figure->caption = fl_figure_text(&d.figure->arena, fl_text_string(&definitions), FL_TITLE_COLUMNS);
        d.figure->arena.failed |= definitions.failed;
        fl_text_free(&definitions);
    }
    fl_arena_free(&d.arena);
    return fl_figure_finish(d.figure, status, out, error);
}
