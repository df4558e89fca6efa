#include "faults/steps.h"

JOB(marginal_and_partial_effects) {
    fitline_fit_options options = {
        .inference = {.effects = true, .anova = true, .anova_type = FITLINE_ANOVA_TYPE_3}};
    FL_TRY(fit_and_write(s, "y ~ poly(x, 2) * town + factor(w)", options, error));
    fitline_figure_options drawing = {.kind = FITLINE_PLOT_PARTIAL, .run = s->run};
    FL_TRY(fitline_figure_of_fit(s->model, s->data, &drawing, &s->figure, error));
    FL_TRY(write_figure(s, FITLINE_PICTURE_JSON, error));
    return save_load_and_predict(s, error);
}

JOB(tests_without_rows) {
    FL_TRY(fit(s, "y ~ x", (fitline_fit_options){0}, error));
    double covariance[2 * 2], errors[JOB_TABLE_ROWS];
    FL_TRY(fitline_model_covariance(s->model, 0, &s->run, covariance, error));
    job_note(s, covariance, sizeof covariance);
    FL_TRY(fitline_prediction_errors(s->model, s->data, &s->run, errors, JOB_TABLE_ROWS, error));
    job_note(s, errors, sizeof errors);
    fitline_test test;
    FL_TRY(fitline_model_test(s->model, 0, "1 / x", NULL, &test, error));
    return fitline_model_write_test(s->model, "2 * x = 1", NULL, FITLINE_JSON, &s->writer, error);
}

JOB(models_side_by_side) {
    FL_TRY(fit(s, "y ~ x * town | firm", (fitline_fit_options){.inference.test = "town:x"}, error));
    const fitline_model *models[] = {s->model, s->model};
    fitline_table_options options = {
        .stars = true, .drop = {(const char *[]){"town"}, 1}, .rename = {(const char *[]){"x=Size"}, 1}};
    for (; options.format <= FITLINE_TABLE_CSV; options.format++) {
        FL_TRY(fitline_models_write(models, FL_COUNT(models), &options, FITLINE_TEXT, &s->writer, error));
        FL_TRY(fitline_model_write_tables(s->model, &options, &s->writer, error));
    }
    FL_TRY(fitline_figure_of_models(models, FL_COUNT(models), &options, NULL, &s->figure, error));
    return write_figure(s, FITLINE_PICTURE_JSON, error);
}

JOB(closed_form) {
    return fit_and_write(s, "y ~ x + Z", (fitline_fit_options){.inference.explain = true}, error);
}

JOB(scores_and_residuals_of_a_family) {
    fitline_fit_options options = {.method.family = "poisson", .inference.clusters = {"firm"}};
    FL_TRY(fit(s, "abs(y) ~ x", options, error));
    fitline_score score;
    FL_TRY(fitline_model_score(s->model, s->data, &s->run, &score, error));
    FL_TRY(fitline_scores_write(&score, 1, FITLINE_TEXT, &s->writer, error));
    return fitline_residuals_write(s->model, s->data, &s->run, &s->writer, error);
}

JOB(folds_from_a_column) {
    fitline_fit_options options = {.method = {.name = "lasso", .fold_column = "firm"}};
    return fit_and_write(s, "y ~ x + Z", options, error);
}
