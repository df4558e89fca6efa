#include "plot/panels/model_view.h"

#include <string.h>

#include "plot/scene/colours.h"

static const char *const binary_levels[] = {"0", "1"};

/* The factor whose levels are the values of an input, if nothing else that predicts reads it; or FL_NONE. */
static size_t sole_factor_of(const fl_design *design, size_t input) {
    const fl_schema *schema = design->schema;
    for (size_t v = 0; v < schema->variable_count; v++)
        if ((schema->variables[v].uses & FL_PREDICTS) &&
            fl_program_reads(&schema->variables[v].program, input))
            return FL_NONE;
    size_t found = FL_NONE;
    for (size_t f = 0; f < fl_count_factors(design); f++) {
        const fl_factor *factor = fl_factor_at(schema, f);
        if (factor->text_input == input || fl_bare_input(&factor->program) == input)
            found = f;
        else if (fl_program_reads(&factor->program, input))
            return FL_NONE;
    }
    return found;
}

static bool is_read_twice(const fl_schema *schema, size_t input) {
    for (size_t other = 0; other < schema->input_count; other++)
        if (other != input && (schema->inputs[other].uses & FL_PREDICTS) &&
            strcmp(schema->inputs[other].name, schema->inputs[input].name) == 0)
            return true;
    return false;
}

/* True too if there is none. Of several, not every combination of levels has a fit. */
static bool shows_absorbed_factor(const fl_model_view *view) {
    bool is_shown = view->design->coding.absorbed.count == 0;
    for (size_t i = 0; i < view->factor_count && view->design->schema->absorbed_count == 1; i++)
        is_shown |= view->factors[i].factor == view->design->schema->factor_count;
    return is_shown;
}

/* Sorts the predictors into numbers and factors. Returns whether a place in a figure can stand for them all.
 */
static bool sort_predictors(fl_model_view *view, const bool *is_binary) {
    const fl_schema *schema = view->design->schema;
    bool is_complete = true;
    for (size_t input = 0; input < schema->input_count; input++) {
        if (!(schema->inputs[input].uses & FL_PREDICTS))
            continue;
        bool is_number = schema->inputs[input].field.kind == FL_NUMBER;
        bool has_room = view->number_count < FL_COUNT(view->numbers);
        bool may_be_factor = !is_number || schema->inputs[input].field.is_category;
        size_t factor = may_be_factor ? sole_factor_of(view->design, input) : FL_NONE;
        if (factor != FL_NONE && view->factor_count < FL_MAX_VIEW_FACTORS)
            view->factors[view->factor_count++] =
                (fl_view_factor){factor, input, fl_levels_at(view->design, factor)->count, 0};
        else if (is_binary && is_binary[input] && view->factor_count < FL_MAX_VIEW_FACTORS)
            view->factors[view->factor_count++] =
                (fl_view_factor){FL_NONE, input, FL_COUNT(binary_levels), 0};
        else if (factor == FL_NONE && is_number && has_room)
            view->numbers[view->number_count++] = input;
        else
            is_complete = false;
        is_complete = is_complete && !is_read_twice(schema, input);
    }
    return is_complete && shows_absorbed_factor(view);
}

static size_t combinations(const fl_model_view *view, size_t first_factor) {
    size_t count = 1;
    for (size_t i = first_factor; i < view->factor_count; i++)
        count *= view->factors[i].level_count;
    return count;
}

static const char *const *levels_of(const fl_model_view *view, const fl_view_factor *factor) {
    return factor->factor == FL_NONE ? binary_levels : fl_levels_at(view->design, factor->factor)->names;
}

static const char *level_in(const fl_model_view *view, const fl_view_factor *factor, size_t group) {
    return levels_of(view, factor)[group / factor->stride % factor->level_count];
}

