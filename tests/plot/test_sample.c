#include <stdlib.h>
#include <string.h>

#include "plot/scene/sample.h"
#include "support/check.h"

enum { MANY = 300000 };

static const fl_sample_plan plan = {
    .planes = {{FL_ROW_X, FL_ROW_Y}}, .plane_count = 1, .residual_scale = 1, .seed = 7};

static fl_row *cloud(fl_arena *arena, size_t count) {
    fl_row *rows = FL_NEW(arena, fl_row, count);
    uint64_t seed = 1;
    for (size_t i = 0; i < count; i++) {
        rows[i].number = (int64_t)i + 1;
        rows[i].fields[FL_ROW_X] = test_uniform(&seed);
        rows[i].fields[FL_ROW_RESIDUAL] = test_uniform(&seed) + test_uniform(&seed);
        rows[i].fields[FL_ROW_Y] = 50 * rows[i].fields[FL_ROW_X] + rows[i].fields[FL_ROW_RESIDUAL];
    }
    return rows;
}

static fl_sample sample_in_pieces(fl_arena *arena, const fl_row *rows, size_t count, size_t piece) {
    fl_sampler *sampler = fl_sampler_create(arena, &plan);
    for (size_t at = 0; at < count; at += piece)
        fl_sampler_add(sampler, rows + at, fl_min(piece, count - at));
    return fl_sampler_finish(sampler, arena);
}

static bool is_drawn(const fl_sample *sample, size_t index) {
    for (size_t i = 0; i < sample->count; i++)
        if (sample->rows[i].number == (int64_t)index + 1)
            return sample->rows[i].cell_planes == 0;
    return false;
}

TEST(every_row_is_kept_up_to_the_size_of_the_sample) {
    fl_arena arena = {0};
    fl_row *rows = cloud(&arena, FL_SAMPLE_ROWS);
    fl_sample sample = sample_in_pieces(&arena, rows, FL_SAMPLE_ROWS, 333);
    assert_int_equal(sample.count, FL_SAMPLE_ROWS);
    assert_memory_equal(sample.rows, rows, FL_SAMPLE_ROWS * sizeof *rows);
    assert_int_equal(sample.residual_count, FL_SAMPLE_ROWS);
    fl_arena_free(&arena);
}

TEST(the_sample_is_spread_evenly_over_the_rows) {
    fl_arena arena = {0};
    fl_sample sample = sample_in_pieces(&arena, cloud(&arena, MANY), MANY, 10000);
    size_t tenths[10] = {0};
    for (size_t i = 0; i < sample.count; i++)
        tenths[(sample.rows[i].number - 1) / (MANY / 10)] += !sample.rows[i].cell_planes;
    for (size_t i = 0; i < FL_COUNT(tenths); i++)
        assert_in_range(tenths[i], 330, 500); /* 400, and some extremes, with a standard deviation of 19 */
    assert_int_equal(sample.total, MANY);
    fl_arena_free(&arena);
}

TEST(outliers_are_kept_even_when_they_are_many_and_extreme_in_nothing) {
    fl_arena arena = {0};
    fl_row *rows = cloud(&arena, MANY);
    /* Off the line but inside its box, each in a place of its own. */
    for (size_t k = 0; k < 100; k++) {
        size_t line = k / 10;
        rows[5000 + 2900 * k].fields[FL_ROW_X] = -0.9 + 0.06 * (double)(k % 10);
        rows[5000 + 2900 * k].fields[FL_ROW_Y] = 5 + 4 * (double)line;
    }
    fl_sample sample = sample_in_pieces(&arena, rows, MANY, 4096);
    for (size_t k = 0; k < 100; k++)
        assert_true(is_drawn(&sample, 5000 + 2900 * k));
    assert_in_range(sample.count, FL_SAMPLE_ROWS, 2 * FL_SAMPLE_ROWS);
    fl_arena_free(&arena);
}

TEST(values_of_any_size_and_rare_groups_are_kept) {
    const double values[] = {1e-300, -1e300, 1.7e308, -1.7e308};
    fl_arena arena = {0};
    fl_row *rows = cloud(&arena, MANY);
    for (size_t i = 0; i < MANY; i++)
        rows[i].fields[FL_ROW_X] = 0;
    for (size_t k = 0; k < FL_COUNT(values); k++)
        rows[10000 * (k + 1)].fields[FL_ROW_X] = values[k];
    rows[123456].group = 5;
    fl_sample sample = sample_in_pieces(&arena, rows, MANY, 4096);
    for (size_t k = 0; k < FL_COUNT(values); k++)
        assert_true(is_drawn(&sample, 10000 * (k + 1)));
    assert_true(is_drawn(&sample, 123456));
    assert_true(sample.group_x[0].low == -1.7e308 && sample.group_x[0].high == 1.7e308);
    fl_arena_free(&arena);
}

TEST(the_sample_does_not_depend_on_how_the_rows_arrive) {
    fl_arena arena = {0};
    fl_row *rows = cloud(&arena, MANY);
    fl_sample whole = sample_in_pieces(&arena, rows, MANY, MANY);
    fl_sample pieces = sample_in_pieces(&arena, rows, MANY, 77);
    assert_int_equal(whole.count, pieces.count);
    assert_memory_equal(whole.rows, pieces.rows, whole.count * sizeof *rows);
    fl_arena_free(&arena);
}

TEST(the_ranks_of_residuals_are_exact) {
    fl_arena arena = {0};
    fl_row *rows = cloud(&arena, MANY);
    rows[9].fields[FL_ROW_RESIDUAL] = -1e15;
    double *sorted = FL_NEW(&arena, double, MANY);
    for (size_t i = 0; i < MANY; i++)
        sorted[i] = rows[i].fields[FL_ROW_RESIDUAL];
    qsort(sorted, MANY, sizeof *sorted, fl_compare_doubles);
    fl_sample sample = sample_in_pieces(&arena, rows, MANY, 5000);
    assert_in_range(sample.residual_count, 300, FL_SAMPLE_ROWS);
    for (size_t i = 0; i < sample.residual_count; i++)
        assert_true(sample.residuals[i].value == sorted[sample.residuals[i].rank - 1]);
    assert_int_equal(sample.residuals[0].rank, 1);
    assert_int_equal(sample.residuals[sample.residual_count - 1].rank, MANY);
    fl_arena_free(&arena);
}
