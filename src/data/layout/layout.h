/* Finds the table among a source's first rows, by the rule that docs/files.md states. */
#ifndef FL_DATA_LAYOUT_LAYOUT_H
#define FL_DATA_LAYOUT_LAYOUT_H

#include "data/layout/grid.h"
#include "data/table.h"

/* How many rows and fields are looked at. */
enum { FL_LAYOUT_ROWS = 400, FL_JUDGED_FIELDS = 64 };

/* Cells that one column may hold together. */
typedef enum { FL_GAPS, FL_WORDS, FL_NUMBERS, FL_MONEY, FL_MEASURES, FL_DATES, FL_FAMILIES } fl_family;

/* What the rows of the table have in common. */
typedef struct {
    size_t fields;
    fl_family families[FL_JUDGED_FIELDS];
    fl_notation notation; /* for the user's spellings of a missing value, which it borrows */
} fl_shape;

typedef struct {
    fl_shape shape;
    bool has_header;
    bool may_have_header; /* its first row is taken as data, in doubt */
    bool has_units;       /* the row before data_row holds units */
    size_t header_row, data_row;
    int name_shift; /* a column's name is in its own field plus this: -1 under row names, 1 after a lone # */
    bool is_commented; /* the header starts with # */
} fl_layout;

/* `fields` is the width of the table's rows. Of the options it reads the header, the marks of missing values,
 * and whether lines were skipped, which leaves no titles. The grid needs a row that is not blank. */
fl_layout fl_find_layout(const fl_grid *grid, size_t fields, const fitline_csv_options *options);

/* Whether a row starts with # and is no row of a table of that shape. It means nothing, wherever it is. */
bool fl_is_comment(const fl_grid *grid, size_t row, const fl_shape *shape);

/* Sets the name and is_row_names of shape.fields columns. One with no name and no cells gets none.
 * The message of a name that is too long needs its place put before it. */
fitline_status fl_name_columns(fl_arena *arena, const fl_grid *grid, const fl_layout *layout,
                               fl_column *columns, fitline_error *error);

/* Of a row of units, and of a first row in doubt. */
void fl_warn_of_layout(const fl_layout *layout, const char *source_name, fitline_spelling spelling,
                       fl_warnings *warnings);

#endif
