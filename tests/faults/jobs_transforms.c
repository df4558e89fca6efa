#include "faults/steps.h"

JOB(learnt_transforms) {
    FL_TRY(fit(s, "y ~ ns(x, 2) + scale(Z) + cut(Z, 2)", (fitline_fit_options){0}, error));
    return save_load_and_predict(s, error);
}

JOB(transforms_learnt_by_group) {
    FL_TRY(fit(s, "y ~ I(x - median(x))", (fitline_fit_options){.by = "w"}, error));
    return save_load_and_predict(s, error);
}

JOB(lags_of_rows) {
    FL_TRY(fit(s, "diff(y) ~ lag(x, 0:1) + lead(town)", (fitline_fit_options){0}, error));
    return note_estimates(s);
}

JOB(lags_of_a_panel) {
    FL_TRY(fit(s, "y ~ lag(x, 2) | w", (fitline_fit_options){.panel = "w,day"}, error));
    return save_load_and_predict(s, error);
}
