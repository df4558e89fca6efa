#include "estimators/robust/robust.h"

static void find_residuals(const void *context, const fl_strip *strip) {
    const fl_robust *fit = context;
    double *residuals = fit->residuals + strip->first;
    fl_copy(residuals, fl_strip_column(strip, fit->terms), strip->count);
    fl_strip_subtract_fit(strip, fit->point, residuals);
}

fitline_status fl_robust_residuals(fl_robust *fit, fitline_error *error) {
    return fl_sweep_run(&fit->sweep, find_residuals, fit, false, error);
}
