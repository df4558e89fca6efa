#include "moments/memory.h"

#include <stdio.h>

#include "platform/parallel.h"
#include "platform/resources.h"

static double bytes_of(size_t matrices, size_t columns) {
    return (double)matrices * (double)columns * (double)columns * sizeof(fl_dd);
}

/* Each fold has its sums, their centred copy, and a part in each task that is in hand. */
static size_t matrix_count(size_t folds, size_t workers) {
    return 1 + fl_max(folds, 1) * ((folds ? 2 : 0) + workers * FL_SLOTS_PER_WORKER);
}

double fl_gather_bytes(const fl_basis *basis, size_t folds, size_t workers) {
    return bytes_of(matrix_count(folds, workers), basis->groups[0].monomial_count);
}

fitline_status fl_check_gather_memory(const fl_basis *basis, size_t folds, fitline_error *error) {
    return fl_check_products_memory(matrix_count(folds, 1), basis->groups[0].monomial_count, folds, error);
}

fitline_status fl_check_products_memory(size_t matrices, size_t columns, size_t folds, fitline_error *error) {
    if (folds < 2)
        return fl_check_memory(bytes_of(matrices, columns), "this model", error);
    enum { JOB_BYTES = 96 };
    char job[JOB_BYTES];
    snprintf(job, sizeof job, "cross-validation of %zu columns in %zu folds", columns - 1, folds);
    return fl_check_memory_for(bytes_of(matrices, columns), job, "use fewer folds or terms", error);
}
