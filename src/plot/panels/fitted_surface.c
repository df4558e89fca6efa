#include "plot/panels/fitted_surface.h"

enum { COARSE_SIDE = 15, FINE_SIDE = 57 };

#define NEAR_SHARE 0.03  /* of the height of the rows */
#define MOST_MISSED 0.03 /* the share of the rows that may be farther from the surface */

typedef struct {
    const fl_model_rows *rows;
    size_t response, colour;
    fl_extent across, deep;
} request;

static fitline_status evaluate_grid(fl_arena *arena, const request *asked, size_t side,
                                    fl_fitted_surface *surface, fitline_error *error) {
    size_t count = side * side;
    fl_row *places = FL_NEW(arena, fl_row, count);
    fl_prediction *values = FL_NEW(arena, fl_prediction, count);
    *surface = (fl_fitted_surface){.points = FL_NEW(arena, fl_point, count), .side = side};
    FL_TRY(fl_arena_status(arena, error));
    for (size_t i = 0; i < count; i++) {
        size_t row = i / side;
        places[i].group = (uint32_t)asked->colour;
        places[i].fields[FL_ROW_X] = fl_along(asked->across, (double)(i % side) / (double)(side - 1));
        places[i].fields[FL_ROW_X2] = fl_along(asked->deep, (double)row / (double)(side - 1));
    }
    FL_TRY(fl_predict_at(asked->rows, asked->response, places, count, FITLINE_NO_INTERVAL, values, error));
    for (size_t i = 0; i < count; i++)
        surface->points[i] =
            (fl_point){places[i].fields[FL_ROW_X], places[i].fields[FL_ROW_X2], values[i].fit};
    return FITLINE_OK;
}

static double share_of(fl_extent extent, double value) {
    return extent.low == value ? 0 : fl_axis_share(&(fl_axis){.low = extent.low, .high = extent.high}, value);
}

/* The heights that a surface allows at shares of its width and depth. */
typedef fl_extent height_rule(const fl_fitted_surface *surface, double across, double deep);

/* The first corner of the cell at these shares, which become shares of the cell. */
static const fl_point *find_cell(const fl_fitted_surface *surface, double *across, double *deep) {
    double cells = (double)(surface->side - 1);
    double column = fmin(floor(*across * cells), cells - 1);
    double row = fmin(floor(*deep * cells), cells - 1);
    *across = *across * cells - column;
    *deep = *deep * cells - row;
    return &surface->points[(size_t)row * surface->side + (size_t)column];
}

static fl_extent interpolated(const fl_fitted_surface *surface, double across, double deep) {
    const fl_point *near = find_cell(surface, &across, &deep);
    const fl_point *far = near + surface->side;
    fl_extent edges = {fl_along((fl_extent){near[0].z, near[1].z}, across),
                       fl_along((fl_extent){far[0].z, far[1].z}, across)};
    return (fl_extent){fl_along(edges, deep), fl_along(edges, deep)};
}

/* A step or a steep rise within a cell stays between its corners; a wave that the grid aliases does not. */
static fl_extent between_corners(const fl_fitted_surface *surface, double across, double deep) {
    const fl_point *near = find_cell(surface, &across, &deep);
    fl_extent heights = FL_NO_EXTENT;
    for (size_t i = 0; i < 2; i++) {
        fl_extend(&heights, near[i].z);
        fl_extend(&heights, near[surface->side + i].z);
    }
    return heights;
}

static bool is_faithful(const request *asked, const fl_fitted_surface *surface, height_rule *rule) {
    const fl_sample *sample = &asked->rows->scatters[asked->response].sample;
    fl_extent heights = fl_padded(fl_sample_extent(sample, FL_ROW_Y), 0);
    double tolerance = NEAR_SHARE * heights.high - NEAR_SHARE * heights.low;
    size_t shown = 0;
    size_t missed = 0;
    for (const fl_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        double across = share_of(asked->across, row->fields[FL_ROW_X]);
        double deep = share_of(asked->deep, row->fields[FL_ROW_X2]);
        if (row->group != asked->colour || !(across >= 0 && across <= 1 && deep >= 0 && deep <= 1))
            continue;
        shown++;
        fl_extent allowed = rule(surface, across, deep);
        double fitted = row->fields[FL_ROW_FITTED];
        missed += !(fitted >= allowed.low - tolerance && fitted <= allowed.high + tolerance);
    }
    return (double)missed <= MOST_MISSED * (double)shown;
}

fitline_status fl_fitted_surface_create(fl_arena *arena, const fitline_figure *figure,
                                        const fl_model_rows *rows, size_t response, size_t colour,
                                        fl_fitted_surface *surface, fitline_error *error) {
    const fl_sample *sample = &rows->scatters[response].sample;
    request asked = {rows, response, colour, fl_chosen_range(figure, 0, fl_sample_extent(sample, FL_ROW_X)),
                     fl_chosen_range(figure, 1, fl_sample_extent(sample, FL_ROW_X2))};
    FL_TRY(evaluate_grid(arena, &asked, COARSE_SIDE, surface, error));
    surface->is_faithful = is_faithful(&asked, surface, interpolated);
    if (surface->is_faithful)
        return FITLINE_OK;
    FL_TRY(evaluate_grid(arena, &asked, FINE_SIDE, surface, error));
    surface->is_faithful = is_faithful(&asked, surface, between_corners);
    return FITLINE_OK;
}
