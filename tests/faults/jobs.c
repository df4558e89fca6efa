#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "faults/job.h"
#include "support/check.h"

/* ---- Shared steps ---- */

static fitline_status open_table(job_state *s, fitline_error *error) {
    job_path path = job_input("table.csv");
    return fitline_data_from_files(&(const char *){path.text}, 1, NULL, &s->data, error);
}

static fitline_status fit(job_state *s, const char *formula, fitline_fit_options options,
                          fitline_error *error) {
    options.run = s->run;
    if (!s->data)
        FL_TRY(open_table(s, error));
    return fitline_fit(formula, s->data, &options, &s->model, error);
}

static fitline_status write_model(job_state *s, const fitline_model *model, fitline_error *error) {
    FL_TRY(fitline_model_write(model, FITLINE_TEXT, &s->writer, error));
    return fitline_model_write(model, FITLINE_JSON, &s->writer, error);
}

static fitline_status fit_and_write(job_state *s, const char *formula, fitline_fit_options options,
                                    fitline_error *error) {
    FL_TRY(fit(s, formula, options, error));
    return write_model(s, s->model, error);
}

static fitline_status save_load_and_predict(job_state *s, fitline_error *error) {
    job_path path = job_output(s, "model.json");
    FL_TRY(job_saved(s, &path, fitline_model_save(s->model, path.text, error)));
    FL_TRY(fitline_model_load(path.text, &s->other_model, error));
    fitline_predict_options options = {.run = s->run};
    return fitline_predict_write(s->other_model, s->data, &options, FITLINE_JSON, &s->writer, NULL, error);
}

static fitline_status draw_fit(job_state *s, fitline_error *error) {
    return fitline_figure_of_fit(s->model, s->data, &(fitline_figure_options){.run = s->run}, &s->figure,
                                 error);
}

static fitline_status write_figure(job_state *s, fitline_picture_format format, fitline_error *error) {
    return fitline_figure_write(s->figure, format, &s->drawing, &s->writer, error);
}

/* ---- Tables ---- */

static fitline_status several_files(job_state *s, fitline_error *error) {
    job_path plain = job_input("table.csv"), packed = job_input("table.csv.zst");
    fitline_csv_options options = {.missing = &(const char *){"?"}, .missing_count = 1, .thousands = "'"};
    FL_TRY(fitline_data_from_files((const char *[]){plain.text, packed.text}, 2, &options, &s->data, error));
    return fit_and_write(s, "Y ~ z + day + town", (fitline_fit_options){0}, error);
}

static fitline_status other_encoding(job_state *s, fitline_error *error) {
    job_path path = job_input("utf-16.csv");
    fitline_csv_options options = {.encoding = "utf-16le"};
    FL_TRY(fitline_data_from_files(&(const char *){path.text}, 1, &options, &s->data, error));
    return fit(s, "y ~ x", (fitline_fit_options){0}, error);
}

static fitline_status pipe_read_twice(job_state *s, fitline_error *error) {
    int ends[2];
    if (pipe(ends) != 0 || dprintf(ends[1], "x y\n1 2\n2 5\n3 5\n4 9\n") < 0)
        return fl_fail(error, FITLINE_BAD_CALL, "the test has no pipe");
    close(ends[1]);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    fitline_csv_options options = {.reread = true};
    fitline_status status = fitline_data_from_files(&(const char *){path}, 1, &options, &s->data, error);
    close(ends[0]);
    FL_TRY(status);
    return fit_and_write(s, NULL, (fitline_fit_options){.inference.errors = FITLINE_HC0}, error);
}

static fitline_status bytes_of_a_spreadsheet(job_state *s, fitline_error *error) {
    static const char table[] =
        "Größe;Ort;Preis\n1,5;Ko\u0308ln;2\n2,5;Köln;5\n3;서울;5\n4;서울;9,25\n5;\"a\nb\";8\n";
    FL_TRY(fitline_data_from_bytes("table", table, strlen(table), NULL, &s->data, error));
    return fit_and_write(s, "preis ~ größe + Ort", (fitline_fit_options){0}, error);
}

