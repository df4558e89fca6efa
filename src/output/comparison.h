/* Models side by side: which estimates share a row, and what each row is called. A table and a plot show it.
 */
#ifndef FL_OUTPUT_COMPARISON_H
#define FL_OUTPUT_COMPARISON_H

#include "model/model.h"

enum { FL_MAX_COMPARED_COLUMNS = 200 };

/* One response of one model, or of one of its groups. */
typedef struct {
    const char *name;
    const char *response;       /* as it is to be shown */
    const fitline_model *model; /* of a group, what all have in common */
    const fitline_summary *summary;
    const fitline_estimate *estimate; /* NULL under least squares */
} fl_compared_column;

typedef struct {
    const char *label;
    const fitline_coefficient **cells; /* for each column; NULL where it has no such term */
    size_t rank, appearance;           /* rows go by the first, and then by the second */
    bool is_intercept;
} fl_compared_row;

/* What it holds lives in its arena, or in the models. */
typedef struct {
    fl_arena *arena;
    fitline_table_options options;
    fl_compared_column *columns;
    fl_compared_row *rows;
    size_t column_count, row_count;
    bool *is_rename_used;
} fl_comparison;

fitline_status fl_compare_models(fl_arena *arena, const fitline_model *const *models, size_t count,
                                 const fitline_table_options *options, fl_comparison *out,
                                 fitline_error *error);

/* The names of a model's absorbed factors, as they are to be shown; they end with NULL. */
fitline_status fl_list_absorbed(const fl_comparison *comparison, const fitline_model *model,
                                const char ***names, fitline_error *error);

#endif
