/* The analysis of deviance: what each term takes off it, by fitting the model with and without the term. */
#ifndef FL_ESTIMATORS_GLM_DEVIANCE_TABLE_H
#define FL_ESTIMATORS_GLM_DEVIANCE_TABLE_H

#include "estimators/glm/maximum.h"
#include "model/model.h"

/* `whole` is the maximum of `likelihood` that the model holds. */
fitline_status fl_analyse_deviance(fl_arena *scratch, const fl_likelihood *likelihood,
                                   const fl_maximum *whole, fitline_anova_type type, fitline_model *model,
                                   fitline_error *error);

#endif