/* Gives a colour to each combination of the levels of the factors from `first_factor` on. */
static void colour_levels(fl_arena *arena, fl_model_view *view, size_t first_factor) {
    fl_scatter *scatter = &view->scatter;
    scatter->colour_count = combinations(view, first_factor);
    for (size_t i = 0; i < view->factor_count; i++)
        view->factors[i].stride = combinations(view, i + 1);
    for (size_t colour = 0; colour < scatter->colour_count && first_factor < view->factor_count; colour++) {
        fl_text name = {0};
        for (size_t i = first_factor; i < view->factor_count; i++)
            fl_text_format(&name, "%s%s = %s", i > first_factor ? ", " : "",
                           fl_figure_text(arena, view->design->schema->inputs[view->factors[i].input].name,
                                          FL_NAME_COLUMNS),
                           level_in(view, &view->factors[i], colour));
        scatter->colour_names[colour] = fl_text_finish(&name, arena);
    }
}

/* The factor with the most levels goes along the axis, since colours run out sooner. */
static bool arrange_categories(fl_arena *arena, fl_model_view *view) {
    static const char *const everything[] = {"all rows"};
    for (size_t i = 1; i < view->factor_count; i++)
        if (view->factors[i].level_count > view->factors[0].level_count) {
            fl_view_factor larger = view->factors[i];
            view->factors[i] = view->factors[0];
            view->factors[0] = larger;
        }
    fl_axis *axis = &view->scatter.axes[0];
    *axis = (fl_axis){.title = "", .scale = FL_CATEGORIES, .categories = everything, .category_count = 1};
    if (view->factor_count > 0) {
        axis->title = view->design->schema->inputs[view->factors[0].input].name;
        axis->categories = levels_of(view, &view->factors[0]);
        axis->category_count = view->factors[0].level_count;
    }
    if (axis->category_count > FL_MAX_TICKS || combinations(view, 1) > FL_SERIES_COUNT)
        return false;
    view->scatter.arrangement = FL_ALONG_CATEGORY;
    colour_levels(arena, view, fl_min(1, view->factor_count));
    return true;
}

static bool arrange_numbers(fl_arena *arena, fl_model_view *view, const fitline_data *data) {
    bool has_crossed_surfaces = view->number_count > 1 && view->factor_count > 1; /* they hide one another */
    if (combinations(view, 0) > FL_MAX_COLOURS || has_crossed_surfaces)
        return false;
    for (size_t i = 0; i < view->number_count; i++) {
        const char *name = view->design->schema->inputs[view->numbers[i]].name;
        size_t column = fl_data_find(data, name);
        bool is_date = column < data->column_count && data->columns[column].is_date;
        view->scatter.axes[i] = (fl_axis){.title = name, .scale = is_date ? FL_DATES : FL_LINEAR};
    }
    view->scatter.arrangement = view->number_count == 1 ? FL_ALONG_NUMBER : FL_OVER_PLANE;
    colour_levels(arena, view, 0);
    return true;
}

/* Colour is then only a hint, and is given to the first factor that has few enough levels. */
static void arrange_fitted(fl_arena *arena, fl_model_view *view) {
    size_t first = 0;
    while (first < view->factor_count && view->factors[first].level_count > FL_SERIES_COUNT)
        first++;
    view->factor_count = first < view->factor_count;
    view->factors[0] = view->factors[view->factor_count ? first : 0];
    view->number_count = 0;
    view->scatter = (fl_scatter){.arrangement = FL_ALONG_FITTED};
    colour_levels(arena, view, 0);
}

fl_model_view fl_view_design(fl_arena *arena, const fl_design *design, const fitline_data *data,
                             const bool *is_binary) {
    fl_model_view view = {.design = design};
    bool is_arranged =
        sort_predictors(&view, is_binary) &&
        (view.number_count ? arrange_numbers(arena, &view, data) : arrange_categories(arena, &view));
    if (!is_arranged)
        arrange_fitted(arena, &view);
    return view;
}

static fitline_column factor_column(fl_arena *arena, const fl_model_view *view, const fl_view_factor *factor,
                                    const fl_row *places, size_t count) {
    const fl_input *input = &view->design->schema->inputs[factor->input];
    const char **names = FL_NEW(arena, const char *, count);
    double *numbers = FL_NEW(arena, double, count);
    for (size_t i = 0; i < count && names && numbers; i++) {
        names[i] = level_in(view, factor, places[i].group);
        fl_read_signed(names[i], &numbers[i]);
    }
    if (input->field.kind == FL_TEXT)
        return (fitline_column){.name = input->name, .type = FITLINE_STRING, .values = names};
    return (fitline_column){.name = input->name, .type = FITLINE_DOUBLE, .values = numbers};
}

