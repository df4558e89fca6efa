#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "data/cache.h"
#include "support/check.h"

enum { ROWS = 40000, SMALL_BUDGET = 300000 };

static double clustered_error(fitline_data *data, int threads) {
    fitline_fit_options options = {.inference.clusters = {"g"}, .run.threads = threads};
    fitline_model *model;
    EXPECT_OK(fitline_fit("y ~ x + g", data, &options, &model, &test_error));
    double error = fitline_model_summary(model, 0)->coefficients[1].std_error;
    fitline_model_destroy(model);
    return error;
}

TEST(kept_columns_give_the_fit_of_the_file_from_memory_or_a_temporary_file_on_any_threads) {
    char path[] = "cache-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    uint64_t seed = 1;
    fputs("x,g,y\n", file);
    for (int row = 0; row < ROWS; row++)
        fprintf(file, "%.4f,%c,%zu\n", test_uniform(&seed), "abcdefg"[row % 7], test_below(&seed, 9));
    fclose(file);
    fitline_data *data, *cached;
    EXPECT_OK(fitline_data_from_files((const char *[]){path}, 1, NULL, &data, &test_error));
    const size_t budgets[] = {0, SMALL_BUDGET, SIZE_MAX};
    for (size_t i = 0; i < FL_COUNT(budgets); i++) {
        fl_arena arena = {0};
        EXPECT_OK(fl_data_cache_within(&arena, data, budgets[i], &cached, &test_error));
        EXPECT_NEAR(clustered_error(cached, (int)i + 1), clustered_error(data, 1), 1e-11);
        fl_arena_free(&arena);
    }
    fitline_data_destroy(data);
    unlink(path);
}
