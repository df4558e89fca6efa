/* A group's fit is the fit of its rows alone, whichever path and instruction set it takes. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "inference/distributions.h"
#include "inference/tails.h"
#include "support/fits.h"

enum { ROWS = 6000, GROUPS = 23, PREDICTORS = 7, G = PREDICTORS, W, Y, COLUMNS };

/* What sets a group's first predictor, or its response, apart. The other groups are ordinary. */
enum { TIMESTAMPS, CONSTANT, DEPENDENT, NEARLY_DEPENDENT, EXACT, TINY, ONE_HUGE, GAPPY, LONE, PAIR };

static double cells[COLUMNS][ROWS];

static void fill_row(size_t row, size_t group, bool has_extremes, uint64_t *seed) {
    for (size_t c = 0; c < PREDICTORS; c++)
        cells[c][row] = round(1000 * test_uniform(seed)) + 100 * (double)c;
    double *x = &cells[0][row];
    cells[G][row] = (double)group;
    cells[W][row] = 1.5 + test_uniform(seed);
    cells[Y][row] = 3 + 2 * *x + (group == EXACT ? 0 : 3000 * test_uniform(seed));
    if (group == TIMESTAMPS)
        *x += 1.7e12;
    if (group == CONSTANT)
        *x = 0.1;
    if (group == DEPENDENT || group == NEARLY_DEPENDENT)
        *x = 0.1 * cells[1][row] + (group == DEPENDENT ? 0 : 1e-4 * test_uniform(seed));
    if (has_extremes && group == TINY)
        *x *= row > ROWS - 500 ? 1e-200 : 0;
    if (has_extremes && group == ONE_HUGE && row > ROWS - 500)
        *x *= 1e200;
    if (group == GAPPY && test_below(seed, 3) == 0)
        *x = NAN;
}

static fitline_data *make_table(bool is_sorted, bool has_extremes, uint64_t seed) {
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "h", "g", "w", "y"};
    for (size_t row = 0; row < ROWS; row++) {
        size_t group = is_sorted ? row * GROUPS / ROWS : test_below(&seed, GROUPS);
        group = group == LONE || group == PAIR ? GROUPS - 1 : group;
        fill_row(row, row == 0 ? LONE : row <= 2 ? PAIR : group, has_extremes, &seed);
    }
    fitline_column columns[COLUMNS];
    for (size_t c = 0; c < COLUMNS; c++)
        columns[c] = (fitline_column){.name = names[c], .values = cells[c]};
    fitline_data *data;
    EXPECT_OK(fitline_data_from_columns(columns, COLUMNS, ROWS, &data, &test_error));
    return data;
}

static void expect_figure(double got, double want, double tolerance) {
    assert_int_equal(isnan(got) != 0, isnan(want) != 0);
    if (!isnan(want))
        EXPECT_NEAR(got, want, tolerance);
}

static void expect_summary(const fitline_summary *got, const fitline_summary *want) {
    assert_int_equal(got->n, want->n);
    assert_int_equal(got->n_dropped, want->n_dropped);
    assert_int_equal(got->rank, want->rank);
    assert_int_equal(got->df_residual, want->df_residual);
    assert_int_equal(got->f_df, want->f_df);
    assert_int_equal(got->coefficient_count, want->coefficient_count);
    for (size_t k = 0; k < want->coefficient_count; k++) {
        const fitline_coefficient *a = &got->coefficients[k], *b = &want->coefficients[k];
        assert_string_equal(a->term, b->term);
        expect_figure(a->estimate, b->estimate, 1e-14);
        expect_figure(a->std_error, b->std_error, 1e-14);
        expect_figure(a->p_value, b->p_value, 1e-11);
        expect_figure(a->conf_high - a->conf_low, b->conf_high - b->conf_low, 1e-9);
    }
    expect_figure(got->sigma, want->sigma, 1e-14);
    expect_figure(got->r_squared, want->r_squared, 1e-14);
    expect_figure(got->f_p_value, want->f_p_value, 1e-11);
    expect_figure(got->bic, want->bic, 1e-13);
}

/* Moments are summed exactly, as a group's are. */
static void expect_group(const fitline_group *group, const char *formula, fitline_data *data,
                         fitline_fit_options options) {
    char where[32];
    snprintf(where, sizeof where, "g == %s", group->name);
    options.where = where;
    fitline_moments *moments;
    fitline_model *alone;
    EXPECT_OK(fitline_moments_create(formula, &options, &moments, &test_error));
    EXPECT_OK(fitline_moments_add(moments, data, NULL, &test_error));
    EXPECT_OK(fitline_moments_solve(moments, NULL, &alone, &test_error));
    expect_summary(group->summaries, fitline_model_summary(alone, 0));
    assert_int_equal(group->warnings[0] != NULL, fitline_model_warning(alone, 0) != NULL);
    fitline_model_destroy(alone);
    fitline_moments_destroy(moments);
}