static fitline_status columns(job_state *s, fitline_error *error) {
    static const float x[] = {1, 2, 3, 4, 5};
    static const double y[] = {2, 5, 5, 9, 8};
    static const char *const g[] = {"a", "b", "a", "b", "a"};
    const fitline_column all[] = {{.name = "x", .type = FITLINE_FLOAT, .values = x},
                                  {.name = "g", .type = FITLINE_STRING, .values = g},
                                  {.name = "y", .values = y}};
    FL_TRY(fitline_data_from_columns(all, FL_COUNT(all), FL_COUNT(y), &s->data, error));
    FL_TRY(fit(s, NULL, (fitline_fit_options){0}, error));
    double values[3 * FL_COUNT(y)];
    fitline_predict_options options = {.interval = FITLINE_PREDICTION, .run = s->run};
    FL_TRY(fitline_predict(s->model, s->data, &options, values, FL_COUNT(y), NULL, error));
    job_note(s, values, sizeof values);
    return FITLINE_OK;
}

enum { LONG_ROWS = 150000 };
static double long_x[LONG_ROWS], long_y[LONG_ROWS];

__attribute__((constructor)) static void fill_long_columns(void) {
    uint64_t seed = 2;
    for (size_t i = 0; i < LONG_ROWS; i++) {
        long_x[i] = test_uniform(&seed);
        long_y[i] = 2 * long_x[i] + test_uniform(&seed);
    }
}

static fitline_status matrix_of_several_tasks(job_state *s, fitline_error *error) {
    fitline_matrix matrix = {.x = long_x, .y = long_y, .rows = LONG_ROWS, .columns = 1};
    FL_TRY(fitline_data_from_matrix(&matrix, &s->data, error));
    FL_TRY(fit(s, NULL, (fitline_fit_options){0}, error));
    job_note(s, &fitline_model_summary(s->model, 0)->sse, sizeof(double));
    return FITLINE_OK;
}

static void release_schema(struct ArrowSchema *schema) {
    schema->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    static struct ArrowSchema x = {.format = "g", .name = "x"}, g = {.format = "u", .name = "g"},
                              y = {.format = "g", .name = "y"};
    static struct ArrowSchema *children[] = {&x, &g, &y};
    (void)stream;
    *out = (struct ArrowSchema){
        .format = "+s", .n_children = 3, .children = children, .release = release_schema};
    return 0;
}

static void release_batch(struct ArrowArray *batch) {
    batch->release = NULL;
}

/* One batch, and then the end. */
static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    static const int32_t offsets[] = {0, 1, 2, 3, 4, 6, 7};
    static const void *xs[] = {NULL, long_x}, *gs[] = {NULL, offsets, "ababNAa"}, *ys[] = {NULL, long_y},
                      *none[] = {NULL};
    static struct ArrowArray x = {.length = 6, .n_buffers = 2, .buffers = xs},
                             g = {.length = 6, .n_buffers = 3, .buffers = gs},
                             y = {.length = 6, .n_buffers = 2, .buffers = ys};
    static struct ArrowArray *children[] = {&x, &g, &y};
    *out = (struct ArrowArray){.length = 6,
                               .n_buffers = 1,
                               .buffers = none,
                               .n_children = 3,
                               .children = children,
                               .release = stream->private_data ? NULL : release_batch};
    stream->private_data = children;
    return 0;
}

static void release_stream(struct ArrowArrayStream *stream) {
    stream->release = NULL;
}

static int open_stream(void *context, struct ArrowArrayStream *out) {
    (void)context;
    *out =
        (struct ArrowArrayStream){.get_schema = get_schema, .get_next = get_next, .release = release_stream};
    return 0;
}

static fitline_status fit_stream(job_state *s, fitline_arrow_options options, fitline_error *error) {
    struct ArrowArrayStream stream;
    open_stream(NULL, &stream);
    FL_TRY(fitline_data_from_arrow(&stream, &options, &s->data, error));
    return fit_and_write(s, NULL, (fitline_fit_options){.inference.errors = FITLINE_HC0}, error);
}

