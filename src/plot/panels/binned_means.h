/* The mean response of all the rows in each bin of a predictor. Many rows of 0 and 1, or of small counts, lie
 * on top of each other, and only their means can be compared with a fitted curve. */
#ifndef FL_PLOT_PANELS_BINNED_MEANS_H
#define FL_PLOT_PANELS_BINNED_MEANS_H

#include "plot/panels/scatter.h"

typedef struct fl_binned_means fl_binned_means;

/* Empty bins of about equally many rows, judged by the scatter's sample. They lie along its number, or else
 * along the fitted values. NULL when memory runs out. */
fl_binned_means *fl_binned_means_create(fl_arena *arena, const fl_scatter *scatter);

void fl_binned_means_add(fl_binned_means *means, const fl_row *rows, const double *weights, size_t count);

/* These two take the place of fl_add_rows: the sample goes behind what is fitted, and the means over it. */
void fl_add_rows_behind_means(fitline_figure *figure, fl_panel *panel, const fl_binned_means *means);
void fl_add_binned_means(fitline_figure *figure, fl_panel *panel, const fl_binned_means *means);

#endif
