/* The hot loops. Each is built for every instruction set, and reached through this table. */
#ifndef FL_KERNELS_H
#define FL_KERNELS_H

#include "base/dd.h"
#include "kernels/cell_forms.h"

enum {
    FL_MAX_LANES = 8,     /* doubles in the widest vector */
    FL_TEXT_MARGIN = 128, /* readable bytes that the text kernels need before and after their text */
    FL_SPAN_COLUMNS = 3,  /* that one call of find_spans locates */
    FL_SUM_ROWS = 256,    /* the most rows in one call of add_products */
    FL_SUM_MARGIN = 4,    /* elements that add_products may touch past the end of a row of sums */
    FL_LEAST_POWER = -280,
    FL_POWER_COUNT = 561,
    FL_ELIMINATION_ROWS = 4
};

/* ---- Text ---- */

typedef struct {
    const char *text; /* starts at the start of a row, and has zeros in its margins */
    size_t size;
    char delimiter;  /* ' ' means runs of spaces and tabs, of which the first ends the field */
    size_t capacity; /* scanning stops once this many fields have ended */
    /* Results. Each array has room for capacity + FL_TEXT_MARGIN entries. */
    int32_t *field_ends; /* the offset of each delimiter and line end; of CRLF, the LF */
    int32_t *row_ends;   /* for each line end, its index in field_ends */
    size_t field_count, row_count;
    ptrdiff_t open_quote; /* the offset of a quote that is unclosed where it stopped, or -1 */
    bool is_malformed;    /* it stopped at a quote that closes `open_quote` in mid-field, on a later line */
    bool has_returns, has_quotes, has_quoted_breaks;
} fl_scan;

/* Cells of one column, as offsets into a text. Each array has room for `count` rounded up to 64. */
typedef struct {
    const char *text;
    int32_t *begin, *end;
    size_t count;
} fl_spans;

/* 10^(FL_LEAST_POWER + i), to about 30 digits. */
typedef struct {
    double hi[FL_POWER_COUNT], lo[FL_POWER_COUNT];
} fl_powers_of_ten;

void fl_powers_of_ten_fill(fl_powers_of_ten *powers);

typedef struct {
    char decimal;
    bool exponents; /* whether to look for them, which takes longer */
    const fl_powers_of_ten *powers;
} fl_number_syntax;

/* Numbers to write as lines of CSV. */
typedef struct {
    const double *values; /* row by row */
    size_t count, width;
    const char *missing; /* what to write where there is no finite value; shorter than a number */
} fl_number_rows;

/* ---- Sums of products ---- */

/* Columns of values, and optionally their low words. Each column is padded with zeros to a multiple of
 * FL_MAX_LANES rows. */
typedef struct {
    size_t count;
    const double *const *hi, *const *lo;
    const double *norms; /* Euclidean, over the rows of this call; read only for exact sums */
} fl_columns;

/* Runs of memory for a kernel to prefetch while it computes. Starts as {0} for none. */
typedef struct {
    const char *const *starts;
    size_t count, bytes; /* runs, and the length of each */
    size_t run, offset;  /* how far the kernels have got */
} fl_prefetch;

typedef struct {
    fl_columns left, right;
    size_t rows;
    bool is_exact;    /* if not, only hi words are read and written */
    fl_dd_array sums; /* left.count rows */
    size_t stride;
    fl_prefetch *prefetch;
} fl_products;

/* The same sums, with a separate record for each cell of some factors. */
typedef struct {
    fl_columns left, right;
    size_t rows;
    const uint32_t *records; /* for each row */
    fl_dd_array sums; /* records of left.count rows; rounded if `lo` is NULL, which needs a stride above 1 */
    size_t stride;    /* a multiple of FL_MAX_LANES, or 1 if right.count is 1 */
} fl_scattered_products;

/* targets[t][c] -= sum over k of factors[k * factor_stride + t] * sources[k * stride + c] */
typedef struct {
    size_t target_count; /* 1 or FL_ELIMINATION_ROWS */
    size_t source_count;
    size_t width; /* a multiple of FL_MAX_LANES */
    size_t stride, factor_stride;
    fl_dd_array targets, sources, factors;
    bool is_exact; /* if not, only hi words are read and written */
} fl_elimination;