static fitline_status reopened_stream(job_state *s, fitline_error *error) {
    return fit_stream(s, (fitline_arrow_options){.reopen = open_stream}, error);
}

static fitline_status kept_stream(job_state *s, fitline_error *error) {
    return fit_stream(s, (fitline_arrow_options){.reread = true, .run = s->run}, error);
}

/* ---- Least squares ---- */

static fitline_status rich_formula(job_state *s, fitline_error *error) {
    const char *formula = "cbind(y, Z) ~ poly(x, 2) + log(x):town + I(2*x) + factor(w) + offset(w)";
    return fit_and_write(s, formula, (fitline_fit_options){.weights = "w", .where = "firm != \"f0\""}, error);
}

static fitline_status saved_model(job_state *s, fitline_error *error) {
    FL_TRY(fit(s, "y ~ poly(x, 2) + relevel(town, ref=\"Seoul\") + I(2*x)", (fitline_fit_options){0}, error));
    return save_load_and_predict(s, error);
}

static fitline_status predictions_and_scores(job_state *s, fitline_error *error) {
    FL_TRY(fit(s, "y ~ x + town", (fitline_fit_options){0}, error));
    fitline_predict_options options = {.interval = FITLINE_CONFIDENCE, .keep_columns = true, .run = s->run};
    FL_TRY(fitline_predict_write(s->model, s->data, &options, FITLINE_TEXT, &s->writer, NULL, error));
    fitline_score score;
    FL_TRY(fitline_model_score(s->model, s->data, &s->run, &score, error));
    FL_TRY(fitline_scores_write(&score, 1, FITLINE_TEXT, &s->writer, error));
    return fitline_scores_write(&score, 1, FITLINE_JSON, &s->writer, error);
}

static fitline_status tests_and_diagnostics(job_state *s, fitline_error *error) {
    fitline_inference_options inference = {.errors = FITLINE_HC3,
                                           .test = "x = 3, Z = 0",
                                           .covariance = true,
                                           .anova = true,
                                           .diagnostics = true};
    return fit_and_write(s, "y ~ x + Z + town", (fitline_fit_options){.inference = inference}, error);
}

static fitline_status newey_west_and_residuals(job_state *s, fitline_error *error) {
    FL_TRY(fit_and_write(s, "y ~ x", (fitline_fit_options){.inference.errors = FITLINE_NEWEY_WEST}, error));
    FL_TRY(fitline_residuals_write(s->model, s->data, &s->run, &s->writer, error));
    job_path path = job_output(s, "residuals.csv");
    return job_saved(s, &path, fitline_residuals_save(s->model, s->data, &s->run, path.text, error));
}

static fitline_status absorbed_and_clustered(job_state *s, fitline_error *error) {
    FL_TRY(fit_and_write(s, "y ~ x | firm", (fitline_fit_options){.inference.clusters = {"firm", "town"}},
                         error));
    return save_load_and_predict(s, error);
}

static fitline_status groups(job_state *s, fitline_error *error) {
    FL_TRY(open_table(s, error));
    fitline_fit_options options = {.run = s->run};
    FL_TRY(fitline_fit_groups("y ~ x + town", "w", s->data, &options, &s->groups, error));
    FL_TRY(fitline_groups_write(s->groups, FITLINE_TEXT, &s->run, &s->writer, error));
    FL_TRY(fitline_groups_write(s->groups, FITLINE_JSON, &s->run, &s->writer, error));
    return fitline_groups_write_csv(s->groups, &s->run, &s->writer, error);
}

static fitline_status groups_with_robust_errors(job_state *s, fitline_error *error) {
    FL_TRY(open_table(s, error));
    fitline_fit_options options = {.run = s->run, .inference.errors = FITLINE_HC1};
    FL_TRY(fitline_fit_groups("y ~ x", "w", s->data, &options, &s->groups, error));
    return fitline_groups_write_csv(s->groups, &s->run, &s->writer, error);
}

