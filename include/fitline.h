/* fitline: linear regression and gradient descent.
 *
 * Every call that can fail returns a status and, if `error` is not NULL, explains the failure there.
 * A call that fails sets its `out` to NULL. Options may be NULL, which means the same as `{0}`.
 * Destroy functions accept NULL. Text is UTF-8. A statistic that has no meaning is NaN.
 *
 * The library keeps no global state. A handle serves one thread at a time, except through a const
 * pointer, which threads may share. */
#ifndef FITLINE_H
#define FITLINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FITLINE_VERSION "0.3.0"

#ifdef __cplusplus
extern "C" {
#endif

#include "fitline/basics.h"
#include "fitline/data.h"
#include "fitline/descent.h"
#include "fitline/estimators.h"
#include "fitline/figures.h"
#include "fitline/fit.h"
#include "fitline/linear.h"
#include "fitline/moments.h"
#include "fitline/options.h"
#include "fitline/pieces.h"
#include "fitline/predict.h"
#include "fitline/results.h"
#include "fitline/simulate.h"

#ifdef __cplusplus
}
#endif

#endif
