/* The sparse kernels of each instruction set, against arithmetic by hand. */
#include "linalg/laplacian.h"
#include "support/check.h"

/* Two groups. The first has rows at levels 0 and 1, with weights 1 and 3; the second has one row. */
static const uint32_t starts[] = {0, 2, 3}, columns[] = {0, 1, 1};
static double weights[] = {1, 3, 2};
static const fl_grouped_dummies dummies = {starts, 2, columns, 1, {weights, NULL}, 0};

TEST(a_within_product_weighs_each_row_less_its_groups_mean) {
    const fl_kernels *kernels;
    for (size_t i = 0; (kernels = fl_kernels_available(i)); i++) {
        double v[2 * FL_PANEL] = {0}, out[2 * FL_PANEL] = {0};
        for (size_t k = 0; k < FL_PANEL; k++)
            v[k] = 4 * (double)k;
        kernels->sparse->add_within_product(&dummies, v, out);
        for (size_t k = 0; k < FL_PANEL; k++)
            assert_true(out[k] == 3 * (double)k && out[FL_PANEL + k] == -3 * (double)k);
    }
}

TEST(group_intercepts_keep_digits_past_a_double) {
    const fl_kernels *kernels;
    for (size_t i = 0; (kernels = fl_kernels_available(i)); i++) {
        double words[8][2 * FL_PANEL] = {{0}};
        fl_exact_panel panels[4];
        for (size_t p = 0; p < 4; p++)
            panels[p] = (fl_exact_panel){{words[2 * p], words[2 * p + 1]}, FL_PANEL};
        size_t last = FL_PANEL - 1;
        panels[0].values.hi[last] = 4;
        panels[1].values.hi[last] = 0x1p70;
        kernels->sparse->fit_group_intercepts(&dummies, panels[0], panels[1], panels[2], panels[3]);
        assert_true(panels[2].values.hi[last] == 0x1p68 && panels[2].values.lo[last] == -1);
        assert_true(panels[3].values.hi[last] == 0x1p68 && panels[3].values.lo[last] == 3);
    }
}

TEST(a_panel_of_stride_0_has_the_same_value_in_every_row) {
    const fl_grouped_dummies unweighted = {starts, 2, columns, 1, {NULL, NULL}, 2};
    const fl_kernels *kernels;
    for (size_t i = 0; (kernels = fl_kernels_available(i)); i++) {
        double words[8][2 * FL_PANEL] = {{3}, {0}, {20, [FL_PANEL] = 8}};
        fl_exact_panel panels[4];
        for (size_t p = 0; p < 4; p++)
            panels[p] = (fl_exact_panel){{words[2 * p], words[2 * p + 1]}, p == 0 ? 0 : FL_PANEL};
        kernels->sparse->fit_group_intercepts(&unweighted, panels[0], panels[1], panels[2], panels[3]);
        assert_true(panels[2].values.hi[0] == 2 && panels[2].values.hi[FL_PANEL] == 1);
        assert_true(panels[3].values.hi[0] == 10 && panels[3].values.hi[FL_PANEL] == 18);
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