static fitline_status moments(job_state *s, fitline_error *error) {
    FL_TRY(open_table(s, error));
    FL_TRY(fitline_moments_create("y ~ x^2 + town", NULL, &s->moments, error));
    FL_TRY(fitline_moments_add(s->moments, s->data, &s->run, error));
    job_path path = job_output(s, "moments.json");
    FL_TRY(job_saved(s, &path, fitline_moments_save(s->moments, path.text, error)));
    FL_TRY(fitline_moments_load(path.text, &s->other_moments, error));
    FL_TRY(fitline_moments_merge(s->moments, s->other_moments, error));
    FL_TRY(fitline_moments_add(s->moments, s->data, &s->run, error));
    FL_TRY(fitline_moments_solve(s->moments, NULL, &s->model, error));
    return fitline_model_write(s->model, FITLINE_TEXT, &s->writer, error);
}

static int collect(void *text, const char *bytes, size_t size) {
    fl_text_add_bytes(text, bytes, size);
    return ((fl_text *)text)->failed ? ENOMEM : 0;
}

static fitline_status model_and_moments_as_bytes(job_state *s, fitline_error *error) {
    FL_TRY(open_table(s, error));
    FL_TRY(fitline_moments_create("y ~ x", NULL, &s->moments, error));
    FL_TRY(fitline_moments_add(s->moments, s->data, &s->run, error));
    const fitline_writer writer = {.write = collect, .context = &s->bytes};
    FL_TRY(fitline_moments_to_bytes(s->moments, &writer, error));
    FL_TRY(fitline_moments_from_bytes(s->bytes.bytes, s->bytes.size, &s->other_moments, error));
    FL_TRY(fitline_moments_solve(s->other_moments, NULL, &s->model, error));
    s->bytes.size = 0;
    FL_TRY(fitline_model_to_bytes(s->model, &writer, error));
    FL_TRY(fitline_model_from_bytes(s->bytes.bytes, s->bytes.size, &s->other_model, error));
    return write_model(s, s->other_model, error);
}

/* A caller may free some memory and call again, so a failure must leave a handle as it was, or refusing. */
#define TRY_TWICE(call) FL_TRY((call) == FITLINE_OK ? FITLINE_OK : (call))

static fitline_status moments_tried_again(job_state *s, fitline_error *error) {
    FL_TRY(open_table(s, error));
    fitline_fit_options first_rows = {.where = "x < 4"};
    FL_TRY(fitline_moments_create("y ~ x + town", &first_rows, &s->moments, error));
    FL_TRY(fitline_moments_create("y ~ x + town", &first_rows, &s->other_moments, error));
    TRY_TWICE(fitline_moments_add(s->other_moments, s->data, &s->run, error));
    TRY_TWICE(fitline_moments_merge(s->moments, s->other_moments, error));
    TRY_TWICE(fitline_moments_add(s->moments, s->data, &s->run, error));
    TRY_TWICE(fitline_moments_merge(s->moments, s->other_moments, error));
    TRY_TWICE(fitline_moments_solve(s->moments, NULL, &s->model, error));
    return write_model(s, s->model, error);
}

/* Adding the rows again doubles every sum. After a failure none may be doubled, unless solving is refused. */
static fitline_status moments_solved_after_a_failure(job_state *s, fitline_error *error) {
    FL_TRY(open_table(s, error));
    FL_TRY(fitline_moments_create("y ~ x + town", NULL, &s->moments, error));
    FL_TRY(fitline_moments_add(s->moments, s->data, &s->run, error));
    bool was_added = fitline_moments_add(s->moments, s->data, &s->run, error) == FITLINE_OK;
    FL_TRY(fitline_moments_solve(s->moments, NULL, &s->model, error));
    const fitline_summary *summary = fitline_model_summary(s->model, 0);
    const double copies = was_added ? 2 : 1,
                 each[] = {(double)summary->n / copies, (float)(summary->sse / copies)};
    job_note(s, each, sizeof each);
    return FITLINE_OK;
}

