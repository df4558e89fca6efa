#include "estimators/table.h"

#include <string.h>

#include "estimators/curve/curve.h"
#include "estimators/descent/descent.h"
#include "estimators/glm/glm.h"
#include "estimators/least_squares/least_squares.h"
#include "estimators/penalty/penalty.h"
#include "estimators/robust/losses.h"

static const fl_estimator *const estimators[] = {
    &fl_least_squares, &fl_ridge, &fl_lasso,   &fl_elastic_net,      &fl_absolute, &fl_quantile,
    &fl_huber,         &fl_curve, &fl_descent, &fl_logistic_descent, &fl_glm,      &fl_penalized_glm,
};

const fl_estimator *fl_find_estimator(const char *name) {
    for (size_t i = 0; i < FL_COUNT(estimators); i++)
        if (!name || strcmp(name, estimators[i]->name) == 0)
            return estimators[i];
    return NULL;
}

const fl_estimator *fl_choose_estimator(const fitline_method_options *options) {
    const fl_estimator *named = fl_find_estimator(options->name);
    if (!options->family || !named || named->has_family)
        return named;
    if (fl_find_penalty(options->name))
        return &fl_penalized_glm;
    return named == &fl_least_squares ? &fl_glm : NULL;
}
