#include "model/estimator.h"

fitline_status fl_estimator_require(const fl_estimator *estimator, fl_feature feature, fitline_error *error) {
    static const char *const lacks[FL_FEATURE_COUNT] = {
        [FL_STANDARD_ERRORS] = "has no standard errors, tests or intervals",
        [FL_LEVERAGE_CORRECTIONS] = "has no HC2 or HC3 errors",
        [FL_PREDICTION_INTERVALS] = "has no prediction intervals",
        [FL_ANOVA] = "has no analysis of variance",
        [FL_DIAGNOSTICS] = "has no diagnostics",
        [FL_ABSORBING] = "cannot absorb a factor with |",
        [FL_FITTING_MOMENTS] = "cannot be fitted from moments"};
    if (fl_estimator_has(estimator, feature))
        return FITLINE_OK;
    return fl_fail(error, FITLINE_BAD_CALL, "%s %s: %s", estimator->title, lacks[feature],
                   estimator->refusals[feature]);
}