/* ---- Estimators ---- */

static fitline_status penalize(job_state *s, const char *formula, fitline_penalty_options options,
                               fitline_error *error) {
    options.run = s->run;
    FL_TRY(open_table(s, error));
    FL_TRY(fitline_fit_penalized(formula, s->data, &options, &s->model, error));
    return fitline_model_write(s->model, FITLINE_TEXT, &s->writer, error);
}

static fitline_status validated_lasso(job_state *s, fitline_error *error) {
    FL_TRY(penalize(s, "y ~ x + town", (fitline_penalty_options){.folds = 2}, error));
    FL_TRY(draw_fit(s, error));
    return write_figure(s, FITLINE_PICTURE_SVG, error);
}

static fitline_status wide_elastic_net(job_state *s, fitline_error *error) {
    fitline_penalty_options options = {
        .penalty = FITLINE_ELASTIC_NET, .fixed_lambda = true, .lambda = 0.5, .where = "x < 3"};
    return penalize(s, "y ~ x + Z + w + day + x:Z + x:w + Z:w + log(x)", options, error);
}

static fitline_status saved_ridge(job_state *s, fitline_error *error) {
    fitline_penalty_options options = {.penalty = FITLINE_RIDGE, .fixed_lambda = true, .lambda = 0.5};
    FL_TRY(penalize(s, "y ~ x + Z", options, error));
    FL_TRY(fitline_model_write(s->model, FITLINE_JSON, &s->writer, error));
    return save_load_and_predict(s, error);
}

static fitline_status fit_robust(job_state *s, fitline_robust_options options, fitline_error *error) {
    options.run = s->run;
    FL_TRY(open_table(s, error));
    FL_TRY(fitline_fit_robust("y ~ x + Z", s->data, &options, &s->model, error));
    return write_model(s, s->model, error);
}

static fitline_status quantiles(job_state *s, fitline_error *error) {
    const double taus[] = {0.25, 0.5};
    return fit_robust(s, (fitline_robust_options){.loss = FITLINE_QUANTILE, .taus = taus, .tau_count = 2},
                      error);
}

static fitline_status huber(job_state *s, fitline_error *error) {
    return fit_robust(s, (fitline_robust_options){.loss = FITLINE_HUBER, .weights = "w"}, error);
}

static fitline_status curve(job_state *s, fitline_error *error) {
    FL_TRY(open_table(s, error));
    fitline_curve_options options = {.start = "a=3,b=1", .run = s->run};
    FL_TRY(fitline_fit_curve("y ~ a * x^b", s->data, &options, &s->model, error));
    FL_TRY(write_model(s, s->model, error));
    return save_load_and_predict(s, error);
}

/* ---- Descent ---- */

static fitline_status open_cost(job_state *s, fitline_cost cost, fitline_error *error) {
    FL_TRY(open_table(s, error));
    fitline_cost_options options = {.cost = cost, .run = s->run};
    return fitline_objective_from_data("y ~ x", s->data, &options, &s->objective, error);
}

static fitline_status descend(job_state *s, fitline_descent_options options, fitline_error *error) {
    options.run = s->run;
    FL_TRY(fitline_minimize(s->objective, &options, &s->descent, error));
    FL_TRY(fitline_descent_write(s->descent, FITLINE_TEXT, &s->writer, error));
    return fitline_descent_write(s->descent, FITLINE_JSON, &s->writer, error);
}

static fitline_status explained_points(job_state *s, fitline_error *error) {
    FL_TRY(open_cost(s, FITLINE_MSE, error));
    double point[2], results[3];
    FL_TRY(fitline_objective_read_point(s->objective, "1.5,2", point, error));
    FL_TRY(fitline_objective_evaluate(s->objective, point, NULL, results, results + 1, error));
    job_note(s, results, sizeof results);
    fitline_points points = {.values = point, .count = 1, .explain = true};
    FL_TRY(fitline_objective_write(s->objective, &points, FITLINE_TEXT, &s->writer, error));
    return fitline_objective_write(s->objective, &points, FITLINE_JSON, &s->writer, error);
}

