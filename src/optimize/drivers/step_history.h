/* The recent steps at a given rate, from which oscillation, growth and stalling are detected. */
#ifndef FL_OPTIMIZE_DRIVERS_STEP_HISTORY_H
#define FL_OPTIMIZE_DRIVERS_STEP_HISTORY_H

#include "optimize/search/search.h"

enum { FL_HISTORY_STEPS = 32 };

/* A run of steps. Each is twice as long as the one before, so that any slow oscillation comes to fit in one.
 */
typedef struct {
    double longest_move, path_length, lowest_value;
} fl_window;

typedef struct {
    const fl_search *search;
    /* The latest moves in a row that were above the rounding of the point, as a ring. */
    double lengths[FL_HISTORY_STEPS];
    uint32_t overshoots; /* a bit for each: it ended going uphill */
    int64_t move_count, last_move_step;
    int still_steps, rising_steps; /* in a row, up to now */

    fl_window window, former_window;
    int64_t window_end;
    double *window_start;
} fl_step_history;

/* A failure is recorded in the search's arena. */
fl_step_history fl_history_create(fl_search *search);

/* Notes the step from the search's `trial` to its `now`. */
void fl_history_add(fl_step_history *history);

/* At the end of a window, starts the next; and says whether the steps went to and fro, and no less. */
bool fl_history_finds_cycle(fl_step_history *history);

/* By what factor the latest moves have grown each step; 0 if that is not known. */
double fl_history_growth(const fl_step_history *history);
bool fl_history_overshoots(const fl_step_history *history);

#endif
