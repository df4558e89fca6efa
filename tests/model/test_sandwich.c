/* Robust errors from pieces of a table, whose sums may travel as bytes. */
#include <math.h>

#include "base/text.h"
#include "support/fits.h"

enum { ROWS = 600 };

static const char FORMULA[] = "y ~ poly(x, 2) + factor(g)";
static double xs[ROWS], ys[ROWS], weights[ROWS], firms[ROWS];
static int32_t groups[ROWS], years[ROWS];

__attribute__((constructor)) static void make_rows(void) {
    uint64_t seed = 2;
    for (int row = 0; row < ROWS; row++) {
        groups[row] = (ROWS - row) / 150;
        years[row] = (int32_t)test_below(&seed, 12);
        firms[row] = row % 41 ? (double)test_below(&seed, 30) : NAN;
        weights[row] = (double)test_below(&seed, 9);
        xs[row] = row % 37 ? test_uniform(&seed) : NAN;
        ys[row] = xs[row] * (1 + test_uniform(&seed)) + groups[row] + sin(row / 9.0);
    }
}

static fitline_data *rows_between(int64_t first, int64_t end) {
    const fitline_column columns[] = {
        {"x", FITLINE_DOUBLE, xs + first, 1},      {"y", FITLINE_DOUBLE, ys + first, 1},
        {"w", FITLINE_DOUBLE, weights + first, 1}, {"firm", FITLINE_DOUBLE, firms + first, 1},
        {"g", FITLINE_INT32, groups + first, 1},   {"year", FITLINE_INT32, years + first, 1}};
    fitline_data *data;
    EXPECT_OK(fitline_data_from_columns(columns, FL_COUNT(columns), end - first, &data, &test_error));
    return data;
}

static int collect(void *text, const char *bytes, size_t size) {
    fl_text_add_bytes(text, bytes, size);
    return 0;
}

/* Replaces a handle by the copy that its bytes give. */
#define SEND(kind, handle)                                                                                   \
    do {                                                                                                     \
        fl_text text = {0};                                                                                  \
        EXPECT_OK(fitline_##kind##_to_bytes(handle, &(fitline_writer){collect, &text}, &test_error));        \
        fitline_##kind##_destroy(handle);                                                                    \
        EXPECT_OK(fitline_##kind##_from_bytes(text.bytes, text.size, &(handle), &test_error));               \
        fl_text_free(&text);                                                                                 \
    } while (0)

typedef struct {
    fitline_fit_options options;
    fitline_moments *moments;
    fitline_model *model;
} first_pass;

static first_pass make_first_pass(fitline_inference_options inference) {
    first_pass p = {.options = {.weights = "w", .where = "year != 3", .inference = inference}};
    fitline_data *data = rows_between(0, ROWS);
    EXPECT_OK(fitline_moments_create(FORMULA, &p.options, &p.moments, &test_error));
    EXPECT_OK(fitline_moments_add(p.moments, data, NULL, &test_error));
    SEND(moments, p.moments);
    EXPECT_OK(fitline_moments_solve(p.moments, NULL, &p.model, &test_error));
    SEND(model, p.model);
    fitline_data_destroy(data);
    return p;
}

static void end_first_pass(first_pass p) {
    fitline_moments_destroy(p.moments);
    fitline_model_destroy(p.model);
}

/* Splits the rows at random, often leaving few or none on one side. */
static fitline_sandwich *sum_between(const first_pass *p, int64_t first, int64_t end, int depth,
                                     uint64_t *seed) {
    fitline_sandwich *sums;
    if (depth == 0) {
        fitline_data *data = rows_between(first, end);
        EXPECT_OK(fitline_sandwich_create(p->model, data, &p->options, &sums, &test_error));
        fitline_data_destroy(data);
    } else {
        int64_t middle = first + (int64_t)test_below(seed, (size_t)(end - first) + 1);
        sums = sum_between(p, first, middle, depth - 1, seed);
        fitline_sandwich *later = sum_between(p, middle, end, depth - 1, seed);
        EXPECT_OK(fitline_sandwich_merge(sums, later, &test_error));
        fitline_sandwich_destroy(later);
    }
    if (seed && test_below(seed, 2))
        SEND(sandwich, sums);
    return sums;
}

TEST(any_tree_of_pieces_gives_the_errors_of_the_whole) {
    const fitline_fit_options kinds[] = {
        {.inference.errors = FITLINE_HC0},
        {.inference.errors = FITLINE_HC1},
        {.inference.errors = FITLINE_HC2},
        {.inference.errors = FITLINE_HC3},
        {.inference.clusters = {"FIRM"}},
        {.inference = {.errors = FITLINE_HC0, .clusters = {"firm", "year"}}},
        {.inference = {.errors = FITLINE_NEWEY_WEST, .fixed_lags = true}},
        {.inference = {.errors = FITLINE_NEWEY_WEST, .fixed_lags = true, .lags = 4}},
        {.inference = {.errors = FITLINE_NEWEY_WEST, .fixed_lags = true, .lags = 150}}};
    uint64_t seed = 3;
    for (size_t i = 0; i < 6 * FL_COUNT(kinds); i++) {
        first_pass p = make_first_pass(kinds[i / 6].inference);
        fitline_sandwich *sums = sum_between(&p, 0, ROWS, (int)(i % 6), &seed);
        fitline_data *data = rows_between(0, ROWS);
        fitline_model *got, *want;
        EXPECT_OK(fitline_sandwich_solve(sums, p.moments, &p.options, &got, &test_error));
        EXPECT_OK(fitline_fit(FORMULA, data, &p.options, &want, &test_error));
        expect_same_fit(got, want, 1e-11);
        fitline_data_destroy(data);
        fitline_sandwich_destroy(sums);
        end_first_pass(p);
    }
}

TEST(sums_of_too_few_rows_or_of_other_errors_are_refused) {
    first_pass p = make_first_pass((fitline_inference_options){.errors = FITLINE_HC1});
    fitline_sandwich *part = sum_between(&p, 0, ROWS / 2, 0, NULL), *other;
    fitline_model *model;
    EXPECT_FAILURE(fitline_sandwich_solve(part, p.moments, &p.options, &model, &test_error), FITLINE_BAD_DATA,
                   "the second pass found");
    p.options.inference.errors = FITLINE_HC3;
    other = sum_between(&p, ROWS / 2, ROWS, 0, NULL);
    EXPECT_FAILURE(fitline_sandwich_merge(part, other, &test_error), FITLINE_BAD_DATA, "other errors");
    p.options.inference = (fitline_inference_options){.clusters = {"firm"}};
    EXPECT_FAILURE(fitline_sandwich_solve(part, p.moments, &p.options, &model, &test_error), FITLINE_BAD_CALL,
                   "the clusters are not those");
    fitline_sandwich_destroy(part);
    fitline_sandwich_destroy(other);
    end_first_pass(p);
}

TEST(bytes_that_are_cut_short_are_refused) {
    fitline_sandwich *sums;
    fitline_model *model;
    EXPECT_FAILURE(fitline_sandwich_from_bytes("{\"format\": 1}", 9, &sums, &test_error), FITLINE_BAD_DATA,
                   "damaged");
    EXPECT_FAILURE(fitline_model_from_bytes(NULL, 0, &model, &test_error), FITLINE_BAD_DATA, "damaged");
}
