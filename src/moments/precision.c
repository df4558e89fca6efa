#include "moments/precision.h"

/* Below these sizes exact sums cost little more than reading the table, or calling at all. */
enum { FEWEST_ROUNDED_COLUMNS = 12, FEWEST_ROUNDED_ROWS = 4096, FEWEST_ROUNDED_PRODUCTS = 1 << 16 };

bool fl_table_is_worth_rounding(const fl_basis *basis, int64_t rows) {
    return basis->group_count == 1 &&
           basis->schema->absorbed_count + basis->schema->instrumented_count == 0 &&
           basis->monomial_count >= FEWEST_ROUNDED_COLUMNS && rows >= FEWEST_ROUNDED_ROWS;
}

bool fl_array_is_worth_rounding(size_t rows, size_t columns) {
    return (double)rows * (double)columns * (double)columns >= FEWEST_ROUNDED_PRODUCTS;
}

fitline_status fl_fit_precisely(fl_fit_attempt *attempt, void *context, fitline_error *error) {
    bool needs_exact_sums = false;
    FL_TRY(attempt(context, true, &needs_exact_sums, error));
    return needs_exact_sums ? attempt(context, false, &needs_exact_sums, error) : FITLINE_OK;
}
