/* Models side by side, as a table: each estimate over its standard error, and then what describes each fit.
 */
#include "base/spelling.h"
#include "output/comparison.h"
#include "output/summary.h"
#include "output/table.h"

enum { USUAL_DIGITS = 3, MOST_STARS = 4 };

static const double USUAL_STAR_LEVELS[] = {0.05, 0.01, 0.001};

typedef struct {
    const fl_comparison *comparison;
    fl_table table;
    bool is_csv; /* each row then says which statistic it holds, and has nothing but numbers for it */
    int digits;
    const double *star_levels;
    size_t star_count;
} builder;

static void begin_row(builder *b, const char *label, const char *statistic) {
    fl_table_add_text(&b->table, label);
    if (b->is_csv)
        fl_table_add_text(&b->table, statistic);
}

static int stars_of(const builder *b, double p) {
    int stars = 0;
    for (size_t i = 0; i < b->star_count; i++)
        stars += p < b->star_levels[i];
    return stars;
}

typedef enum { ESTIMATES, ERRORS, P_VALUES } line_kind;

static void add_line(builder *b, const fl_compared_row *row, line_kind kind) {
    static const char *const statistics[] = {"estimate", "std_error", "p_value"};
    begin_row(b, kind == ESTIMATES || b->is_csv ? row->label : "", statistics[kind]);
    for (size_t column = 0; column < b->comparison->column_count; column++) {
        const fitline_coefficient *c = row->cells[column];
        if (c && kind == ESTIMATES)
            fl_table_add_estimate(&b->table, c->estimate, b->digits, stars_of(b, c->p_value));
        else if (c && kind == P_VALUES)
            fl_table_add_p_value(&b->table, c->p_value);
        else if (c && isfinite(c->std_error))
            fl_table_add_error(&b->table, c->std_error, b->digits);
        else
            fl_table_add_text(&b->table, "");
    }
}

/* Returns whether any has a standard error. */
static bool add_estimates(builder *b) {
    const fl_comparison *c = b->comparison;
    bool has_any_errors = false;
    for (const fl_compared_row *row = c->rows; row < c->rows + c->row_count; row++) {
        bool has_errors = false;
        for (size_t column = 0; column < c->column_count; column++)
            has_errors |= row->cells[column] && isfinite(row->cells[column]->std_error);
        add_line(b, row, ESTIMATES);
        if (has_errors)
            add_line(b, row, ERRORS);
        if (has_errors && b->is_csv)
            add_line(b, row, P_VALUES);
        has_any_errors |= has_errors;
    }
    return has_any_errors;
}

/* ---- What describes each fit ---- */

/* NULL if there is nothing to say. */
typedef const char *describer(fl_arena *arena, const fl_compared_column *column);

static const char *response_of(fl_arena *arena, const fl_compared_column *column) {
    (void)arena;
    return column->response;
}

static const char *estimator_of(fl_arena *arena, const fl_compared_column *column) {
    const fl_solution *solution = &column->model->solution;
    if (solution->family)
        return fl_arena_format(arena, "%s, %s", solution->family->name, fl_link_name(solution->link));
    return column->estimate ? column->estimate->method : NULL;
}

static const char *weights_of(fl_arena *arena, const fl_compared_column *column) {
    (void)arena;
    return column->model->spec.weights;
}

static const char *errors_of(fl_arena *arena, const fl_compared_column *column) {
    const fitline_summary *s = column->summary;
    const char *const *clusters = column->model->spec.clusters;
    if (!fl_estimator_has(column->model->estimator, FL_STANDARD_ERRORS))
        return NULL;
    if (clusters[0])
        return fl_arena_format(arena, "by %s%s%s", clusters[0], clusters[1] ? " and " : "",
                               clusters[1] ? clusters[1] : "");
    if (s->errors == FITLINE_CLASSICAL)
        return "classical";
    fl_text text = {0};
    fl_text_add_errors(&text, column->model, s);
    return fl_text_finish(&text, arena);
}

/* Only if there is something to say of some column. */
static void add_descriptions(builder *b, const char *label, describer *describe, const char *otherwise) {
    const fl_comparison *c = b->comparison;
    bool is_wanted = false;
    for (size_t i = 0; i < c->column_count; i++)
        is_wanted |= describe(c->arena, &c->columns[i]) != NULL;
    if (is_wanted)
        begin_row(b, label, "");
    for (size_t i = 0; i < c->column_count && is_wanted; i++) {
        const char *text = describe(c->arena, &c->columns[i]);
        fl_table_add_text(&b->table, text ? text : otherwise);
    }
}

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

static fitline_status add_absorbed(builder *b, fitline_error *error) {
    const fl_comparison *c = b->comparison;
    const char **lists[FL_MAX_COMPARED_COLUMNS];
    fl_names all = {.arena = c->arena};
    for (size_t i = 0; i < c->column_count; i++) {
        FL_TRY(fl_list_absorbed(c, c->columns[i].model, &lists[i], error));
        for (const char **name = lists[i]; *name; name++)
            fl_names_add(&all, *name, strlen(*name));
    }
    for (size_t k = 0; k < all.count; k++) {
        const char *label = fl_arena_format(c->arena, "%s fixed effects", all.entries[k].text);
        begin_row(b, label ? label : "", "");
        for (size_t i = 0; i < c->column_count; i++)
            fl_table_add_text(&b->table, is_among(all.entries[k].text, lists[i]) ? "yes" : "no");
    }
    return FITLINE_OK;
}

static double statistic_of(const fl_compared_column *column, size_t offset) {
    return *(const double *)(const void *)((const char *)column->summary + offset);
}

