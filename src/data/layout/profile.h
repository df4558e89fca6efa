/* How one row compares with the rows of the table: the evidence that layout.c weighs. */
#ifndef FL_DATA_LAYOUT_PROFILE_H
#define FL_DATA_LAYOUT_PROFILE_H

#include "data/layout/layout.h"

enum { FL_BODY_ROWS = 20 };

/* The table as its last sampled rows show it, since they are the least likely to be titles. */
typedef struct {
    const fl_grid *grid;
    fl_shape shape;
    size_t rows[FL_BODY_ROWS], row_count;
    size_t used;        /* judged columns that hold anything */
    size_t first_used;  /* which may be row names, with no name above them */
    size_t quantities;  /* judged columns that hold numbers or dates */
    bool ends_in_a_gap; /* every row ends with a delimiter */
} fl_body;

fl_body fl_study_body(const fl_grid *grid, size_t fields, const fitline_csv_options *options);

typedef struct {
    bool is_blank, is_comment;
    bool fits;      /* it has the table's width, as data or as a header */
    int name_shift; /* as in fl_layout */
    size_t filled;
    size_t values, strays; /* in the columns of quantities: cells like those below, and unlike them */
    size_t units;          /* strays that read as units */
    bool is_caption;       /* it starts like "Year:" */
} fl_profile;

fl_profile fl_profile_row(const fl_body *body, size_t row);

fl_family fl_family_of(const fl_shape *shape, fl_cell cell);

/* Whether a text of the row is a level in the rows below it. */
bool fl_repeats_a_level(const fl_body *body, size_t row);

typedef enum { FL_DATA_ROW, FL_AMBIGUOUS_ROW, FL_HEADER_ROW } fl_row_role;

/* What a first row is that has numbers in every column of numbers. */
fl_row_role fl_judge_first_row(const fl_grid *grid, size_t row, size_t fields);

#endif
