#include "optimize/drivers/driver.h"

#include <inttypes.h>

#include "base/digits.h"
#include "optimize/drivers/automatic_step_size.h"
#include "optimize/drivers/fixed_step_size.h"
#include "optimize/drivers/pattern_search.h"
#include "optimize/rules/schedule.h"

static void describe_method(fl_search *search) {
    const fitline_descent_options *options = &search->settings->options;
    fl_text *how = &search->how;
    fl_text_add(how, search->settings->method->title);
    if (options->rule.momentum != 0) {
        fl_text_add(how, options->rule.nesterov ? " with Nesterov momentum " : " with momentum ");
        fl_text_add_number(how, options->rule.momentum);
    }
    if (options->batch)
        fl_text_format(how, " on %s batches of %" PRId64 " row%s", options->in_order ? "ordered" : "shuffled",
                       options->batch, options->batch == 1 ? "" : "s");
    if (search->objective->unscaled)
        fl_text_add(how, search->objective->finite_sum->preconditioning);
    if (options->gradient.differences != FITLINE_AUTOMATIC)
        fl_text_format(how, ", by %s differences of %s",
                       options->gradient.differences == FITLINE_FORWARD ? "forward" : "central",
                       fl_show_number(options->gradient.h, 0).text);
    if (options->rule.rate != 0 || options->probe != 0) {
        fl_text_add(how, options->probe != 0 ? ", in strides of " : ", at the rate ");
        fl_text_add_number(how, options->rule.rate + options->probe);
    }
    fl_describe_schedule(how, options);
}

/* A cost that levels off for ever can pass for one with a minimum, once rounding hides its slope. */
static void explain_missing_minimum(fl_search *search) {
    const char *reason = search->convex ? search->convex->why_no_minimum(search->objective) : NULL;
    if (!reason)
        return;
    if (search->settings->options.fixed_steps) {
        fl_text_format(&search->verdict, " %s", reason);
        return;
    }
    fl_text_free(&search->verdict);
    fl_search_end(search, FITLINE_STOPPED, "%s", reason);
}

fitline_status fl_search_run(fl_search *search) {
    describe_method(search);
    FL_TRY(fl_search_count(search, 0));
    if (fl_is_probing(search->settings->method))
        FL_TRY(fl_run_pattern_search(search));
    else
        FL_TRY(search->settings->options.rule.rate != 0 ? fl_run_fixed_step_size(search)
                                                        : fl_run_automatic_step_size(search));
    fl_text_add(&search->how, ".");
    explain_missing_minimum(search);
    if (search->escapes)
        fl_text_format(&search->how, " It moved off %d flat point%s that %s no %s.", search->escapes,
                       search->escapes == 1 ? "" : "s", search->escapes == 1 ? "was" : "were",
                       fl_goal(search));
    bool failed = search->arena.failed || search->evaluator.status != FITLINE_OK;
    return failed ? fl_no_memory(search->error) : FITLINE_OK;
}
