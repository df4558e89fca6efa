#include "model/family.h"

#include <float.h>

#include "base/digits.h"
#include "base/unicode.h"
#include "base/vectors.h"

static const fl_glm_family families[] = {
    {"binomial", FL_BINOMIAL, FL_LOGIT, FL_BINARY_RESPONSE, .has_likelihood = true},
    {"poisson", FL_POISSON, FL_LOG, FL_LINKED_RESPONSE, .has_likelihood = true},
    {"gamma", FL_GAMMA, FL_INVERSE, FL_LINKED_RESPONSE, .estimates_dispersion = true, .has_likelihood = true},
    {"quasibinomial", FL_BINOMIAL, FL_LOGIT, FL_BINARY_RESPONSE, .estimates_dispersion = true},
    {"quasipoisson", FL_POISSON, FL_LOG, FL_LINKED_RESPONSE, .estimates_dispersion = true},
    {"multinomial", FL_BINOMIAL, FL_LOGIT, FL_CLASS_RESPONSE, .has_likelihood = true},
};

static const char *const link_names[] = {"logit", "probit", "cloglog", "log", "identity", "inverse"};

const fl_glm_family *fl_find_family(const char *name) {
    for (size_t i = 0; name && i < FL_COUNT(families); i++)
        if (strcmp(name, families[i].name) == 0)
            return &families[i];
    return NULL;
}

bool fl_find_link(const char *name, fl_link *link) {
    for (size_t i = 0; name && i < FL_COUNT(link_names); i++)
        if (strcmp(name, link_names[i]) == 0) {
            *link = (fl_link)i;
            return true;
        }
    return false;
}

const char *fl_link_name(fl_link link) {
    return link_names[link];
}

bool fl_family_takes(const fl_glm_family *family, fl_link link) {
    if (fl_is_multinomial(family))
        return link == FL_LOGIT;
    return family->distribution == FL_BINOMIAL ? link != FL_INVERSE : link >= FL_LOG;
}

double fl_link_of(fl_link link, double mean) {
    /* Tukey's lambda distribution gives the normal's quantile to two digits, which is enough for a start. */
    const double tukey_power = 0.14, tukey_scale = 4.91;
    switch (link) {
    case FL_LOGIT:
        return log(mean) - log1p(-mean);
    case FL_PROBIT:
        return tukey_scale * (pow(mean, tukey_power) - pow(1 - mean, tukey_power));
    case FL_CLOGLOG:
        return log(-log1p(-mean));
    case FL_LOG:
        return log(mean);
    default:
        return link == FL_IDENTITY ? mean : 1 / mean;
    }
}

double fl_link_bend(fl_link link, double predictor, double mean) {
    switch (link) {
    case FL_LOGIT:
        return 1 - 2 * mean;
    case FL_PROBIT:
        return -predictor;
    case FL_CLOGLOG:
        return fmax(-expm1(predictor), -DBL_MAX);
    case FL_LOG:
        return 1;
    default:
        return link == FL_IDENTITY ? 0 : -2 * mean;
    }
}

const char *fl_ratio_name(const fl_glm_family *family, fl_link link) {
    static const char *const of_means[] = {
        [FL_BINOMIAL] = "Risk ratio", [FL_POISSON] = "Rate ratio", [FL_GAMMA] = "Ratio of means"};
    if (link == FL_LOGIT || link == FL_CLOGLOG)
        return link == FL_LOGIT ? "Odds ratio" : "Hazard ratio";
    return link == FL_LOG ? of_means[family->distribution] : NULL;
}

enum { RESPONSE, WEIGHTS, TRIALS, OUTCOME_COLUMNS };

fl_outcomes fl_outcomes_create(fl_arena *arena, size_t block_rows) {
    size_t stride = block_rows + FL_MAX_LANES;
    return (fl_outcomes){.space = fl_vector(arena, OUTCOME_COLUMNS * stride), .stride = stride};
}

typedef struct {
    double least, most;
    const char *advice;
} range;

static const range ranges[] = {
    [FL_BINOMIAL] = {0, 1,
                     "a binomial response is 0 or 1, or a share between them; for counts write "
                     "cbind(successes, failures), or use the family poisson"},
    [FL_POISSON] = {0, DBL_MAX, "a Poisson response must be 0 or more"},
    [FL_GAMMA] = {DBL_MIN, DBL_MAX, "a gamma response must be above 0"}};
static const range count_range = {0, DBL_MAX, "successes and failures must be 0 or more"};

static fitline_status check_range(const fl_design_reading *reading, const fl_rows *rows, size_t variable,
                                  const range *allowed, fitline_error *error) {
    const double *values = rows->variables[variable];
    if (reading->reading->kernels->family->are_between(values, rows->count, allowed->least, allowed->most))
        return FITLINE_OK;
    size_t row = 0;
    while (values[row] >= allowed->least && values[row] <= allowed->most)
        row++;
    return fl_block_fail(rows->block, fl_rows_origin(rows, row), error, "'%s' is %s; %s",
                         fl_show(reading->design->schema->variables[variable].label).text,
                         fl_show_number(values[row], 0).text, allowed->advice);
}

static fitline_status read_trials(const fl_design_reading *reading, const fl_rows *rows, fl_outcomes *out,
                                  fitline_error *error) {
    const fl_schema *schema = reading->design->schema;
    FL_TRY(check_range(reading, rows, schema->responses->variable, &count_range, error));
    FL_TRY(check_range(reading, rows, schema->failures, &count_range, error));
    const double *successes = out->response, *failures = rows->variables[schema->failures];
    double *shares = out->space, *weights = shares + WEIGHTS * out->stride,
           *trials = shares + TRIALS * out->stride;
    for (size_t row = 0; row < rows->count; row++) {
        trials[row] = successes[row] + failures[row];
        shares[row] = successes[row] / fl_larger(trials[row], DBL_MIN);
        weights[row] = rows->weights ? trials[row] * rows->weights[row] : trials[row];
    }
    out->response = shares;
    out->weights = weights;
    out->trials = trials;
    return FITLINE_OK;
}

fitline_status fl_read_outcomes(const fl_glm_family *family, const fl_design_reading *reading,
                                const fl_design_rows *design_rows, fl_outcomes *out, fitline_error *error) {
    const fl_schema *schema = reading->design->schema;
    const fl_rows *rows = design_rows->rows;
    out->response = rows->variables[schema->responses->variable];
    out->weights = rows->weights;
    out->offset = schema->offset == FL_NONE ? NULL : rows->variables[schema->offset];
    if (schema->failures != FL_NONE)
        return read_trials(reading, rows, out, error);
    if (schema->class_part == FL_NONE)
        return check_range(reading, rows, schema->responses->variable, &ranges[family->distribution], error);
    uint32_t baseline = (uint32_t)reading->design->baselines[schema->class_part];
    for (size_t row = 0; row < rows->count; row++)
        out->space[row] = (int32_t)fl_rank_of_level(design_rows->classes[row], baseline);
    out->response = out->space;
    return FITLINE_OK;
}

fl_level_list fl_list_classes(fl_arena *arena, const fl_design *design) {
    const fl_schema *schema = design->schema;
    if (schema->class_part == FL_NONE)
        return (fl_level_list){0};
    const fl_level_list *levels = &design->coding.levels[schema->parts[schema->class_part].index];
    fl_level_list classes = {FL_NEW(arena, const char *, levels->count), levels->count};
    uint32_t baseline = (uint32_t)design->baselines[schema->class_part];
    for (uint32_t place = 0; place < levels->count && classes.names; place++)
        classes.names[fl_rank_of_level(place, baseline)] = levels->names[place];
    return classes;
}
