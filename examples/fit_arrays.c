/* Fits a matrix in one call, and then the same rows in two blocks that are merged. */
#include <fitline.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 6, COLUMNS = 2 };

static const double x[ROWS][COLUMNS] = {{1, 0}, {2, 1}, {3, 0}, {4, 2}, {5, 1}, {6, 3}};
static const double y[ROWS] = {3.1, 3.9, 7.2, 6.8, 10.1, 9.9};

static fitline_error error;

static void check(fitline_status status) {
    if (status != FITLINE_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

/* The table borrows the arrays; nothing is copied. */
static fitline_data *rows_of(size_t first, int64_t count) {
    fitline_matrix matrix = {.x = x[first], .y = y + first, .rows = count, .columns = COLUMNS};
    fitline_data *data;
    check(fitline_data_from_matrix(&matrix, &data, &error));
    return data;
}

static void print_and_destroy(const char *title, fitline_model *model) {
    const fitline_summary *summary = fitline_model_summary(model, 0);
    printf("%s: R squared %.4f\n", title, summary->r_squared);
    for (size_t i = 0; i < summary->coefficient_count; i++) {
        const fitline_coefficient *c = &summary->coefficients[i];
        printf("  %-12s %8.4f +- %.4f\n", c->term, c->estimate, c->std_error);
    }
    fitline_model_destroy(model);
}

/* Each block could be on a thread, or a machine, of its own. */
static fitline_moments *moments_of(size_t first, int64_t count) {
    fitline_moments *moments;
    fitline_data *block = rows_of(first, count);
    check(fitline_moments_create("y ~ x1 + x2", NULL, &moments, &error));
    check(fitline_moments_add(moments, block, NULL, &error));
    fitline_data_destroy(block);
    return moments;
}

int main(void) {
    fitline_model *model;
    fitline_data *data = rows_of(0, ROWS);
    check(fitline_fit("y ~ x1 + x2", data, NULL, &model, &error));
    fitline_data_destroy(data);
    print_and_destroy("at once", model);

    fitline_moments *total = moments_of(0, 2), *more = moments_of(2, ROWS - 2);
    check(fitline_moments_merge(total, more, &error));
    check(fitline_moments_solve(total, NULL, &model, &error));
    fitline_moments_destroy(more);
    fitline_moments_destroy(total);
    print_and_destroy("in blocks", model);
    return EXIT_SUCCESS;
}
