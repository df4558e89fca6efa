/* Contour lines of a grid of heights, by marching squares. */
#ifndef FL_PLOT_SCENE_CONTOUR_H
#define FL_PLOT_SCENE_CONTOUR_H

#include "plot/scene/figure.h"

/* Adds to `line` the curves on which a square grid, `side` points to a row, has the height `level`. They end
 * at cells that have a corner with no finite height. Their points have the z given. */
void fl_add_contour(fl_layer *line, const fl_point *grid, size_t side, double level, double z);

#endif
