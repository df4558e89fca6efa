#include "faults/steps.h"

JOB(simulation) {
    const char *const definitions[] = {"g = choice(\"a\", \"b\")", "x = row / 4", "y = normal(x, 0.5)"};
    fitline_simulation wanted = {.definitions = definitions, .count = 3, .rows = 6, .run = s->run};
    FL_TRY(fitline_simulate(&wanted, FITLINE_TEXT, &s->writer, error));
    FL_TRY(fitline_simulate(&wanted, FITLINE_JSON, &s->writer, error));
    double values[3 * 6];
    FL_TRY(fitline_simulate_columns(&wanted, values, &s->writer, error));
    job_note(s, values, sizeof values);
    fitline_figure_options options = {.title = "A title", .run = s->run};
    FL_TRY(fitline_range_read("-0.5:2.5", &options.ranges[0], error));
    FL_TRY(fitline_figure_of_simulation(&wanted, &options, &s->figure, error));
    FL_TRY(write_figure(s, FITLINE_PICTURE_JSON, error));
    return write_figure(s, FITLINE_PICTURE_HTML, error);
}

JOB(drawn_data) {
    FL_TRY(open_table(s, error));
    fitline_figure_options options = {.run = s->run};
    FL_TRY(fitline_figure_of_data("y ~ x + town", s->data, NULL, &options, &s->figure, error));
    return write_figure(s, FITLINE_PICTURE_JSON, error);
}

JOB(drawn_fit) {
    FL_TRY(fit(s, "y ~ day + town", (fitline_fit_options){0}, error));
    FL_TRY(draw_fit(s, error));
    FL_TRY(write_figure(s, FITLINE_PICTURE_TEXT, error));
    job_path path = job_output(s, "fit.svg");
    FL_TRY(fitline_picture_format_of(path.text, &(fitline_picture_format){0}, error));
    return job_saved(s, &path, fitline_figure_save(s->figure, path.text, &s->drawing, error));
}

JOB(drawn_steps) {
    FL_TRY(fit(s, "y ~ factor(wday(day))", (fitline_fit_options){0}, error));
    return draw_fit(s, error);
}

JOB(event_study) {
    FL_TRY(fit(s, "y ~ i(firm, x)", (fitline_fit_options){0}, error));
    return draw_fit(s, error);
}

static fitline_status save_report(job_state *s, const char *formula, fitline_fit_options given,
                                  fitline_error *error) {
    FL_TRY(fit(s, formula, given, error));
    job_path path = job_output(s, "report.html");
    fitline_figure_options options = {.run = s->run};
    return job_saved(s, &path,
                     fitline_report_save(s->model, s->data, path.text, &options, &s->drawing, error));
}

JOB(report) {
    return save_report(s, "y ~ x", (fitline_fit_options){0}, error);
}

JOB(report_of_a_logistic_surface) {
    fitline_fit_options options = {.method.family = "binomial",
                                   .inference = {.effects = true, .ratios = true}};
    return save_report(s, "I(w > 1) ~ x + Z", options, error);
}
