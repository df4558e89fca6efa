/* The rows of a design, in any order, for the costs and steps that moments cannot give. */
#ifndef FL_ESTIMATORS_DESCENT_SAMPLES_H
#define FL_ESTIMATORS_DESCENT_SAMPLES_H

#include "fitline.h"
#include "kernels/descent_kernels.h"

typedef struct {
    const fl_descent_kernels *kernels;
    fl_row_block all;              /* `x` and `y` are set if the kernels can read the rows where they lie */
    const fitline_column *columns; /* else: the caller's arrays, of each column and then each response */
    int64_t incomplete;            /* rows that a copy left out for missing values */
} fl_samples;

/* Which rows, and in what units. */
typedef struct {
    const uint32_t *order;            /* NULL: as they come */
    const double *means, *deviations; /* of each column, to standardise by; NULL: as they are */
} fl_row_view;

static inline size_t fl_row_stride(size_t columns) {
    return fl_round_up(columns + 1, FL_MAX_LANES);
}

/* The columns, the responses and what follows them. */
static inline size_t fl_row_width(const fl_samples *rows) {
    return rows->all.columns + rows->all.responses + rows->all.has_weights + rows->all.has_offsets;
}

static inline bool fl_is_squared(fitline_cost cost) {
    return cost == FITLINE_MSE || cost == FITLINE_SSE || cost == FITLINE_HALF_MSE;
}

/* A row's loss has this times the slope that the kernels add up. */
static inline double fl_slope_factor(fitline_cost cost) {
    return fl_is_squared(cost) ? 2 : 1;
}

/* Roughly the nanoseconds of a pass. */
static inline double fl_pass_work(int64_t rows, size_t coefficients) {
    return 50 + (double)rows * (1 + (double)coefficients / 5);
}

/* Rows whose place is not yet set. */
fl_samples fl_samples_create(const fl_descent_kernels *kernels, size_t count, size_t columns,
                             size_t responses, bool has_intercept, fitline_cost cost);
/* Places them in the caller's arrays: one for each column, and then for each response. Borrows the list. */
void fl_samples_borrow(fl_samples *rows, const fitline_column *arrays);

/* The cost is this times the sum of the losses of so many residuals, or of residuals of this weight. */
double fl_loss_weight(fitline_cost cost, double residuals);
/* A pass whose updates follow the gradient of the cost. Its vectors are not yet set. */
fl_batches fl_batches_for(fitline_cost cost, size_t responses, int64_t batch, bool maximize);

/* The numbers below `count` in an order that depends on the seed and the epoch. */
void fl_shuffle(uint32_t *order, size_t count, uint64_t seed, uint64_t epoch);
fitline_status fl_check_shuffle(int64_t rows, fitline_error *error);

/* The doubles of the buffer that one block needs. */
size_t fl_block_buffer_size(const fl_samples *rows);

/* Up to a block of rows from place `first` in the view, which may be NULL. */
fl_row_block fl_samples_block(const fl_samples *rows, const fl_row_view *view, size_t first, size_t count,
                              double *buffer);

/* The kernel `row_sums` over every row, in parallel. `sums` may be NULL. Fails only for lack of memory. */
fitline_status fl_samples_sum(const fl_samples *rows, int threads, const double *point, double *loss,
                              double *sums);

/* The kernel `batch_steps` over every row. */
fitline_status fl_samples_pass(const fl_samples *rows, const fl_row_view *view, const fitline_run *run,
                               fl_batches *batches, fitline_error *error);

#endif