/* ---- Many small regressions ---- */

enum { FL_RECORD_COLUMNS = 8 };

/* A record for each group: the high words of its slots, then the low words. The slots are the number of rows,
 * each variable's origin (its first value), with weights the sum of their logarithms, and then the upper
 * triangle of the columns' products, row by row. With one predictor that fills just two cache lines. */
typedef struct {
    size_t columns; /* the constant, the predictors and the response */
    bool is_weighted;
    double *values; /* zeros for a group of no rows */
} fl_records;

/* The slot of a product. Without weights the first is the number of rows. */
static inline size_t fl_record_slot(const fl_records *records, size_t product) {
    if (records->is_weighted)
        return records->columns + 1 + product;
    return product ? records->columns - 1 + product : 0;
}

static inline size_t fl_record_slots(const fl_records *records) {
    return fl_round_up(fl_record_slot(records, records->columns * (records->columns + 1) / 2), FL_MAX_LANES);
}

static inline fl_dd_array fl_record_of(const fl_records *records, uint32_t code) {
    double *hi = records->values + code * 2 * fl_record_slots(records);
    return (fl_dd_array){hi, hi + fl_record_slots(records)};
}

/* A row is its columns and, with weights, the logarithm of its weight and the weight. */
static inline size_t fl_record_row_size(const fl_records *records) {
    return records->columns + (records->is_weighted ? 2 : 0);
}

typedef struct {
    double estimates[FL_RECORD_COLUMNS], variances[FL_RECORD_COLUMNS]; /* the latter for a sigma of 1 */
    double residual_squares, explained_squares;
    bool is_ordinary; /* if not, a column is close to depending on others, and the results mean nothing */
} fl_small_fit;

/* ---- Rows of a design ---- */

/* One entry of each sparse row: a term has one for each combination of its polynomials' degrees. */
typedef struct {
    fl_dd_array values;      /* padded to whole vectors; `lo` is NULL where the values are plain doubles */
    size_t column;           /* the design column, if `columns` is NULL */
    const uint32_t *columns; /* for each row; the design's column_count where a baseline makes it zero */
} fl_entry;

/* out[r] = (start[r] + the entries of row r times the coefficients - the centres of its levels) * scales[r]
 */
typedef struct {
    const fl_entry *entries;
    size_t entry_count, rows;
    fl_dd_array coefficients;
    const double *start;    /* NULL for zeros */
    fl_dd_array centres;    /* `hi` is NULL for zeros */
    const uint32_t *levels; /* a column of them for each factor */
    size_t factor_count, level_stride;
    const double *scales; /* NULL for ones; padded to whole vectors */
    bool is_exact;        /* if not, only hi words are read */
    fl_dd_array out;      /* `hi` gets the result, padded as fl_columns are; `lo` is scratch */
} fl_combination;

/* Sections of the table, each in its own header. */
typedef struct fl_dense_kernels fl_dense_kernels;
typedef struct fl_descent_kernels fl_descent_kernels;
typedef struct fl_sparse_kernels fl_sparse_kernels;
typedef struct fl_family_kernels fl_family_kernels;

