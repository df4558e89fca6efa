#include "faults/steps.h"

JOB(rich_formula) {
    const char *formula = "cbind(y, Z) ~ poly(x, 2) + log(x):town + I(2*x) + factor(w) + offset(w)";
    return fit_and_write(s, formula, (fitline_fit_options){.weights = "w", .where = "firm != \"f0\""}, error);
}

JOB(saved_model) {
    FL_TRY(fit(s, "y ~ poly(x, 2) + relevel(town, ref=\"Seoul\") + I(2*x)", (fitline_fit_options){0}, error));
    return save_load_and_predict(s, error);
}

JOB(predictions_and_scores) {
    FL_TRY(fit(s, "y ~ x + town", (fitline_fit_options){0}, error));
    fitline_predict_options options = {.interval = FITLINE_CONFIDENCE, .keep_columns = true, .run = s->run};
    FL_TRY(fitline_predict_write(s->model, s->data, &options, FITLINE_TEXT, &s->writer, NULL, error));
    fitline_score score;
    FL_TRY(fitline_model_score(s->model, s->data, &s->run, &score, error));
    FL_TRY(fitline_scores_write(&score, 1, FITLINE_TEXT, &s->writer, error));
    return fitline_scores_write(&score, 1, FITLINE_JSON, &s->writer, error);
}

JOB(tests_and_diagnostics) {
    fitline_inference_options inference = {.errors = FITLINE_HC3,
                                           .test = "x = 3, Z = 0",
                                           .covariance = true,
                                           .anova = true,
                                           .diagnostics = true};
    return fit_and_write(s, "y ~ x + Z + town", (fitline_fit_options){.inference = inference}, error);
}

JOB(newey_west_and_residuals) {
    FL_TRY(fit_and_write(s, "y ~ x", (fitline_fit_options){.inference.errors = FITLINE_NEWEY_WEST}, error));
    FL_TRY(fitline_residuals_write(s->model, s->data, &s->run, &s->writer, error));
    job_path path = job_output(s, "residuals.csv");
    return job_saved(s, &path, fitline_residuals_save(s->model, s->data, &s->run, path.text, error));
}

JOB(absorbed_and_clustered) {
    FL_TRY(fit_and_write(s, "y ~ x | firm", (fitline_fit_options){.inference.clusters = {"firm", "town"}},
                         error));
    return save_load_and_predict(s, error);
}

JOB(absorbed_factors_and_instruments) {
    FL_TRY(fit_and_write(s, "y ~ 1 | firm + town | x ~ I(x^3)",
                         (fitline_fit_options){.inference.errors = FITLINE_HC1}, error));
    return save_load_and_predict(s, error);
}

JOB(absorbed_poisson_and_its_effects) {
    FL_TRY(fit_and_write(s, "abs(y) ~ x | firm + town", (fitline_fit_options){.method.family = "poisson"},
                         error));
    FL_TRY(fitline_fixed_effects_write(s->model, &s->writer, error));
    job_path path = job_output(s, "effects.csv");
    return job_saved(s, &path, fitline_fixed_effects_save(s->model, path.text, error));
}

JOB(groups) {
    FL_TRY(open_table(s, error));
    fitline_fit_options options = {.run = s->run};
    FL_TRY(fitline_fit_groups("y ~ x + town", "w", s->data, &options, &s->groups, error));
    FL_TRY(fitline_groups_write(s->groups, FITLINE_TEXT, &s->run, &s->writer, error));
    FL_TRY(fitline_groups_write(s->groups, FITLINE_JSON, &s->run, &s->writer, error));
    return fitline_groups_write_csv(s->groups, &s->run, &s->writer, error);
}

JOB(groups_with_robust_errors) {
    FL_TRY(open_table(s, error));
    fitline_fit_options options = {.run = s->run, .inference.errors = FITLINE_HC1};
    FL_TRY(fitline_fit_groups("y ~ x", "w", s->data, &options, &s->groups, error));
    return fitline_groups_write_csv(s->groups, &s->run, &s->writer, error);
}

JOB(groups_as_models) {
    FL_TRY(fit_and_write(s, "y ~ x", (fitline_fit_options){.by = "town", .method.name = "huber"}, error));
    const fitline_model *one;
    FL_TRY(fitline_groups_model(fitline_model_groups(s->model), 1, &one, error));
    FL_TRY(fitline_model_write_csv(one, &s->run, &s->writer, error));
    FL_TRY(fitline_residuals_write(s->model, s->data, &s->run, &s->writer, error));
    return save_load_and_predict(s, error);
}

JOB(small_groups_as_models) {
    FL_TRY(fit(s, "y ~ x", (fitline_fit_options){.by = "town"}, error));
    const fitline_model *one;
    TRY_TWICE(fitline_groups_model(fitline_model_groups(s->model), 2, &one, error));
    FL_TRY(write_model(s, one, error));
    FL_TRY(draw_fit(s, error));
    return save_load_and_predict(s, error);
}

JOB(results_as_numbers) {
    FL_TRY(fit(s, "y ~ x + town", (fitline_fit_options){0}, error));
    bool is_named[JOB_TABLE_COLUMNS];
    FL_TRY(fitline_fit_columns("y ~ log(x)", s->data, NULL, is_named, error));
    job_note(s, is_named, sizeof is_named);
    fitline_residual residuals[JOB_TABLE_ROWS] = {0};
    FL_TRY(fitline_residuals(s->model, 0, s->data, &s->run, residuals, error));
    job_note(s, residuals, sizeof residuals);
    fitline_predict_options options = {.run = s->run};
    return fitline_predict_stream(s->model, s->data, &options, &s->writer, NULL, error);
}

static fitline_status fit_by_name(job_state *s, fitline_options *options, fitline_error *error) {
    FL_TRY(fitline_options_set(options, "loss", "Quantile", error));
    FL_TRY(fitline_options_set(options, "tau", "0.25,0.5", error));
    FL_TRY(fitline_options_set_number(options, "tau", 0.75, error));
    FL_TRY(fitline_options_set(options, "where", "x > -1000", error));
    FL_TRY(fitline_options_set(options, "where", "x < 1000", error));
    FL_TRY(fitline_options_check(options, &s->run, error));
    return fit_and_write(s, "y ~ x", fitline_options_settings(options)->fit, error);
}

JOB(options_by_name) {
    fitline_options *options;
    FL_TRY(fitline_options_create("fit", FITLINE_AS_FLAGS, &options, error));
    fitline_status status = fit_by_name(s, options, error);
    fitline_options_destroy(options);
    return status;
}
