#include "faults/steps.h"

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

JOB(explained_points) {
    FL_TRY(open_cost(s, FITLINE_MSE, error));
    double point[2], results[3];
    FL_TRY(fitline_objective_read_point(s->objective, "1.5,2", point, error));
    FL_TRY(fitline_objective_evaluate(s->objective, point, NULL, results, results + 1, error));
    job_note(s, results, sizeof results);
    fitline_points points = {.values = point, .count = 1, .explain = true};
    FL_TRY(fitline_objective_write(s->objective, &points, FITLINE_TEXT, &s->writer, error));
    return fitline_objective_write(s->objective, &points, FITLINE_JSON, &s->writer, error);
}

JOB(drawn_points) {
    FL_TRY(open_cost(s, FITLINE_MSE, error));
    fitline_points points = {.values = (const double[]){1, 2, 0, 3}, .count = 2};
    FL_TRY(fitline_figure_of_points(s->objective, &points, NULL, &s->figure, error));
    return write_figure(s, FITLINE_PICTURE_PNG, error);
}

JOB(grid) {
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

JOB(traced_batches) {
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

JOB(batches_tried_again) {
    FL_TRY(open_cost(s, FITLINE_MSE, error));
    fitline_descent_options options = {
        .rule.rate = 0.01, .batch = 4, .fixed_steps = true, .steps = 2, .run = s->run};
    TRY_TWICE(fitline_minimize(s->objective, &options, &s->descent, error));
    return fitline_descent_write(s->descent, FITLINE_JSON, &s->writer, error);
}

JOB(trained_model) {
    FL_TRY(open_table(s, error));
    fitline_cost_options cost = {.penalty = "ridge", .lambda = 0.1, .holdout = 0.3, .run = s->run};
    FL_TRY(fitline_objective_from_data("y ~ x", s->data, &cost, &s->objective, error));
    fitline_descent_options options = {.rule.rate = 0.1,
                                       .schedule.kind = FITLINE_COSINE_SCHEDULE,
                                       .standardize = true,
                                       .batch = 4,
                                       .fixed_steps = true,
                                       .steps = 2};
    FL_TRY(descend(s, options, error));
    FL_TRY(fitline_descent_model(s->descent, &s->model, error));
    FL_TRY(fitline_model_write(s->model, FITLINE_TEXT, &s->writer, error));
    return fitline_figure_of_descents(&(const fitline_descent *){s->descent}, 1, NULL, &s->figure, error);
}

JOB(drawn_function) {
    FL_TRY(fitline_objective_from_expression("x^4 - 3*x^2 + x", &s->objective, error));
    fitline_figure_options options = {.panels = "1", .labels = {"across"}, .equal_axes = true, .run = s->run};
    FL_TRY(fitline_figure_of_objective(s->objective, false, &options, &s->figure, error));
    return write_figure(s, FITLINE_PICTURE_JSON, error);
}

JOB(automatic_step_size) {
    FL_TRY(open_cost(s, FITLINE_SSE, error));
    return descend(s, (fitline_descent_options){0}, error);
}

JOB(absolute_cost) {
    FL_TRY(open_cost(s, FITLINE_MAE, error));
    return descend(s, (fitline_descent_options){0}, error);
}

JOB(log_loss) {
    FL_TRY(open_table(s, error));
    fitline_cost_options cost = {.cost = FITLINE_LOG_LOSS, .validation = s->data, .run = s->run};
    FL_TRY(fitline_objective_from_data("I(w > 1) ~ x + Z", s->data, &cost, &s->objective, error));
    FL_TRY(descend(s, (fitline_descent_options){.rule.rate = 0.1, .fixed_steps = true, .steps = 2}, error));
    return fitline_descent_model(s->descent, &s->model, error);
}

JOB(several_starts) {
    FL_TRY(fitline_objective_from_expression("(x^2 - 2)^2 + abs(y - 1)", &s->objective, error));
    return descend(s, (fitline_descent_options){.rule.method = "lbfgs", .starts = 3}, error);
}

static double parabola(void *context, const double *point, double *gradient) {
    (void)context, (void)gradient;
    return (point[0] - 2) * (point[0] - 2);
}

JOB(animated_probes) {
    fitline_function function = {.size = 1, .evaluate = parabola, .lacks_gradient = true};
    FL_TRY(fitline_objective_from_function(&function, &s->objective, error));
    FL_TRY(descend(s, (fitline_descent_options){.rule.method = "axes", .probe = 1}, error));
    FL_TRY(fitline_figure_of_descents(&(const fitline_descent *){s->descent}, 1, NULL, &s->figure, error));
    FL_TRY(write_figure(s, FITLINE_PICTURE_SVG, error));
    job_path path = job_output(s, "steps.GIF");
    return fitline_figure_save(s->figure, path.text, &s->drawing, error);
}

JOB(stepper) {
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
