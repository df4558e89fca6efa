/* The statistics of a least-squares fit. */
#ifndef FL_ESTIMATORS_LEAST_SQUARES_STATISTICS_H
#define FL_ESTIMATORS_LEAST_SQUARES_STATISTICS_H

#include "inference/summarize.h"

/* Completes a summary that has its counts, but for F's p-value and the coefficients. */
static inline void fl_summarize_norms(fitline_summary *s, double residual, double explained,
                                      double log_weights) {
    double df = s->df_residual > 0 ? (double)s->df_residual : NAN, model_df = (double)s->f_df;
    residual = s->df_residual > 0 ? residual : 0;
    double total = hypot(residual, explained);
    fl_summarize_normal_errors(s, residual, log_weights);
    s->sse = fl_finite_or_nan(residual * residual);
    s->r_squared = (explained / total) * (explained / total);
    s->adj_r_squared = 1 - (residual / total) * (residual / total) * ((df + model_df) / df);
    double ratio = explained / s->sigma;
    s->f_statistic = fl_finite_or_nan(ratio * ratio / model_df);
}

#endif