/* Only if some column has it. Returns whether all do. */
static bool add_statistic(builder *b, const char *label, size_t offset) {
    const fl_comparison *c = b->comparison;
    size_t present = 0;
    for (size_t i = 0; i < c->column_count; i++)
        present += isfinite(statistic_of(&c->columns[i], offset)) != 0;
    if (present > 0)
        begin_row(b, label, "");
    for (size_t i = 0; i < c->column_count && present > 0; i++) {
        double value = statistic_of(&c->columns[i], offset);
        if (isfinite(value))
            fl_table_add_estimate(&b->table, value, b->digits, 0);
        else
            fl_table_add_text(&b->table, "");
    }
    return present == c->column_count;
}

static fitline_status add_summaries(builder *b, fitline_error *error) {
    const fl_comparison *c = b->comparison;
    b->table.first_summary_row = fl_table_row_count(&b->table);
    add_descriptions(b, "Response", response_of, "");
    add_descriptions(b, "Estimator", estimator_of, "least squares");
    FL_TRY(add_absorbed(b, error));
    add_descriptions(b, "Weights", weights_of, "");
    add_descriptions(b, "Standard errors", errors_of, "");
    begin_row(b, "Observations", "");
    for (size_t i = 0; i < c->column_count; i++)
        fl_table_add_count(&b->table, c->columns[i].summary->n);
    bool all_have_r_squared = add_statistic(b, "R²", offsetof(fitline_summary, r_squared));
    add_statistic(b, "Adjusted R²", offsetof(fitline_summary, adj_r_squared));
    add_statistic(b, "Within R²", offsetof(fitline_summary, r_squared_within));
    if (!all_have_r_squared) {
        add_statistic(b, "Log-likelihood", offsetof(fitline_summary, log_likelihood));
        add_statistic(b, "AIC", offsetof(fitline_summary, aic));
    }
    return FITLINE_OK;
}

static void add_footnotes(builder *b, bool has_errors) {
    fl_text *notes = &b->table.footnotes;
    if (b->comparison->options.effects)
        fl_text_add(notes, "Average marginal effects.\n");
    if (has_errors)
        fl_text_add(notes, "Standard errors in parentheses.\n");
    for (size_t i = 0; i < b->star_count && has_errors; i++) {
        fl_text_repeat(notes, '*', i + 1);
        fl_text_format(notes, " p < %s%s", fl_show_number(b->star_levels[i], FL_DIGITS).text,
                       i + 1 < b->star_count ? ", " : "\n");
    }
}

static fitline_status read_options(builder *b, const fitline_table_options *o, fitline_error *error) {
    FL_TRY(fl_check_table_style(o, error));
    b->is_csv = o->format == FITLINE_TABLE_CSV;
    b->digits = o->digits ? o->digits : USUAL_DIGITS;
    b->star_levels = o->star_count ? o->star_levels : USUAL_STAR_LEVELS;
    b->star_count = o->star_count ? o->star_count : o->stars * FL_COUNT(USUAL_STAR_LEVELS);
    for (size_t i = 0; i < b->star_count; i++)
        if (i == MOST_STARS ||
            !(b->star_levels[i] > 0 && b->star_levels[i] < (i ? b->star_levels[i - 1] : 1)))
            return fl_fail(error, FITLINE_BAD_CALL,
                           "%s takes up to %d falling p-values, such as 0.1,0.05,0.01",
                           FL_OPTION(o->run.spelling, "star-levels"), MOST_STARS);
    return FITLINE_OK;
}

static fitline_status add_table(const fl_comparison *c, fl_text *out, fitline_error *error) {
    builder b = {.comparison = c};
    FL_TRY(read_options(&b, &c->options, error));
    b.table = (fl_table){.columns = c->column_count + 1 + b.is_csv,
                         .has_heading = true,
                         .name = "models",
                         .centres_columns = true};
    begin_row(&b, b.is_csv ? "term" : "", "statistic");
    for (size_t i = 0; i < c->column_count; i++)
        fl_table_add_text(&b.table, c->columns[i].name);
    add_footnotes(&b, add_estimates(&b));
    fitline_status status = add_summaries(&b, error);
    fl_table_finish(&b.table, fl_table_writer_for(c->options.format), out);
    return status == FITLINE_OK ? fl_arena_status(c->arena, error) : status;
}

static void add_json(const fl_comparison *c, fl_json *json) {
    fl_json_open_object(json, NULL);
    fl_json_open_array(json, "models");
    for (size_t i = 0; i < c->column_count; i++) {
        const fl_compared_column *column = &c->columns[i];
        fl_json_open_object(json, NULL);
        fl_json_add_string(json, "name", column->name);
        fl_json_add_string(json, "formula", column->model->spec.formula);
        fl_json_add_string(json, "response", column->summary->response);
        fl_json_add_summary(json, column->model, column->summary, column->estimate);
        fl_json_close_object(json);
    }
    fl_json_close_array(json);
    fl_json_close_object(json);
}

fitline_status fitline_models_write(const fitline_model *const *models, size_t count,
                                    const fitline_table_options *options, fitline_format format,
                                    const fitline_writer *writer, fitline_error *error) {
    fl_arena arena = {0};
    fl_comparison comparison;
    fl_text out = {0};
    fitline_status status = fl_compare_models(&arena, models, count, options, &comparison, error);
    if (status == FITLINE_OK && format == FITLINE_JSON)
        add_json(&comparison, &(fl_json){.out = &out});
    else if (status == FITLINE_OK)
        status = add_table(&comparison, &out, error);
    if (status == FITLINE_OK)
        status = fl_text_flush(&out, writer, error);
    fl_text_free(&out);
    fl_arena_free(&arena);
    return status;
}