static fitline_status drawn_points(job_state *s, fitline_error *error) {
    FL_TRY(open_cost(s, FITLINE_MSE, error));
    fitline_points points = {.values = (const double[]){1, 2, 0, 3}, .count = 2};
    FL_TRY(fitline_figure_of_points(s->objective, &points, NULL, &s->figure, error));
    return write_figure(s, FITLINE_PICTURE_PNG, error);
}

static fitline_status grid(job_state *s, fitline_error *error) {
    FL_TRY(fitline_objective_from_expression("(x - 1.5)^2 + sin(x)", &s->objective, error));
    fitline_axis axis;
    FL_TRY(fitline_axis_read("0:3:0.5", &axis, error));
    fitline_grid_options options = {.axes = &axis, .axis_count = 1, .run = s->run};
    FL_TRY(fitline_grid_search(s->objective, &options, &s->grid, error));
    FL_TRY(fitline_grid_write(s->grid, FITLINE_TEXT, &s->writer, error));
    FL_TRY(fitline_grid_write(s->grid, FITLINE_JSON, &s->writer, error));
    FL_TRY(fitline_figure_of_grid(s->grid, NULL, &s->figure, error));
    return write_figure(s, FITLINE_PICTURE_PDF, error);
}

static fitline_status traced_batches(job_state *s, fitline_error *error) {
    FL_TRY(open_cost(s, FITLINE_MSE, error));
    job_path path = job_output(s, "trace.csv");
    fitline_descent_options options = {.rule = {.method = "adam", .rate = 0.1},
                                       .batch = 4,
                                       .fixed_steps = true,
                                       .steps = 3,
                                       .trace = path.text,
                                       .log = &s->writer,
                                       .log_every = 1,
                                       .run = s->run};
    return job_saved(s, &path, fitline_minimize(s->objective, &options, &s->descent, error));
}

static fitline_status batches_tried_again(job_state *s, fitline_error *error) {
    FL_TRY(open_cost(s, FITLINE_MSE, error));
    fitline_descent_options options = {
        .rule.rate = 0.01, .batch = 4, .fixed_steps = true, .steps = 2, .run = s->run};
    TRY_TWICE(fitline_minimize(s->objective, &options, &s->descent, error));
    return fitline_descent_write(s->descent, FITLINE_JSON, &s->writer, error);
}

static fitline_status unaided_descent(job_state *s, fitline_error *error) {
    FL_TRY(open_cost(s, FITLINE_SSE, error));
    return descend(s, (fitline_descent_options){0}, error);
}

static fitline_status absolute_cost(job_state *s, fitline_error *error) {
    FL_TRY(open_cost(s, FITLINE_MAE, error));
    return descend(s, (fitline_descent_options){0}, error);
}

static fitline_status several_starts(job_state *s, fitline_error *error) {
    FL_TRY(fitline_objective_from_expression("(x^2 - 2)^2 + abs(y - 1)", &s->objective, error));
    return descend(s, (fitline_descent_options){.rule.method = "lbfgs", .starts = 3}, error);
}

static double parabola(void *context, const double *point, double *gradient) {
    (void)context, (void)gradient;
    return (point[0] - 2) * (point[0] - 2);
}

static fitline_status animated_probes(job_state *s, fitline_error *error) {
    fitline_function function = {.size = 1, .evaluate = parabola, .lacks_gradient = true};
    FL_TRY(fitline_objective_from_function(&function, &s->objective, error));
    FL_TRY(descend(s, (fitline_descent_options){.rule.method = "axes", .probe = 1}, error));
    FL_TRY(fitline_figure_of_descents(&(const fitline_descent *){s->descent}, 1, NULL, &s->figure, error));
    FL_TRY(write_figure(s, FITLINE_PICTURE_SVG, error));
    /* The last script names the descriptors of its frames, which are not the same each time. */
    job_path path = job_output(s, "steps.GIF");
    return fitline_figure_save(s->figure, path.text, &s->drawing, error);
}

