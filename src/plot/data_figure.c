/* The rows alone. A fit is made only to learn the formula's columns and levels. */
#include <string.h>

#include "estimators/descent/logistic_design.h"
#include "output/number_text.h"
#include "plot/panels/model_rows.h"

typedef struct {
    fitline_figure *figure;
    fitline_data *data;
    const char *where;
} drawing;

/* A response that least squares refuses may still be two classes. */
static fitline_status find_design(const drawing *d, const char *formula, fitline_model **model,
                                  fitline_error *error) {
    fitline_fit_options options = {.where = d->where, .run = d->figure->options.run};
    fitline_status status = fitline_fit(formula, d->data, &options, model, error);
    if (status != FITLINE_BAD_DATA)
        return status;
    fl_spec spec = {.formula = formula, .where = d->where};
    fitline_status second = fl_logistic_design(spec, d->data, &options.run, model, NULL);
    if (second == FITLINE_NO_MEMORY)
        return fl_no_memory(error);
    return second == FITLINE_OK ? FITLINE_OK : status;
}

static fitline_status read_rows(const drawing *d, const char *formula, fl_model_rows *rows,
                                fitline_error *error) {
    fitline_model *model;
    FL_TRY(find_design(d, formula, &model, error));
    fl_arena_defer(&rows->arena, fl_owner_destroy, model);
    FL_TRY(fl_arena_status(&rows->arena, error));
    return fl_model_rows_load(rows, model, d->data, d->figure, FL_LARGE_PANELS, false, error);
}

static fitline_status add_predictor(const drawing *d, const char *response, const char *predictor,
                                    fitline_error *error) {
    fl_model_rows rows = {0};
    const char *formula = fl_arena_format(&rows.arena, "%s ~ `%s`", response, predictor);
    fitline_status status = formula ? read_rows(d, formula, &rows, error) : fl_no_memory(error);
    if (status == FITLINE_OK && fl_is_flat(&rows.scatters[0]))
        fl_add_rows_panel(d->figure, &rows.scatters[0]);
    fl_arena_free(&rows.arena);
    return status;
}

static bool predicts(const fl_schema *schema, const char *column) {
    for (const fl_input *input = schema->inputs; column && input < schema->inputs + schema->input_count;
         input++)
        if ((input->uses & FL_PREDICTS) && strcmp(input->name, column) == 0)
            return true;
    return false;
}

/* Too many predictors for one panel get one each, in the table's order. */
static fitline_status add_each_predictor(const drawing *d, const fl_model_rows *rows, fitline_error *error) {
    size_t count = 0;
    for (size_t column = 0; column < d->data->column_count; column++) {
        const char *name = d->data->columns[column].name;
        if (!predicts(&rows->source.schema, name))
            continue;
        count++;
        if (d->figure->panel_count < FL_LARGE_PANELS)
            FL_TRY(add_predictor(d, rows->model->solution.responses->label, name, error));
    }
    if (d->figure->panel_count == 0)
        return fl_fail(error, FITLINE_BAD_DATA, "the predictors have too many levels to draw");
    if (d->figure->panel_count < count)
        fl_figure_note(d->figure, fl_figure_format(d->figure, "%zu of the %zu predictors are shown.",
                                                   d->figure->panel_count, count));
    if (rows->response_count > 1)
        fl_figure_note(d->figure, "The first response is shown.");
    return FITLINE_OK;
}

static fitline_status draw(const drawing *d, const char *formula, fl_model_rows *rows, fitline_error *error) {
    fitline_figure *figure = d->figure;
    FL_TRY(fl_data_keep(d->data, &figure->options.run, error));
    FL_TRY(read_rows(d, formula, rows, error));
    if (!figure->options.title)
        figure->title = fl_term_text(&figure->arena, rows->model->spec.formula, FL_TITLE_COLUMNS);
    int64_t count = rows->scatters[0].sample.total;
    figure->caption =
        fl_figure_format(figure, "%s row%s", fl_grouped_digits(figure, count), fl_plural(count));
    if (rows->scatters[0].arrangement == FL_ALONG_FITTED)
        return add_each_predictor(d, rows, error);
    for (size_t r = 0; r < rows->response_count; r++)
        fl_add_rows_panel(figure, &rows->scatters[r]);
    return FITLINE_OK;
}

fitline_status fitline_figure_of_data(const char *formula, fitline_data *data, const char *where,
                                      const fitline_figure_options *options, fitline_figure **out,
                                      fitline_error *error) {
    FL_TRY(fl_require_subject(data, out, error));
    drawing d = {.data = data, .where = where};
    FL_TRY(fl_figure_create(options, "", &d.figure, error));
    fl_model_rows rows = {0};
    fitline_status status = draw(&d, formula, &rows, error);
    fl_arena_free(&rows.arena);
    return fl_figure_finish(d.figure, status, out, error);
}
