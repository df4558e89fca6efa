/* Ticks, contours, clipping and labels. */
#include <float.h>
#include <string.h>

#include "plot/render/gnuplot_script.h"
#include "plot/scene/contour.h"
#include "plot/scene/labels.h"
#include "support/check.h"

static void expect_ticks(fl_axis axis, const char *wanted) {
    fl_arena arena = {0};
    fl_ticks ticks = fl_axis_ticks(&arena, &axis, 4);
    fl_text all = {0};
    for (size_t i = 0; i < ticks.count; i++)
        fl_text_format(&all, "%s%s", i ? "|" : "", ticks.labels[i]);
    assert_string_equal(fl_text_finish(&all, &arena), wanted);
    fl_arena_free(&arena);
}

TEST(ticks_are_round_and_have_the_digits_that_tell_them_apart) {
    expect_ticks((fl_axis){.low = -0.25, .high = 0.65}, "-0.2|0|0.2|0.4|0.6");
    expect_ticks((fl_axis){.low = 5000, .high = 81000}, "20000|40000|60000|80000");
    expect_ticks((fl_axis){.low = 1e9 + 0.4, .high = 1e9 + 2.1},
                 "1000000000.5|1000000001|1000000001.5|1000000002");
    expect_ticks((fl_axis){.low = 1e-200, .high = 9e-200}, "2e-200|4e-200|6e-200|8e-200");
    expect_ticks((fl_axis){.low = -DBL_MAX, .high = DBL_MAX}, "-1e+308|0|1e+308");
    expect_ticks((fl_axis){.low = -0.1, .high = 2.1, .scale = FL_WHOLE}, "0|1|2");
    expect_ticks((fl_axis){.low = 3e-9, .high = 20, .scale = FL_LOGARITHMIC}, "1e-08|1e-06|0.0001|0.01|1");
}

TEST(dates_get_ticks_on_the_calendar) {
    const double new_year_2024 = 19723;
    expect_ticks((fl_axis){.low = new_year_2024 - 5, .high = new_year_2024 + 1200, .scale = FL_DATES},
                 "2024|2025|2026|2027");
    expect_ticks((fl_axis){.low = new_year_2024 + 5, .high = new_year_2024 + 300, .scale = FL_DATES},
                 "2024-04|2024-07|2024-10");
    expect_ticks((fl_axis){.low = new_year_2024 - 0.5, .high = new_year_2024 + 2.9, .scale = FL_DATES},
                 "2024-01-01|2024-01-02|2024-01-03");
}

TEST(any_extent_gets_a_finite_width) {
    const fl_extent extents[] = {FL_NO_EXTENT,       {0, 0}, {5, 5}, {1e-320, 2e-320}, {DBL_MAX, DBL_MAX},
                                 {-DBL_MAX, DBL_MAX}};
    for (size_t i = 0; i < FL_COUNT(extents); i++) {
        fl_extent padded = fl_padded(extents[i], 0.05);
        assert_true(isfinite(padded.low) && isfinite(padded.high) && padded.low < padded.high);
    }
}

TEST(thinning_keeps_both_ends_and_repeats_nothing) {
    for (size_t count = 40; count < 400; count += 7) {
        assert_int_equal(fl_thinned(0, 40, count), 0);
        assert_int_equal(fl_thinned(1, 40, count), 1);
        assert_int_equal(fl_thinned(39, 40, count), count - 1);
        for (size_t i = 1; i < 40; i++)
            assert_true(fl_thinned(i, 40, count) > fl_thinned(i - 1, 40, count));
    }
}

enum { SIDE = 41 };

static fl_layer contour_of(fl_arena *arena, double (*height)(double, double), double level) {
    fl_point *grid = FL_NEW(arena, fl_point, (size_t)SIDE * SIDE);
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++) {
            double x = (column - 20) / 10.0;
            double y = (row - 20) / 10.0;
            grid[row * SIDE + column] = (fl_point){x, y, height(x, y)};
        }
    fl_layer line = {.arena = arena};
    fl_add_contour(&line, grid, SIDE, level, 0);
    return line;
}

static size_t count_curves(const fl_layer *line) {
    size_t curves = 0;
    for (size_t i = 0; i < line->count; i++)
        curves += isnan(line->points[i].x) != 0;
    return curves;
}

static double product(double x, double y) {
    return x * y;
}

static double cone_with_a_gap(double x, double y) {
    return fabs(x) < 0.25 ? NAN : hypot(x, y);
}

TEST(the_contour_of_a_cone_is_one_closed_circle) {
    fl_arena arena = {0};
    fl_layer line = contour_of(&arena, hypot, 1.23);
    assert_int_equal(count_curves(&line), 1);
    assert_memory_equal(&line.points[0], &line.points[line.count - 2], sizeof(fl_point));
    for (size_t i = 0; i + 1 < line.count; i++)
        EXPECT_NEAR(hypot(line.points[i].x, line.points[i].y), 1.23, 2e-3);
    fl_arena_free(&arena);
}

TEST(contours_end_at_the_edge_and_where_there_is_no_value) {
    fl_arena arena = {0};
    fl_layer hyperbola = contour_of(&arena, product, 0.505);
    fl_layer arcs = contour_of(&arena, cone_with_a_gap, 1.23);
    assert_int_equal(count_curves(&hyperbola), 2);
    assert_int_equal(count_curves(&arcs), 2);
    fl_arena_free(&arena);
}

TEST(a_line_to_a_far_point_is_cut_at_the_edge_of_the_panel) {
    fl_panel panel = {.x = {.high = 10}, .y = {.high = 10}};
    fl_point points[] = {{.x = 5, .y = 5}, {.x = 1e300, .y = 5e299}, {.x = 2, .y = 2}, {.x = INFINITY}};
    fl_plot plot = {.panel = &panel, .frame = FL_STILL};
    fl_plot_lines(&plot, &(fl_layer){.mark = FL_MARK_LINE, .points = points, .count = FL_COUNT(points)},
                  "lines");
    fl_text script = {0};
    fl_plot_finish(&plot, &script);
    assert_non_null(strstr(fl_text_string(&script), "END\n\n\n0.5 0.5\n1 0.75\n\n\n1 0.6\n0.2 0.2\nEND\n"));
    fl_text_free(&script);
}

TEST(a_string_for_gnuplot_holds_no_mark_that_it_could_act_on) {
    const char *text = "`ls` @a \"\\ 가";
    fl_text script = {0};
    fl_script_add_string(&script, text, false);
    assert_string_equal(fl_text_string(&script), "\"\\140ls\\140 \\100a \\042\\134 가\"");
    fl_text_free(&script);
}

TEST(a_label_goes_only_where_there_is_room) {
    fl_arena arena = {0};
    fl_panel panel = {.x = {.high = 1}, .y = {.high = 1}};
    fl_layer labels = {.mark = FL_MARK_LABELS, .style = {.size = 12}, .arena = &arena};
    fl_label_space space = fl_label_space_of(&panel, true);
    fl_point middle = {.x = 0.5, .y = 0.5};
    assert_true(fl_label_at(&space, &labels, middle, "first"));
    assert_false(fl_label_at(&space, &labels, middle, "on top of it"));
    assert_false(fl_label_at(&space, &labels, (fl_point){.x = 0.99, .y = 0.5}, "over the edge"));
    assert_true(fl_label_near(&space, &labels, middle, "beside it", 3));
    assert_int_equal(labels.count, 2);
    fl_arena_free(&arena);
}
