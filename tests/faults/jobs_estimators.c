#include "faults/steps.h"

static fitline_status penalize(job_state *s, const char *formula, fitline_penalty_options options,
                               fitline_error *error) {
    options.run = s->run;
    FL_TRY(open_table(s, error));
    FL_TRY(fitline_fit_penalized(formula, s->data, &options, &s->model, error));
    return fitline_model_write(s->model, FITLINE_TEXT, &s->writer, error);
}

JOB(validated_lasso) {
    FL_TRY(penalize(s, "y ~ x + town", (fitline_penalty_options){.folds = 2}, error));
    FL_TRY(draw_fit(s, error));
    return write_figure(s, FITLINE_PICTURE_SVG, error);
}

JOB(wide_elastic_net) {
    fitline_penalty_options options = {
        .penalty = FITLINE_ELASTIC_NET, .fixed_lambda = true, .lambda = 0.5, .where = "x < 3"};
    return penalize(s, "y ~ x + Z + w + day + x:Z + x:w + Z:w + log(x)", options, error);
}

JOB(saved_ridge) {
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

JOB(quantiles) {
    const double taus[] = {0.25, 0.5};
    return fit_robust(s, (fitline_robust_options){.loss = FITLINE_QUANTILE, .taus = taus, .tau_count = 2},
                      error);
}

JOB(huber) {
    return fit_robust(s, (fitline_robust_options){.loss = FITLINE_HUBER, .weights = "w"}, error);
}

JOB(curve_without_start) {
    FL_TRY(open_table(s, error));
    fitline_curve_options options = {.weights = "w", .run = s->run};
    return fitline_fit_curve("y ~ a * exp(b * log(x))", s->data, &options, &s->model, error);
}

JOB(curve) {
    FL_TRY(open_table(s, error));
    fitline_curve_options options = {.start = "a=3,b=1", .run = s->run};
    FL_TRY(fitline_fit_curve("y ~ a * x^b", s->data, &options, &s->model, error));
    FL_TRY(write_model(s, s->model, error));
    return save_load_and_predict(s, error);
}

static fitline_status fit_family(job_state *s, const char *formula, fitline_fit_options options,
                                 fitline_error *error) {
    options.run = s->run;
    FL_TRY(open_table(s, error));
    FL_TRY(fitline_fit(formula, s->data, &options, &s->model, error));
    return fitline_model_write(s->model, FITLINE_JSON, &s->writer, error);
}

JOB(robust_poisson) {
    fitline_fit_options options = {.method.family = "poisson",
                                   .inference = {.errors = FITLINE_HC1, .anova = true}};
    FL_TRY(fit_family(s, "abs(y) ~ x + Z", options, error));
    return save_load_and_predict(s, error);
}

JOB(multinomial) {
    fitline_fit_options options = {.method.family = "multinomial",
                                   .inference = {.errors = FITLINE_HC0, .effects = true}};
    FL_TRY(fit_family(s, "town ~ Z", options, error));
    return save_load_and_predict(s, error);
}

JOB(penalized_logistic) {
    fitline_method_options method = {
        .name = "lasso", .family = "binomial", .fixed_lambda = true, .lambda = 0.05};
    return fit_family(s, "I(y > 18) ~ x + Z", (fitline_fit_options){.method = method}, error);
}
