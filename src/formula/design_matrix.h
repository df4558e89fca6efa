/* Reads the rows of a design into a matrix, through a function that makes its columns. */
#ifndef FL_FORMULA_DESIGN_MATRIX_H
#define FL_FORMULA_DESIGN_MATRIX_H

#include "formula/design_rows.h"
#include "linalg/matrix.h"

/* One block. Its columns, and those of its scratch space, are `stride` apart. */
typedef struct {
    fl_design_reader *reader;
    const fl_design_rows *design;
    const fl_rows *rows;
    size_t stride; /* the rows, rounded up to whole vectors */
    double *cells, *scratch;
} fl_tile;

typedef struct {
    const fl_design_reading *reading;
    const fl_field *extra; /* may be NULL: one more field to read, after the reading's own */
    size_t rows;           /* at most */
    size_t columns, scratch_columns;
    fitline_status (*fill)(const void *context, const fl_tile *tile, fitline_error *error);
    const void *context;
    bool is_row_major; /* `fill` writes one row after another, and so the cells of the matrix lie */
    /* If not 0, the data has just so many rows, and `fill` takes any stride. A block of them all is then
     * filled where it belongs. */
    size_t whole_block;
    /* Results. */
    fl_matrix matrix;
    int64_t incomplete;
} fl_loading;

fitline_status fl_load_rows(fl_arena *arena, fitline_data *data, const fitline_run *run, fl_loading *loading,
                            fitline_error *error);
/* The same, for data whose rows an earlier pass has counted. */
fitline_status fl_reload_rows(fl_arena *arena, fitline_data *data, const fitline_run *run,
                              fl_loading *loading, fitline_error *error);

/* Writes out the design's columns, dummies too, padded with zeros. `out.lo` may be NULL. */
void fl_tile_design(const fl_tile *tile, size_t columns, fl_dd_array out);
/* Copies each response, and then the weights if there are any. */
void fl_tile_responses(const fl_tile *tile, const fl_schema *schema, double *out);

/* Makes the pass read one more field. A failure is recorded in the arena. */
void fl_pass_add_field(fl_arena *arena, fl_pass *pass, const fl_field *field);

#endif
