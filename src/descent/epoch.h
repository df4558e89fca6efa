/* Passes of mini-batches over the rows of a cost. */
#ifndef FL_EPOCH_H
#define FL_EPOCH_H

#include "descent/search.h"

typedef struct {
    fl_search *search;
    fl_update update;
    fl_batches batches;
    fl_row_view view;
    uint32_t *order;
    uint64_t count; /* so far */
} fl_epochs;

/* With `is_standard`, the rule runs on standardised columns and the mean of residual times row, whatever
 * the cost. A failure is recorded in the search's arena. */
fl_epochs fl_epochs_create(fl_search *search, bool is_standard);

/* Leaves in the search's `trial` the point after one more pass from `now`, not yet evaluated. */
fitline_status fl_run_epoch(fl_epochs *epochs);

#endif