bool fl_places_have_weights(const fl_model_view *view) {
    const fl_schema *schema = view->design->schema;
    for (size_t input = 0; input < schema->input_count; input++)
        if ((schema->inputs[input].uses & (FL_WEIGHS | FL_PREDICTS)) == FL_WEIGHS)
            return fl_bare_input(&schema->weights) == input;
    return true;
}

/* month() and its kin go by the clock of the rows' own zone. The number is the first column. */
static void give_local_times(fl_arena *arena, fitline_data *data, const fl_row *places, size_t count) {
    double *times = FL_NEW(arena, double, count);
    data->copied = FL_NEW(arena, fl_copied_column, data->column_count);
    if (!times || !data->copied)
        return;
    for (size_t i = 0; i < count; i++)
        times[i] = places[i].fields[FL_ROW_X] + places[i].fields[FL_ROW_ZONE];
    data->copied[0].local_times = times;
}

fitline_status fl_places_as_data(fl_arena *arena, const fl_model_view *view, const fl_row *places,
                                 size_t count, double weight, fitline_data **data, fitline_error *error) {
    const fl_schema *schema = view->design->schema;
    fitline_column columns[FL_COUNT(view->numbers) + FL_MAX_VIEW_FACTORS + 1];
    size_t width = 0;
    for (size_t i = 0; i < view->number_count; i++)
        columns[width++] = (fitline_column){.name = schema->inputs[view->numbers[i]].name,
                                            .values = &places->fields[FL_ROW_X + i],
                                            .stride = sizeof *places / sizeof(double)};
    for (size_t i = 0; i < view->factor_count; i++)
        columns[width++] = factor_column(arena, view, &view->factors[i], places, count);
    double *weights = FL_NEW(arena, double, count);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t i = 0; i < count; i++)
        weights[i] = weight;
    size_t weight_input = fl_bare_input(&schema->weights);
    bool lacks_weights = weight_input != FL_NONE && !(schema->inputs[weight_input].uses & FL_PREDICTS);
    /* A model of no predictors still needs a column, to have rows. */
    if (lacks_weights || width == 0)
        columns[width++] = (fitline_column){
            .name = lacks_weights ? schema->inputs[weight_input].name : "weight", .values = weights};
    FL_TRY(fitline_data_from_columns(columns, width, (int64_t)count, data, error));
    fl_arena_defer(arena, fl_owner_destroy, *data);
    if (!arena->failed && view->scatter.arrangement == FL_ALONG_NUMBER)
        give_local_times(arena, *data, places, count);
    return fl_arena_status(arena, error);
}

bool fl_has_levels_of_number(const fl_model_view *view) {
    const fl_schema *schema = view->design->schema;
    for (size_t f = 0; f < schema->factor_count; f++) {
        const fl_program *program = &schema->factors[f].program;
        if (fl_program_reads(program, view->numbers[0]) && !fl_program_is_condition(program))
            return true;
    }
    return false;
}

static bool has_product_of_variables(const fl_schema *schema) {
    for (const fl_term *term = schema->terms; term < schema->terms + schema->term_count; term++) {
        size_t variables = 0;
        for (size_t i = 0; i < term->count; i++)
            variables += fl_term_part(schema, term, i)->kind != FL_CONTRASTS;
        if (variables > 1)
            return true;
    }
    return false;
}

bool fl_is_straight(const fl_model_view *view) {
    const fl_schema *schema = view->design->schema;
    if (schema->spec.parameter_count > 0 || schema->spec.response_form != FL_LINEAR_RESPONSE)
        return false;
    for (size_t v = 0; v < schema->variable_count; v++)
        if ((schema->variables[v].uses & FL_PREDICTS) &&
            fl_bare_input(&schema->variables[v].program) == FL_NONE)
            return false;
    for (size_t i = 0; i < schema->part_count; i++)
        if (schema->parts[i].kind != FL_CONTRASTS && schema->parts[i].degree > 1)
            return false;
    for (size_t f = 0; f < schema->factor_count; f++)
        if (fl_program_reads(&schema->factors[f].program, view->numbers[0]))
            return false;
    return !has_product_of_variables(schema);
}
