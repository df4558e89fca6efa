#include "optimize/search/settings.h"

#include "optimize/rules/schedule.h"

#include "base/spelling.h"

enum { MOST_NEIGHBOUR_VARIABLES = 15, MOST_STARTS = 1000000 };
static const double DEFAULT_TOLERANCE = 1e-8;
/* A search for the tolerance gives up after about this work, within these bounds on its steps. */
static const double PATIENT_WORK = 2e9, STEP_OVERHEAD = 100, FEWEST_STEPS = 100, MOST_STEPS = 1e7;

static fitline_status refuse(fitline_error *error, const char *reason) {
    return fl_fail(error, FITLINE_BAD_CALL, "%s", reason);
}

static bool is_amount(double value) {
    return isfinite(value) && value >= 0;
}

static fitline_status check_ranges(const fitline_descent_options *o, size_t size, fitline_error *error) {
    if (o->start && !fl_all_finite(o->start, size))
        return refuse(error, "the start must be finite");
    if (!is_amount(o->tolerance) || o->tolerance >= 1)
        return refuse(error, "the tolerance must be above 0 and below 1");
    if (!is_amount(o->probe) || !is_amount(o->spread))
        return refuse(error, "the probe and the spread must be numbers above 0");
    if (o->batch < 0 || o->starts < 0 || (o->fixed_steps && o->steps < 0))
        return refuse(error, "counts of rows, starts and steps cannot be negative");
    if (o->starts > MOST_STARTS)
        return fl_fail(error, FITLINE_BAD_CALL, "the limit on starts is %d", MOST_STARTS);
    if (o->log && o->log_every < 1)
        return refuse(error, "a log needs a line every 1 or more steps");
    return FITLINE_OK;
}

static fitline_status check_probing(const fl_search_settings *settings, size_t size, fitline_error *error) {
    const fitline_descent_options *o = &settings->options;
    if (!fl_is_probing(settings->method))
        return o->probe == 0 ? FITLINE_OK
                             : fl_fail(error, FITLINE_BAD_CALL, "%s goes with %s or axes",
                                       FL_OPTION(o->run.spelling, "probe"),
                                       FL_OPTION_AS(o->run.spelling, "method", "neighbours"));
    if (o->probe == 0)
        return fl_fail(error, FITLINE_BAD_CALL, "%s needs the size of its strides: add %s, say",
                       settings->method->name, FL_OPTION_AS(o->run.spelling, "probe", "0.1"));
    if (o->rule.rate != 0 || o->gradient.differences != FITLINE_AUTOMATIC)
        return fl_fail(error, FITLINE_BAD_CALL, "%s uses no gradient, and so no %s or %s",
                       settings->method->name, FL_OPTION(o->run.spelling, "rate"),
                       FL_OPTION(o->run.spelling, "gradient"));
    if (settings->method->family == FL_NEIGHBOURS && size > MOST_NEIGHBOUR_VARIABLES)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "each step would try 3^%zu neighbours; the limit is %d variables. Use %s", size,
                       MOST_NEIGHBOUR_VARIABLES, FL_OPTION_AS(o->run.spelling, "method", "axes"));
    return FITLINE_OK;
}

static fitline_status check_batches(const fl_search_settings *settings, const fitline_objective *objective,
                                    fitline_error *error) {
    const fitline_descent_options *o = &settings->options;
    if (o->batch == 0)
        return o->in_order
                   ? fl_fail(error, FITLINE_BAD_CALL, "%s goes with %s",
                             FL_OPTION(o->run.spelling, "in-order"), FL_OPTION(o->run.spelling, "batch"))
                   : FITLINE_OK;
    if (!objective->finite_sum)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "sgd and %s take rows of data, which a function does not have; use descend",
                       FL_OPTION(o->run.spelling, "batch"));
    if (settings->method->family != FL_RULE)
        return fl_fail(error, FITLINE_BAD_CALL, "%s compares whole costs, and so takes no %s",
                       settings->method->name, FL_OPTION(o->run.spelling, "batch"));
    if (o->gradient.differences != FITLINE_AUTOMATIC)
        return fl_fail(error, FITLINE_BAD_CALL, "batches use the automatic gradient; leave out %s",
                       FL_OPTION(o->run.spelling, "gradient"));
    return FITLINE_OK;
}

static double work_of_step(const fl_search_settings *settings, const fitline_objective *objective) {
    double size = (double)objective->size;
    double evaluations = settings->options.gradient.differences == FITLINE_AUTOMATIC ? 1 : 2 * size;
    if (settings->method->family == FL_COORDINATE)
        evaluations *= size;
    if (fl_is_probing(settings->method))
        evaluations = settings->method->family == FL_AXES ? 2 * size : pow(3, size);
    double work = STEP_OVERHEAD + evaluations * objective->work;
    if (settings->options.batch)
        work += objective->finite_sum->epoch_work(objective, settings->options.batch);
    return work;
}

fitline_status fl_resolve_settings(fitline_objective *objective, const fitline_descent_options *options,
                                   fl_search_settings *settings, fitline_error *error) {
    *settings = (fl_search_settings){.method = NULL};
    if (options)
        settings->options = *options;
    fitline_descent_options *o = &settings->options;
    const fl_kernels *kernels;
    FL_TRY(fl_kernels_select(&o->run, &kernels, error));
    FL_TRY(fl_find_method(&o->rule, &settings->method, error));
    FL_TRY(fl_resolve_gradient_options(options ? &options->gradient : NULL, &o->gradient, error));
    FL_TRY(check_ranges(o, objective->size, error));
    o->rule.method = settings->method->name;
    o->tolerance = o->tolerance == 0 ? DEFAULT_TOLERANCE : o->tolerance;
    settings->has_usual_batch = o->batch == 0 && settings->method->is_stochastic;
    o->batch = settings->has_usual_batch ? 1 : o->batch;
    if (o->standardize && !objective->finite_sum)
        return refuse(error, "only the cost of a formula has predictors to standardize");
    FL_TRY(fl_resolve_schedule(o, error));
    FL_TRY(check_probing(settings, objective->size, error));
    FL_TRY(check_batches(settings, objective, error));
    settings->kernels = kernels->descent;
    settings->step_work = work_of_step(settings, objective);
    settings->step_limit = (int64_t)fmin(fmax(PATIENT_WORK / settings->step_work, FEWEST_STEPS), MOST_STEPS);
    if (o->fixed_steps)
        settings->step_limit = o->steps;
    return objective->finite_sum ? objective->finite_sum->prepare(objective, o, error) : FITLINE_OK;
}