static fitline_status stepper(job_state *s, fitline_error *error) {
    double point[2] = {0};
    FL_TRY(fitline_stepper_create(2, &(fitline_rule){.rate = 0.1, .momentum = 0.5}, &s->stepper, error));
    FL_TRY(fitline_stepper_step(s->stepper, (const double[]){1, -1}, point, error));
    FL_TRY(fitline_stepper_set_rate(s->stepper, 0.01, error));
    fitline_matrix rows = {.x = long_x, .y = long_y, .rows = 50, .columns = 1};
    fitline_epoch_options options = {.batch = 8, .run = s->run};
    FL_TRY(fitline_stepper_epoch(s->stepper, &rows, &options, point, NULL, error));
    job_note(s, point, sizeof point);
    return FITLINE_OK;
}

/* ---- Simulations and figures ---- */

static fitline_status simulation(job_state *s, fitline_error *error) {
    const char *const definitions[] = {"g = choice(\"a\", \"b\")", "x = row / 4", "y = normal(x, 0.5)"};
    fitline_simulation wanted = {.definitions = definitions, .count = 3, .rows = 6, .run = s->run};
    FL_TRY(fitline_simulate(&wanted, FITLINE_TEXT, &s->writer, error));
    FL_TRY(fitline_simulate(&wanted, FITLINE_JSON, &s->writer, error));
    fitline_figure_options options = {.title = "A title", .run = s->run};
    FL_TRY(fitline_range_read("-0.5:2.5", &options.ranges[0], error));
    FL_TRY(fitline_figure_of_simulation(&wanted, &options, &s->figure, error));
    FL_TRY(write_figure(s, FITLINE_PICTURE_JSON, error));
    return write_figure(s, FITLINE_PICTURE_HTML, error);
}

static fitline_status drawn_fit(job_state *s, fitline_error *error) {
    FL_TRY(fit(s, "y ~ day + town", (fitline_fit_options){0}, error));
    FL_TRY(draw_fit(s, error));
    FL_TRY(write_figure(s, FITLINE_PICTURE_TEXT, error));
    job_path path = job_output(s, "fit.svg");
    return job_saved(s, &path, fitline_figure_save(s->figure, path.text, &s->drawing, error));
}

static fitline_status report(job_state *s, fitline_error *error) {
    FL_TRY(fit(s, "y ~ x", (fitline_fit_options){0}, error));
    job_path path = job_output(s, "report.html");
    fitline_figure_options options = {.run = s->run};
    return job_saved(s, &path,
                     fitline_report_save(s->model, s->data, path.text, &options, &s->drawing, error));
}

/* clang-format off */
#define JOB(function) {.name = #function, .run = (function)}
const job jobs[] = {
    JOB(several_files), JOB(other_encoding), JOB(pipe_read_twice), JOB(bytes_of_a_spreadsheet), JOB(columns),
    JOB(matrix_of_several_tasks), JOB(reopened_stream), JOB(kept_stream), JOB(rich_formula), JOB(saved_model),
    JOB(predictions_and_scores), JOB(tests_and_diagnostics), JOB(newey_west_and_residuals),
    JOB(absorbed_and_clustered), JOB(groups), JOB(groups_with_robust_errors), JOB(moments),
    JOB(model_and_moments_as_bytes), JOB(moments_tried_again), JOB(moments_solved_after_a_failure),
    JOB(validated_lasso), JOB(wide_elastic_net), JOB(saved_ridge), JOB(quantiles), JOB(huber), JOB(curve),
    JOB(explained_points), JOB(drawn_points), JOB(grid), JOB(traced_batches), JOB(batches_tried_again),
    JOB(unaided_descent), JOB(absolute_cost), JOB(several_starts), JOB(animated_probes), JOB(stepper),
    JOB(simulation), JOB(drawn_fit), JOB(report), {0}};
/* clang-format on */
