/* The stated limits on input, in one place. docs/limits.md lists them for users. */
#ifndef FL_LIMITS_H
#define FL_LIMITS_H

enum {
    FL_MAX_THREADS = 256,
    FL_MAX_COLUMNS = 100000,
    FL_MAX_ROW_BYTES = 16 << 20,
    FL_MAX_SPOOL_BYTES = 256 << 20, /* of a pipe, kept in case a column must be read again as text */
    FL_MAX_CACHE_BYTES = 256 << 20, /* of parsed columns in memory, for a fit of many passes */
    FL_MAX_LABEL_BYTES = 4096,      /* a column's name or a level */
    FL_MAX_DISTINCT_TEXTS = 1 << 22,
    FL_MAX_LEVELS = 10000,
    FL_MAX_ABSORBED = 20, /* factors after | */
    FL_MAX_TERMS = 30000, /* terms of a formula, and also the coefficients that they expand to */
    FL_MAX_RESPONSES = 1000,
    FL_MAX_EQUATIONS = 3000, /* of a test or a sum of squares, unless they only set coefficients to zero */
    FL_MAX_CLASSES = 100,
    FL_MAX_PARAMETERS = 200, /* of a curve */
    FL_MAX_INTERACTION = 10,
    FL_MAX_DEGREE = 20,
    FL_MAX_SPLINE_WIDTH = 200,
    FL_MAX_LISTED_NUMBERS = 1000, /* breaks, knots or lags in one call */
    FL_MAX_STATISTICS = 2000,     /* that a formula learns from the rows */
    FL_MAX_LAG = 1000000,
    FL_MAX_FACTOR_SETS = 500, /* distinct combinations of factors among the terms */
    FL_MAX_EXPRESSION_BYTES = 1 << 20,
    FL_MAX_NESTING = 100
};

/* Of workbooks. A part may inflate to FL_FREE_INFLATION_BYTES plus FL_MAX_INFLATION times its stored size. */
enum {
    FL_FREE_INFLATION_BYTES = 32 << 20,
    FL_MAX_INFLATION = 100,
    FL_MAX_SHARED_STRING_BYTES = 1 << 30,
    FL_MAX_SMALL_PART_BYTES = 64 << 20, /* the list of sheets, and the styles */
    FL_MAX_SHEET_CELL_BYTES = 1 << 20,
    FL_MAX_SHEET_COLUMNS = 1 << 14,
    FL_MAX_SHEET_ROWS = 1 << 24
};

#endif
