/* How the predictors of a design map onto a figure: which are axes, and which are colours. */
#ifndef FL_PLOT_PANELS_MODEL_VIEW_H
#define FL_PLOT_PANELS_MODEL_VIEW_H

#include "formula/design_rows.h"
#include "plot/panels/scatter.h"

enum { FL_MAX_VIEW_FACTORS = 4 };

/* Along one number, this field holds the days by which a row's clock is ahead of its instant. */
#define FL_ROW_ZONE FL_ROW_X2

typedef struct {
    size_t factor, input; /* `factor` is FL_NONE for a number that is only ever 0 or 1 */
    size_t level_count;
    size_t stride; /* a level's place times this is its part of a row's group */
} fl_view_factor;

typedef struct {
    const fl_design *design;
    fl_scatter scatter; /* all but the response and the sample */
    size_t numbers[2];  /* the inputs along the axes */
    size_t number_count;
    fl_view_factor factors[FL_MAX_VIEW_FACTORS];
    size_t factor_count;
} fl_model_view;

/* `is_binary` is NULL, or marks each numeric input that is to be shown as the levels 0 and 1. A failure is
 * recorded in the arena. */
fl_model_view fl_view_design(fl_arena *arena, const fl_design *design, const fitline_data *data,
                             const bool *is_binary);

/* False if the weights are worked out from columns that a place in the figure does not give. */
bool fl_places_have_weights(const fl_model_view *view);

/* A table of the predictors at places in the figure: the first two fields of each, and its group. If the
 * design has weights, they are all `weight`. It is destroyed with the arena. Not along fitted values. */
fitline_status fl_places_as_data(fl_arena *arena, const fl_model_view *view, const fl_row *places,
                                 size_t count, double weight, fitline_data **data, fitline_error *error);

/* Of a view along one number: whether each colour's fit is a straight line; and whether a factor other than a
 * condition is made from the number, so that some places may have a level that no row has. */
bool fl_is_straight(const fl_model_view *view);
bool fl_has_levels_of_number(const fl_model_view *view);

#endif