typedef struct {
    const char *name;
    const fl_dense_kernels *dense;
    const fl_descent_kernels *descent;
    const fl_sparse_kernels *sparse;
    const fl_family_kernels *family;

    /* Finds the fields and rows of delimited text. A quote is special only at the start of a field. */
    void (*scan)(fl_scan *scan);
    /* How many rows from `first` on, up to `most`, have `width` fields and plainly start with a value. */
    size_t (*count_plain_rows)(const fl_scan *scan, size_t first, size_t most, size_t width);
    /* The spans of FL_SPAN_COLUMNS fields from `column` on, in rows whose first fields follow
     * field_ends[before_row[i]]. Those past the end of a row mean nothing. */
    void (*find_spans)(const int32_t *field_ends, const int32_t *before_row, size_t column,
                       const fl_spans *spans);
    /* Narrows the spans of numbers past a few spaces, and past one pair of quotes. */
    void (*unwrap)(fl_spans *spans, bool spaces, bool quotes);
    /* Reads plain decimals, correctly rounded, into `values`. Where a cell is anything else it leaves NaN
     * and, unless the cell is empty or NA, sets the cell's bit in `declined`. Returns the count of NaNs. */
    size_t (*read_numbers)(const fl_spans *spans, const fl_number_syntax *syntax, double *values,
                           uint64_t *declined);
    /* The same for cells of a form. Dates are in days since 1970. */
    size_t (*read_amounts)(const fl_spans *spans, const fl_amount_form *form, const fl_powers_of_ten *powers,
                           double *values, uint64_t *declined);
    size_t (*read_dates)(const fl_spans *spans, const fl_date_form *form, const fl_powers_of_ten *powers,
                         double *values, uint64_t *declined);

    /* Writes few enough digits to look right, and enough to read back the same. `text` has room for
     * FL_NUMBER_BYTES for each number and FL_TEXT_MARGIN more. Returns its length. */
    size_t (*write_numbers)(const fl_number_rows *rows, const fl_powers_of_ten *powers, char *text,
                            uint32_t *row_ends);

    /* out[c * out_stride + r] = values[r * stride + c], from floats or doubles. */
    void (*gather_columns)(const void *values, bool are_floats, ptrdiff_t stride, size_t rows, size_t columns,
                           double *out, size_t out_stride);
    /* The largest magnitude; NaN if there is one. */
    double (*largest)(const double *values, size_t count);
    /* Whether each magnitude is zero or within the bounds. */
    bool (*are_within)(const double *values, size_t count, double least, double most);
    /* Sets the lowest bit of the mark of each NaN. */
    void (*mark_missing)(const double *values, size_t count, uint8_t *marks);
    /* The sum of the values that are not NaN. */
    double (*sum_present)(const double *values, size_t count);
    /* hi + lo = values * scale - shift, padded as fl_columns are. `lo` may be NULL. Returns whether any
     * low word is other than zero. */
    bool (*shift)(const double *values, size_t count, double scale, double shift, double *hi, double *lo);
    /* These four take a multiple of FL_MAX_LANES values, and low words that may be NULL on input. */
    double (*norm)(const double *values, size_t count);
    void (*multiply)(fl_dd_array a, fl_dd_array b, size_t count, fl_dd_array out);
    void (*scale)(fl_dd factor, fl_dd_array values, size_t count);
    void (*add_multiple)(fl_dd factor, fl_dd_array values, size_t count, fl_dd_array sums);

    /* sums[i * stride + j] += the dot product of left column i and right column j, for j >= i. The sides
     * are equally many; sums below the diagonal may get anything. */
    void (*add_products)(const fl_products *products);
    void (*add_scattered_products)(const fl_scattered_products *products);
    void (*eliminate)(const fl_elimination *elimination);

    /* `rows` has FL_RECORD_COLUMNS readable doubles after its end. */
    void (*add_to_records)(const fl_records *records, const double *rows, const uint32_t *codes,
                           size_t count);
    void (*solve_records)(const fl_records *records, const uint32_t *codes, size_t count, fl_small_fit *fits);
    /* The continued fraction of the incomplete beta function, for a multiple of FL_MAX_LANES values. */
    void (*beta_fractions)(const double *a, const double *b, const double *x, size_t count,
                           double *fractions);

    void (*combine)(const fl_combination *combination);
    /* These two take a multiple of FL_MAX_LANES values: values *= factors, and sums += values^2. */
    void (*scale_each)(const double *factors, size_t count, double *values);
    void (*add_squares)(const double *values, size_t count, double *sums);
} fl_kernels;

/* The kernels that `run` names, or the best that this processor runs. `run` may be NULL. */
fitline_status fl_kernels_select(const fitline_run *run, const fl_kernels **kernels, fitline_error *error);

/* Those that this processor runs, from the portable ones (index 0) to the best; then NULL. */
const fl_kernels *fl_kernels_available(size_t index);

#endif