static void expect_groups(const char *formula, fitline_data *data, const char *weights) {
    const fl_kernels *kernels;
    for (size_t set = 0; (kernels = fl_kernels_available(set)); set++) {
        fitline_fit_options options = {.weights = weights, .run.instructions = kernels->name};
        fitline_groups *groups;
        EXPECT_OK(fitline_fit_groups(formula, "g", data, &options, &groups, &test_error));
        assert_int_equal(fitline_groups_count(groups), GROUPS);
        for (size_t i = 0; i < GROUPS; i++)
            expect_group(fitline_groups_get(groups, i), formula, data, options);
        fitline_groups_destroy(groups);
    }
}

TEST(each_group_gets_the_figures_and_warnings_of_its_rows_alone) {
    static const char *const formulas[] = {"y ~ 1",
                                           "y ~ a",
                                           "y ~ b + a + offset(c)",
                                           "y ~ e + d + c + b + a",
                                           "y ~ b + a + c + d + e + f",
                                           "y ~ b + a + c + d + e + f + h",
                                           "y ~ 0 + b",
                                           "y ~ b + I(b^2)"};
    for (int kind = 0; kind < 3; kind++) {
        fitline_data *data = make_table(kind == 1, kind == 2, (uint64_t)kind + 1);
        for (size_t i = 0; i < FL_COUNT(formulas); i++) {
            expect_groups(formulas[i], data, NULL);
            expect_groups(formulas[i], data, "w");
        }
        fitline_data_destroy(data);
    }
}

TEST(thousands_of_groups_come_in_order_of_value_or_of_text) {
    enum { COUNT = 5000 };
    static char texts[COUNT][48];
    static const char *names[COUNT];
    uint64_t seed = 5;
    for (size_t i = 0; i < COUNT; i++) {
        size_t rank = i * 7919 % COUNT;
        double whole = (double)rank - 1000;
        cells[0][i] = rank % 3 == 0 ? whole * 1e7 : rank % 3 == 1 ? whole : whole / 8 + 0.01;
        cells[1][i] = test_uniform(&seed);
        snprintf(texts[i], sizeof texts[i], "id %zu%s%zu", rank % 7,
                 rank % 2 ? " of a rather long name " : "", rank);
        names[i] = texts[i];
    }
    const fitline_column columns[] = {{.name = "number", .values = cells[0]},
                                      {.name = "text", .type = FITLINE_STRING, .values = names},
                                      {.name = "y", .values = cells[1]}};
    fitline_data *data;
    fitline_groups *numbers, *words;
    EXPECT_OK(fitline_data_from_columns(columns, 3, COUNT, &data, &test_error));
    EXPECT_OK(fitline_fit_groups("y ~ 1", "number", data, NULL, &numbers, &test_error));
    EXPECT_OK(fitline_fit_groups("y ~ 1", "text", data, NULL, &words, &test_error));
    assert_int_equal(fitline_groups_count(numbers), COUNT);
    assert_int_equal(fitline_groups_count(words), COUNT);
    for (size_t i = 1; i < COUNT; i++) {
        assert_true(strtod(fitline_groups_get(numbers, i - 1)->name, NULL) <
                    strtod(fitline_groups_get(numbers, i)->name, NULL));
        assert_true(strcmp(fitline_groups_get(words, i - 1)->name, fitline_groups_get(words, i)->name) < 0);
    }
    fitline_groups_destroy(numbers);
    fitline_groups_destroy(words);
    fitline_data_destroy(data);
}

TEST(a_number_that_rounds_to_a_whole_one_is_the_same_group_in_either_order) {
    fitline_data *data = csv_table("g,y\n0.9999999999999999,1\n1,2\n2,3\n2.0000000000000004,4\n");
    fitline_groups *groups;
    EXPECT_OK(fitline_fit_groups("y ~ 1", "g", data, NULL, &groups, &test_error));
    assert_int_equal(fitline_groups_count(groups), 2);
    fitline_groups_destroy(groups);
    fitline_data_destroy(data);
}

TEST(tails_found_together_agree_with_those_found_one_by_one) {
    enum { COUNT = 1500 };
    static double f[COUNT], tails[COUNT];
    static int64_t df[COUNT];
    uint64_t seed = 9;
    for (size_t i = 0; i < COUNT; i++) {
        df[i] = 1 + (int64_t)test_below(&seed, i % 2 ? 12 : FL_MOST_QUICK_DF + 100);
        f[i] = i == 0 ? 0 : pow(10, i % 3 ? 2 * test_uniform(&seed) : 14 + 20 * test_uniform(&seed));
    }
    const fl_kernels *kernels;
    for (size_t set = 0; (kernels = fl_kernels_available(set)); set++)
        for (int64_t numerator = 1; numerator < FL_RECORD_COLUMNS; numerator++) {
            fl_f_upper_tails(f, numerator, df, COUNT, &(fl_tail_constants){{0}}, kernels, tails);
            for (size_t i = 0; i < COUNT; i++) {
                double want = fl_f_upper_tail(f[i], (double)numerator, (double)df[i]);
                if (want > 1e-290)
                    EXPECT_NEAR(tails[i], want, 1e-12);
                else
                    assert_true(tails[i] >= 0 && tails[i] < 2e-290);
            }
        }
}
