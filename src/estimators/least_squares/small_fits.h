/* Summaries of many small fits at once, straight from their records. */
#ifndef FL_ESTIMATORS_LEAST_SQUARES_SMALL_FITS_H
#define FL_ESTIMATORS_LEAST_SQUARES_SMALL_FITS_H

#include "inference/summarize.h"
#include "inference/tails.h"
#include "moments/records.h"

enum { FL_SMALL_FITS = 64 };

/* One thread's means of summarising. */
typedef struct {
    const fl_group_records *records;
    const fl_kernels *kernels;
    const char *response;
    const char *const *terms;
    double level;
    fl_critical_values *critical_values;
    fl_tail_constants *t_constants, *f_constants;
} fl_small_fitter;

/* Fills a summary, and its coefficients, for each of up to FL_SMALL_FITS groups. A group that needs the
 * general solver, for a dependent column, an exact fit or too few rows, gets a summary of no rows. */
void fl_fit_small_groups(const fl_small_fitter *fitter, const uint32_t *codes, size_t count,
                         fitline_summary *summaries, fitline_coefficient *coefficients);

#endif
