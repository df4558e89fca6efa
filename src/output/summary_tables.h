/* The tables of a summary, for any writer. The caller finishes each. */
#ifndef FL_OUTPUT_SUMMARY_TABLES_H
#define FL_OUTPUT_SUMMARY_TABLES_H

#include "model/model.h"
#include "output/table.h"

/* If the estimator has no standard errors, the estimates alone, less the zeros if those are many. */
fl_table fl_coefficient_table(const fitline_model *model, const fitline_summary *summary);
fl_table fl_effect_table(const fitline_model *model, const fitline_summary *summary);

#define FL_EFFECTS_TITLE "Average marginal effects"

/* Of a test of one equation: the estimate of its left side less its right. */
fl_table fl_contrast_table(const fitline_test *test, double level);

fl_table fl_ratio_table(const fitline_model *model, const fitline_summary *summary);
fl_table fl_anova_table(const fitline_summary *summary);
const char *fl_anova_title(const fitline_summary *summary);
fl_table fl_covariance_table(const fitline_summary *summary);
#define FL_COVARIANCE_TITLE "Covariance of the estimates"
fl_table fl_inflation_table(const fitline_diagnostics *diagnostics);

typedef struct {
    const char *title; /* NULL if it goes on from the one before */
    fl_table table;
} fl_titled_table;

enum { FL_MOST_OPTIONAL_TABLES = 6 };

/* Those that the options of the fit asked for, but for its diagnostics. Returns their number. */
size_t fl_list_optional_tables(const fitline_model *model, const fitline_summary *summary,
                               fl_titled_table tables[FL_MOST_OPTIONAL_TABLES]);

#endif
