/* Penalised generalised linear models of arrays. */
#include "base/digits.h"
#include "estimators/arrays/losses/fit.h"
#include "estimators/arrays/problems.h"

static const double LEAST_SHARE = 1e-10; /* where the intercept of a class that has no rows starts */

typedef struct {
    const char *name, *range;
    fl_loss_kind kind;
    fl_distribution distribution;
} family;

static const family FAMILIES[] = {{"binomial", "from 0 to 1", FL_FAMILY_LOSS, FL_BINOMIAL},
                                  {"multinomial", "the number of a class", FL_MULTINOMIAL_LOSS, FL_BINOMIAL},
                                  {"poisson", "0 or more", FL_FAMILY_LOSS, FL_POISSON},
                                  {"gamma", "above 0", FL_FAMILY_LOSS, FL_GAMMA}};

static const family *find_family(const char *name) {
    for (size_t i = 0; name && i < FL_COUNT(FAMILIES); i++)
        if (strcmp(name, FAMILIES[i].name) == 0)
            return &FAMILIES[i];
    return NULL;
}

static bool is_in_range(const fl_array_loss *l, double y) {
    if (l->kind == FL_MULTINOMIAL_LOSS)
        return y >= 0 && y < (double)l->outputs && y == (double)(int64_t)y;
    return l->distribution == FL_GAMMA ? y > 0 : y >= 0 && (l->distribution == FL_POISSON || y <= 1);
}

/* Checks the responses, and gives the fit that has no slopes. */
static fitline_status find_intercepts(const fl_array_loss *l, size_t rows, const family *f,
                                      double *intercepts, fitline_error *error) {
    double sum = 0;
    for (size_t i = 0; i < rows; i++) {
        if (!is_in_range(l, l->y[i]))
            return fl_fail(error, FITLINE_BAD_DATA, "y is %s in row %zu (from 0); a %s response must be %s",
                           fl_show_number(l->y[i], 0).text, i, f->name, f->range);
        if (l->kind == FL_MULTINOMIAL_LOSS)
            intercepts[(size_t)l->y[i]] += fl_loss_weight(l, i);
        sum += fl_loss_weight(l, i) * l->y[i];
    }
    if (l->kind != FL_MULTINOMIAL_LOSS)
        intercepts[0] = sum;
    for (size_t k = 0; k < l->outputs; k++) {
        double mean = intercepts[k] > 0 ? intercepts[k] / l->weight : LEAST_SHARE;
        bool is_logit = l->kind == FL_FAMILY_LOSS && l->distribution == FL_BINOMIAL;
        intercepts[k] = log(is_logit ? mean / fmax(1 - mean, LEAST_SHARE) : mean);
    }
    return FITLINE_OK;
}

/* The same may be added to every class. A ridge is least where they add up to 0, and a lasso has its own say.
 */
static void centre_classes(const fl_job *job, double *values, size_t count) {
    size_t classes = job->solutions;
    for (size_t j = 0; j < count; j++) {
        double mean = 0;
        for (size_t k = 0; k < classes; k++)
            mean += values[k * count + j] / (double)classes;
        for (size_t k = 0; k < classes; k++)
            values[k * count + j] -= mean;
    }
}

static fitline_status follow_alphas(fl_loss_fit *fit, fitline_error *error) {
    fl_job *job = fit->job;
    fl_loss_solver *s = &fit->solver;
    for (size_t first = 0; first < job->result->count; first += job->solutions) {
        double alpha =
            fl_job_alpha(job, first / job->solutions) * (job->options->sums_errors ? 1 : fit->loss.weight);
        s->l1 = alpha * fl_job_l1_ratio(job, 0);
        s->l2 = alpha * (1 - fl_job_l1_ratio(job, 0));
        FL_TRY(fl_loss_solver_run(s, error));
        FL_TRY(fl_loss_fit_record(fit, first, s->iterations, error));
        if (job->solutions > 1)
            centre_classes(job, job->intercepts + first, 1);
        if (job->solutions > 1 && s->l1 == 0)
            centre_classes(job, job->coefficients + first * job->size, job->size);
    }
    return FITLINE_OK;
}

static fitline_status fit_glm(fl_job *job, fitline_error *error) {
    const family *f = find_family(job->options->family);
    fl_loss_fit fit;
    FL_TRY(fl_job_check_one_ratio(job, error));
    if (job->options->alpha_count && !job->options->alphas)
        return fl_fail(error, FITLINE_BAD_CALL, "a generalised linear model needs its alphas listed");
    FL_TRY(fl_loss_fit_read(job, &fit, error));
    fit.loss.kind = f->kind;
    fit.loss.distribution = f->distribution;
    fit.loss.outputs = job->solutions;
    fit.loss.keeps_scores = fl_job_l1_ratio(job, 0) > 0;
    double *intercepts = fl_vector(&job->arena, job->solutions);
    FL_TRY(fl_arena_status(&job->arena, error));
    FL_TRY(find_intercepts(&fit.loss, job->rows, f, intercepts, error));
    FL_TRY(fl_job_reserve(job, fl_max(job->options->alpha_count, 1) * job->solutions, error));
    FL_TRY(fl_loss_fit_begin(&fit, intercepts, error));
    return follow_alphas(&fit, error);
}

fitline_status fitline_linear_glm(const fitline_linear_data *data, const fitline_linear_options *options,
                                  fitline_linear **out, fitline_error *error) {
    *out = NULL;
    const family *f = find_family(options ? options->family : NULL);
    if (!f)
        return fl_fail(error, FITLINE_BAD_CALL, "the family must be binomial, multinomial, poisson or gamma");
    size_t outputs = f->kind == FL_MULTINOMIAL_LOSS ? options->classes : 1;
    if (f->kind == FL_MULTINOMIAL_LOSS && (outputs < 2 || outputs > UINT16_MAX))
        return fl_fail(error, FITLINE_BAD_CALL, "a multinomial needs from 2 to %d classes", UINT16_MAX);
    return fl_job_run((fl_job){.data = data, .options = options, .solve = fit_glm, .solutions = outputs}, out,
                      error);
}
