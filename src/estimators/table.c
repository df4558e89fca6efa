#include "estimators/table.h"

#include <string.h>

#include "estimators/curve/curve.h"
#include "estimators/descent/descent.h"
#include "estimators/least_squares/least_squares.h"
#include "estimators/penalty/penalty.h"
#include "estimators/robust/losses.h"

static const fl_estimator *const estimators[] = {
    &fl_least_squares, &fl_ridge, &fl_lasso, &fl_elastic_net, &fl_absolute,
    &fl_quantile,      &fl_huber, &fl_curve, &fl_descent,
};

const fl_estimator *fl_find_estimator(const char *name) {
    for (size_t i = 0; i < FL_COUNT(estimators); i++)
        if (!name || strcmp(name, estimators[i]->name) == 0)
            return estimators[i];
    return NULL;
}
