/* The surface of a model over its two numeric predictors. */
#ifndef FL_PLOT_PANELS_FITTED_SURFACE_H
#define FL_PLOT_PANELS_FITTED_SURFACE_H

#include "plot/panels/model_rows.h"

typedef struct {
    fl_point *points; /* a square grid, row by row */
    size_t side;
    bool is_faithful; /* it passes near the fitted values of nearly all rows */
} fl_fitted_surface;

/* A colour's surface, on a coarse grid if that is faithful, and else on a fine one. */
fitline_status fl_fitted_surface_create(fl_arena *arena, const fitline_figure *figure,
                                        const fl_model_rows *rows, size_t response, size_t colour,
                                        fl_fitted_surface *surface, fitline_error *error);

#endif
