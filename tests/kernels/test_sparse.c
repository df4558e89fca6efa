/* The sparse kernels of each instruction set, against arithmetic by hand. */
#include "linalg/laplacian.h"
#include "support/check.h"

/* Two groups. The first has rows at levels 0 and 1, with weights 1 and 3; the second has one row. */
static const uint32_t starts[] = {0, 2, 3}, columns[] = {0, 1, 1};
static double weights[] = {1, 3, 2};
static const fl_grouped_dummies dummies = {starts, 2, columns, 1, {weights, NULL}, 0};

TEST(without_sums_each_row_is_weighed_less_its_groups_mean) {
    const fl_kernels *kernels;
    for (size_t i = 0; (kernels = fl_kernels_available(i)); i++) {
        double v[2 * FL_PANEL] = {0}, out[2 * FL_PANEL] = {0};
        for (size_t k = 0; k < FL_PANEL; k++)
            v[k] = 4 * (double)k;
        kernels->sparse->fit_intercepts(&dummies, &(fl_group_intercepts){.v = v, .out = out});
        for (size_t k = 0; k < FL_PANEL; k++)
            assert_true(out[k] == 3 * (double)k && out[FL_PANEL + k] == -3 * (double)k);
    }
}

/* For two groups or levels. */
typedef struct {
    double words[2][2][FL_PANEL];
} records;

static fl_exact_panel panel_of(records *r) {
    return (fl_exact_panel){{r->words[0][0], r->words[0][1]}, 2 * (size_t)FL_PANEL};
}

TEST(exact_intercepts_keep_digits_past_a_double) {
    enum { LAST = FL_PANEL - 1 };
    const fl_kernels *kernels;
    for (size_t i = 0; (kernels = fl_kernels_available(i)); i++) {
        records v = {{{{[LAST] = 4}}}}, sums = {{{{[LAST] = 0x1p70}}}}, intercepts = {0}, out = {0};
        kernels->sparse->fit_intercepts_exactly(
            &dummies,
            &(fl_group_intercepts){v.words[0][0], out.words[0][0], panel_of(&sums), panel_of(&intercepts)});
        assert_true(intercepts.words[0][0][LAST] == 0x1p68 && intercepts.words[0][1][LAST] == -1);
        assert_true(out.words[0][0][LAST] == 0x1p68 && out.words[0][1][LAST] == 3);
    }
}

TEST(intercepts_under_a_common_weight_are_the_same_in_either_precision) {
    const fl_grouped_dummies unweighted = {starts, 2, columns, 1, {NULL, NULL}, 2};
    const fl_kernels *kernels;
    for (size_t i = 0; (kernels = fl_kernels_available(i)); i++)
        for (size_t words = 1; words <= 2; words++) {
            double v[4 * FL_PANEL] = {3}, out[4 * FL_PANEL] = {0};
            v[words * FL_PANEL] = 3;
            records sums = {{{{20}}, {{8}}}}, intercepts = {0};
            (words == 1 ? kernels->sparse->fit_intercepts : kernels->sparse->fit_intercepts_exactly)(
                &unweighted, &(fl_group_intercepts){v, out, panel_of(&sums), panel_of(&intercepts)});
            assert_true(intercepts.words[0][0][0] == 2 && intercepts.words[1][0][0] == 1);
            assert_true(out[0] == 10 && out[words * FL_PANEL] == 18);
        }
}

TEST(rows_are_added_to_the_level_of_each_factor_in_double_double) {
    const double x[FL_MAX_LANES] = {0x1p70, 1, 5}, low_words[FL_MAX_LANES] = {0, 0, 0x1p-60};
    const double *hi = x, *lo = low_words;
    const uint32_t levels[] = {0, 0, 1, 1, 1, 1};
    const fl_kernels *kernels;
    for (size_t i = 0; (kernels = fl_kernels_available(i)); i++) {
        records sums = {0};
        fl_level_rows rows = {{.count = 1, .hi = &hi, .lo = &lo}, weights, 3, levels, 1, 3, panel_of(&sums)};
        kernels->sparse->add_to_levels(&rows);
        assert_true(sums.words[0][0][0] == 0x1p70 && sums.words[0][1][0] == 3);
        assert_true(sums.words[1][0][0] == 10 && sums.words[1][1][0] == 0x1p-59);
        sums = (records){0};
        rows.columns.lo = NULL;
        rows.factor_count = 2;
        kernels->sparse->add_to_levels(&rows);
        assert_true(sums.words[1][0][0] == 0x1p70 && sums.words[1][1][0] == 23);
    }
}

TEST(the_factor_of_a_ring_sends_a_current_both_ways_round) {
    enum { SIZE = 8 };
    fl_arena arena = {0};
    fl_sparse_factor factor;
    fl_laplacian *ring = fl_laplacian_create(SIZE);
    for (uint32_t v = 0; v < SIZE; v++)
        fl_laplacian_add_edge(ring, v, (v + 1) % SIZE, 1);
    assert_true(fl_laplacian_factor(ring, 100, NULL, &arena, &factor, NULL) == FITLINE_OK);
    const fl_kernels *kernels;
    for (size_t i = 0; (kernels = fl_kernels_available(i)); i++) {
        double panel[SIZE][FL_PANEL] = {[0][FL_PANEL - 1] = 1, [2][FL_PANEL - 1] = -1};
        kernels->sparse->solve(&factor, &panel[0][0]);
        assert_true(fabs(panel[0][FL_PANEL - 1] - panel[2][FL_PANEL - 1] - 2.0 * 6 / 8) < 1e-14);
    }
    fl_owner_destroy(ring);
    fl_arena_free(&arena);
}
