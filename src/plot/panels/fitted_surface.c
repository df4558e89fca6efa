#include "plot/panels/fitted_surface.h"

enum { COARSE_SIDE = 15, FINE_SIDE = 57 };

#define NEAR_SHARE 0.03 /* of the height of the rows */
#define MOST_MISSED 0.1 /* the share of rows that may be farther, as those beside a step are */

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

/* Bilinear, at shares of the grid's width and depth. */
static double interpolate(const fl_fitted_surface *surface, double across, double deep) {
    double cells = (double)(surface->side - 1);
    double column = fmin(floor(across * cells), cells - 1);
    double row = fmin(floor(deep * cells), cells - 1);
    const fl_point *near = &surface->points[(size_t)row * surface->side + (size_t)column];
    const fl_point *far = near + surface->side;
    fl_extent edges = {fl_along((fl_extent){near[0].z, near[1].z}, across * cells - column),
                       fl_along((fl_extent){far[0].z, far[1].z}, across * cells - column)};
    return fl_along(edges, deep * cells - row);
}

static bool is_faithful(const request *asked, const fl_fitted_surface *surface) {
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
        missed += !(fabs(interpolate(surface, across, deep) - row->fields[FL_ROW_FITTED]) <= tolerance);
    }
    return (double)missed <= MOST_MISSED * (double)shown;
}

fitline_status fl_fitted_surface_create(fl_arena *arena, const fitline_figure *figure,
                                        const fl_model_rows *rows, size_t response, size_t colour,
                                        fl_fitted_surface *surface, fitline_error *error) {
    static const size_t sides[] = {COARSE_SIDE, FINE_SIDE};
    const fl_sample *sample = &rows->scatters[response].sample;
    request asked = {rows, response, colour, fl_chosen_range(figure, 0, fl_sample_extent(sample, FL_ROW_X)),
                     fl_chosen_range(figure, 1, fl_sample_extent(sample, FL_ROW_X2))};
    surface->is_faithful = false;
    for (size_t i = 0; i < FL_COUNT(sides) && !surface->is_faithful; i++) {
        FL_TRY(evaluate_grid(arena, &asked, sides[i], surface, error));
        surface->is_faithful = is_faithful(&asked, surface);
    }
    return FITLINE_OK;
}
