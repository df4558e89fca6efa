#include "optimize/rules/schedule.h"

#include <inttypes.h>
#include <math.h>

#include "base/digits.h"
#include "base/spelling.h"

static const double USUAL_DROP = 0.1; /* StepLR's gamma */

static const char *const names[] = {[FITLINE_STEP_SCHEDULE] = "step",
                                    [FITLINE_EXPONENTIAL_SCHEDULE] = "exponential",
                                    [FITLINE_COSINE_SCHEDULE] = "cosine"};

static fitline_status lacks(const fitline_descent_options *o, const char *option, fitline_error *error) {
    return fl_fail(error, FITLINE_BAD_CALL, "%s needs %s",
                   FL_OPTION_AS(o->run.spelling, "schedule", names[o->schedule.kind]),
                   FL_OPTION(o->run.spelling, option));
}

fitline_status fl_resolve_schedule(fitline_descent_options *o, fitline_error *error) {
    fitline_schedule *s = &o->schedule;
    if ((unsigned)s->kind > FITLINE_COSINE_SCHEDULE || s->period < 0 ||
        !(s->gamma >= 0 && s->gamma < INFINITY))
        return fl_fail(error, FITLINE_BAD_CALL, "a schedule needs a known kind, and numbers above 0");
    if (s->kind == FITLINE_CONSTANT_RATE)
        return FITLINE_OK;
    if (o->rule.rate == 0)
        return lacks(o, "rate", error);
    if (!(s->min_rate >= 0 && s->min_rate <= o->rule.rate))
        return fl_fail(error, FITLINE_BAD_CALL, "%s must lie between 0 and the rate",
                       FL_OPTION(o->run.spelling, "min-rate"));
    if (s->kind == FITLINE_EXPONENTIAL_SCHEDULE)
        return s->gamma > 0 ? FITLINE_OK : lacks(o, "gamma", error);
    if (s->kind == FITLINE_STEP_SCHEDULE && s->gamma == 0)
        s->gamma = USUAL_DROP;
    if (s->kind == FITLINE_COSINE_SCHEDULE && s->period == 0 && o->fixed_steps)
        s->period = o->steps > 0 ? o->steps : 1;
    return s->period > 0 ? FITLINE_OK : lacks(o, "period", error);
}

double fl_scheduled_rate(const fitline_descent_options *o, int64_t step) {
    const fitline_schedule *s = &o->schedule;
    if (s->kind == FITLINE_COSINE_SCHEDULE) {
        double angle = M_PI * (double)step / (double)s->period;
        return s->min_rate + (o->rule.rate - s->min_rate) * (1 + cos(angle)) / 2;
    }
    if (s->kind == FITLINE_CONSTANT_RATE)
        return o->rule.rate;
    int64_t drops = s->kind == FITLINE_STEP_SCHEDULE ? step / s->period : step;
    return o->rule.rate * pow(s->gamma, (double)drops);
}

void fl_describe_schedule(fl_text *text, const fitline_descent_options *o) {
    const fitline_schedule *s = &o->schedule;
    const char *step = o->batch ? "epoch" : "step";
    if (s->kind == FITLINE_COSINE_SCHEDULE)
        fl_text_format(text, ", falling along a cosine to %s at %s %" PRId64,
                       fl_show_number(s->min_rate, 0).text, step, s->period);
    else if (s->kind == FITLINE_STEP_SCHEDULE && s->period > 1)
        fl_text_format(text, ", times %s every %" PRId64 " %ss", fl_show_number(s->gamma, 0).text, s->period,
                       step);
    else if (s->kind != FITLINE_CONSTANT_RATE)
        fl_text_format(text, ", times %s after each %s", fl_show_number(s->gamma, 0).text, step);
}
