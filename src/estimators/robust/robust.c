#include "estimators/robust/robust.h"

static void find_residuals(const void *context, const fl_sweep_block *block) {
    const fl_robust *fit = context;
    double *residuals = fit->residuals + block->first;
    fl_copy(residuals, fl_sweep_column(block, block->sweep->terms), block->count);
    fl_sweep_subtract_fit(block, fit->point, residuals);
}

fitline_status fl_robust_residuals(fl_robust *fit, fitline_error *error) {
    return fl_sweep_run(&fit->sweep, find_residuals, fit, false, error);
}
