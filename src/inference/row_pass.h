/* A pass over the rows that a model was fitted to, with their residuals and whitened design rows. */
#ifndef FL_INFERENCE_ROW_PASS_H
#define FL_INFERENCE_ROW_PASS_H

#include "absorb/leverage.h"
#include "model/model.h"

/* A leverage nearer to 1 than this is 1, but for rounding. */
#define FL_LEVERAGE_NOISE 1e-10

/* Places after the whitened columns, where a visitor may list columns of its own. */
enum { FL_SPARE_COLUMNS = 1 };

/* One block. The arrays are padded as fl_columns are, and the visitor may overwrite them. */
typedef struct {
    fl_design_reader *reader;
    void *space; /* the visitor's own, for this thread */
    const fl_design_rows *design;
    const fl_rows *rows;
    size_t count, padded;
    const double *response;     /* less the offset */
    const double *root_weights; /* NULL if there are no weights */
    double *residuals;
    /* sqrt(weight) * residual / the error scale or, under a robust loss, the score in its place */
    double *standardized;
    double **whitened; /* sqrt(weight) * Mx: an array for each column that is not dropped */
    /* Under an arrowhead those are of its border, and a row's other entries are in the columns of its level:
     * an array for each of the layout's depth. Else these are NULL. */
    uint32_t *levels;
    double **level_entries;
    double *leverages;
    double *norms;     /* room for one for each whitened or spare column */
    double *low_words; /* scratch */
    /* Under a family, and else NULL. The weights above are then the working ones, and the offset stays in. */
    const double *means, *deviances, *pearson;
    const double *prior_weights; /* NULL for ones */
} fl_fitted_rows;

/* What one task leaves for its commit. */
typedef struct {
    double *sums;      /* added to the totals */
    fl_text records;   /* whatever must be taken in row order */
    int64_t rows_read; /* before the block in hand, counting those left out */
} fl_partial;

typedef enum { FL_NEEDS_DESIGN, FL_NEEDS_WHITENED, FL_NEEDS_LEVERAGES } fl_row_needs;

/* A model, the data that it was fitted to, and how to pass over that. */
typedef struct {
    const fitline_model *model;
    size_t response;
    fitline_data *data;
    const fitline_run *run;
    bool is_piece; /* the data has only some of the rows */
} fl_row_source;

typedef struct fl_row_pass fl_row_pass;
struct fl_row_pass {
    /* The caller's. */
    fl_row_source source;
    fl_row_needs needs; /* each includes those before it; residuals come with the whitened rows */
    unsigned coded_keys;
    bool commits_in_any_order;
    bool requires_leverages; /* else they are NaN where several large absorbed factors would make them slow */
    bool expands_levels;     /* an arrowhead too gives an array for each column */
    size_t sum_count;
    size_t record_bytes; /* for each row, if they are many; tasks are then kept short */
    void *context;
    void *(*create_space)(const fl_row_pass *pass, fl_arena *arena, size_t stride); /* or NULL */
    void (*visit)(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_partial *partial);
    fitline_status (*commit)(const fl_row_pass *pass, fl_partial *partial,
                             fitline_error *error); /* or NULL */
    /* Set as it runs. */
    fl_model_reading reading;
    const fl_kernels *kernels;
    size_t rank, depth; /* the numbers of whitened columns, and of level entries */
    fl_dd *totals;
    size_t factor_rows;  /* of M that are kept, and in any border */
    fl_dd_array factors; /* those rows, each response's negated estimates, and the block's rows of M */
    size_t width;        /* of each of those, with a zero after it */
    fl_dd_array centres; /* for each of them: what it gives for each absorbed level */
    size_t centre_stride;
    const fl_level_leverages *level_leverages; /* of several absorbed factors, or NULL */
    int64_t rows_read;                         /* before the task that is being committed */
    int64_t rows_used;
};

/* What it sets lives in `arena`. */
fitline_status fl_row_pass_run(fl_arena *arena, fl_row_pass *pass, fitline_error *error);
/* The same in two steps, for a caller that plans its sums from the reading. */
fitline_status fl_row_pass_open(fl_arena *arena, fl_row_pass *pass, fitline_error *error);
fitline_status fl_row_pass_read(fl_arena *arena, fl_row_pass *pass, fitline_error *error);

typedef struct {
    double leverage;
    double standardized, studentized; /* by sigma with the row, and without it */
    double cooks_distance;
} fl_influence;

/* From a row's entries in `standardized` and `leverages`. At leverage 1 the other figures are NaN. */
fl_influence fl_influence_of(const fitline_summary *summary, double residual, double leverage);

/* With the offset. */
double fl_fitted_value(const fl_row_pass *pass, const fl_fitted_rows *rows, size_t row);

/* Sets and returns the residuals of any response, for a pass that needs only the design. */
const double *fl_find_residuals(const fl_row_pass *pass, const fl_fitted_rows *rows, size_t response);

/* Turns `residuals` and `standardized` to another response of a model that has no family. */
void fl_standardize(const fl_row_pass *pass, const fl_fitted_rows *rows, size_t response);

/* Appends room for so many bytes to the records. NULL if there are none, or when memory runs out. */
void *fl_partial_records(fl_partial *partial, size_t size);

#endif
