/* A search as figures see it: trajectories of points on an objective. The steps of a descent are a
 * trajectory, so are the improvements of a grid, and a candidate is a trajectory of one point. */
#ifndef FL_PLOT_PANELS_SEARCH_VIEW_H
#define FL_PLOT_PANELS_SEARCH_VIEW_H

#include "optimize/objectives/objective.h"
#include "plot/scene/axis.h"

typedef struct {
    const char *name, *short_name;
    fl_style style;
    const fitline_step *steps; /* a gradient may be NULL */
    size_t count;
    bool has_diverged;
    double probe; /* the stride of a method that probes; else 0 */
    bool probes_diagonals;
} fl_trajectory;

typedef struct {
    fitline_figure *figure;
    fl_arena arena; /* for what the figure does not keep */
    const fitline_objective *objective;
    fl_evaluator evaluator; /* of the objective, or of a cheaper estimate of it */
    fitline_gradient_options gradient;
    bool maximize;
    bool is_descent;
    bool is_standardized; /* its variables are drawn in standard coordinates */
    fl_trajectory *trajectories;
    size_t trajectory_count;
    const fitline_step *tried; /* every point of a grid, or of many candidates; or NULL */
    size_t tried_count;
    const char *step_name;             /* "step", "epoch" or "evaluation" */
    const int64_t *frame_steps;        /* the step that each frame shows */
    const double *optimum;             /* or NULL */
    const fitline_found *local_optima; /* that random starts found, other than the best */
    size_t local_count;
    bool is_optimum_local;    /* the figure shows better points */
    const fitline_axis *grid; /* or NULL */
    fl_extent window[2];      /* the part of one or two variables that is drawn */
} fl_search_view;

/* How many steps of a trajectory have been taken by a frame. A still picture shows them all. */
size_t fl_steps_by(const fl_search_view *search, const fl_trajectory *trajectory, size_t frame);

/* The frames of a figure, and then FL_STILL: for (size_t i = 0; i <= frame_count; i++) fl_nth_frame(...). */
static inline size_t fl_nth_frame(const fitline_figure *figure, size_t index) {
    return index < figure->frame_count ? index : FL_STILL;
}

/* ---- subsampled_objective.c ---- */

/* A private copy of the objective, on which a search leaves no trace in the caller's. If each evaluation
 * would read many rows, it reads a sample of them, and the figure says so. NULL when memory runs out. */
fitline_objective *fl_subsampled_objective(fl_search_view *search);

/* ---- window.c: what to look at, for one or two variables ---- */

void fl_find_window(fl_search_view *search);
bool fl_is_in_window(const fl_search_view *search, const double *point);

/* The range of the value axis: that of the finite `heights`, which are sorted, less those that explode. */
fl_extent fl_height_range(fl_search_view *search, const double *heights, size_t count);

/* ---- The panels ---- */

void fl_add_curve_panel(fl_search_view *search, bool is_only_panel); /* curve_panel.c: one variable */
void fl_add_surface_panels(fl_search_view *search);                  /* surface_panels.c: two variables */
void fl_add_history_panel(fl_search_view *search);     /* trajectory_panels.c: value against step */
void fl_add_coordinates_panel(fl_search_view *search); /* trajectory_panels.c: variables against step */

/* data_panel.c: each trajectory's line over the data. Adds nothing unless the model has one predictor. */
fitline_status fl_add_data_panel(fl_search_view *search, bool *is_added, fitline_error *error);

/* A coefficient is named after its term, which on an axis would be taken for the column. */
const char *fl_variable_title(fl_search_view *search, size_t variable);

/* Where a step lies in a panel. */
typedef fl_point fl_step_place(fl_search_view *search, const fitline_step *step);

/* Adds each trajectory, growing from frame to frame with a larger symbol at its head. */
void fl_add_trajectories(fl_search_view *search, fl_panel *panel, fl_step_place *place);
/* Adds the points that were tried, and those that each step of a probing method compares. */
void fl_add_tried_points(fl_search_view *search, fl_panel *panel, fl_step_place *place);
void fl_add_probes(fl_search_view *search, fl_panel *panel, fl_step_place *place);
/* Runs that coincide all show if each is drawn thinner than the one under it: 1 for the last. */
double fl_thickness(const fl_search_view *search, const fl_trajectory *trajectory);
/* Whether it has runs, and none of them uses the gradient. */
bool fl_only_probes(const fl_search_view *search);
/* Adds a cross at the optimum, if it is known, and a ring at each other that was found. */
void fl_add_optimum(fl_search_view *search, fl_panel *panel, fl_step_place *place);

#endif
