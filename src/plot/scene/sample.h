/* The rows that a figure draws, chosen from any number of them in one pass and in fixed memory.
 *
 * A random sample shows where rows are dense, but misses what is rare. So each plane that will be drawn is
 * also cut into cells, each of which keeps a row; and the extremes of each field are kept, and a few rows of
 * each group. The choice depends only on the rows, their order and the seed. */
#ifndef FL_PLOT_SCENE_SAMPLE_H
#define FL_PLOT_SCENE_SAMPLE_H

#include "plot/scene/axis.h"

enum { FL_SAMPLE_ROWS = 4000, FL_MAX_PLANES = 2, FL_MAX_GROUPS = 480 };

typedef enum { FL_ROW_X, FL_ROW_X2, FL_ROW_Y, FL_ROW_FITTED, FL_ROW_RESIDUAL, FL_ROW_FIELDS } fl_row_field;

typedef struct {
    double fields[FL_ROW_FIELDS]; /* finite; 0 where unused */
    int64_t number;               /* rises from row to row */
    uint32_t group;               /* less than FL_MAX_GROUPS */
    /* In a finished sample. 0: the row is drawn for itself. Else a bit for each plane in which it only stands
     * for a cell of several rows. */
    uint32_t cell_planes;
} fl_row;

typedef struct {
    fl_row_field across, up;
} fl_plane;

typedef struct {
    fl_plane planes[FL_MAX_PLANES];
    size_t plane_count;
    double residual_scale; /* roughly the size of a residual; 0: their quantiles are not wanted */
    uint64_t seed;
} fl_sample_plan;

/* A residual, and its place among all of them, from 1. */
typedef struct {
    double value;
    int64_t rank;
} fl_ranked;

typedef struct {
    int64_t total;
    const fl_row *rows; /* in order; all of them if there are no more than FL_SAMPLE_ROWS */
    size_t count;
    const fl_extent *group_x; /* for each group, of FL_ROW_X over all its rows; empty if it has none */
    const fl_ranked *residuals;
    size_t residual_count;
} fl_sample;

typedef struct fl_sampler fl_sampler;

/* NULL when memory runs out. */
fl_sampler *fl_sampler_create(fl_arena *arena, const fl_sample_plan *plan);
void fl_sampler_add(fl_sampler *sampler, const fl_row *rows, size_t count);
/* The sample lives in the arena, which records any failure. */
fl_sample fl_sampler_finish(fl_sampler *sampler, fl_arena *arena);

/* Over all the rows, since a sample keeps the extremes. */
fl_extent fl_sample_extent(const fl_sample *sample, fl_row_field field);

#endif
