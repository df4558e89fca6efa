/* Figures through the public interface. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "plot/scene/figure.h"
#include "support/check.h"

static int append(void *context, const char *bytes, size_t size) {
    fl_text_add_bytes(context, bytes, size);
    return 0;
}

static int refuse(void *context, const char *bytes, size_t size) {
    (void)context;
    (void)bytes;
    (void)size;
    return ENOSPC;
}

static fitline_data *three_points(void) {
    static const double x[] = {1, 2, 3};
    static const double y[] = {1.5, 2.5, 4.5};
    const fitline_column columns[] = {{.name = "x", .values = x}, {.name = "y", .values = y}};
    fitline_data *data = NULL;
    EXPECT_OK(fitline_data_from_columns(columns, FL_COUNT(columns), 3, &data, &test_error));
    return data;
}

TEST(a_figure_outlives_what_it_was_built_from_and_reports_a_failed_write) {
    fitline_data *data = three_points();
    fitline_model *model = NULL;
    fitline_figure *figure = NULL;
    EXPECT_OK(fitline_fit("y ~ x", data, NULL, &model, &test_error));
    EXPECT_OK(fitline_figure_of_fit(model, data, NULL, &figure, &test_error));
    fitline_model_destroy(model);
    fitline_data_destroy(data);
    fl_text svg = {0};
    EXPECT_OK(fitline_figure_write(figure, FITLINE_PICTURE_SVG, NULL, &(fitline_writer){append, &svg},
                                   &test_error));
    assert_non_null(strstr(fl_text_string(&svg), "95% confidence band"));
    EXPECT_FAILURE(fitline_figure_write(figure, FITLINE_PICTURE_JSON, NULL, &(fitline_writer){refuse, NULL},
                                        &test_error),
                   FITLINE_IO, "No space");
    fl_text_free(&svg);
    fitline_figure_destroy(figure);
}

static double valley(void *context, const double *point, double *gradient) {
    (void)context;
    assert_null(gradient);
    return cosh(point[0] - 1) + point[1] * point[1];
}

TEST(a_callers_function_with_no_gradient_gets_a_surface_and_its_minimum) {
    fitline_function function = {.size = 2, .evaluate = valley, .lacks_gradient = true};
    fitline_objective *objective = NULL;
    fitline_figure *figure = NULL;
    EXPECT_OK(fitline_objective_from_function(&function, &objective, &test_error));
    fitline_points points = {.values = (double[]){3, 2}, .count = 1};
    EXPECT_OK(fitline_figure_of_points(objective, &points, NULL, &figure, &test_error));
    assert_true(figure->panels[0].is_3d);
    const fl_layer *minimum = figure->panels[0].last;
    assert_string_equal(minimum->name, "minimum");
    EXPECT_NEAR(minimum->points[0].x, 1, 1e-4);
    EXPECT_NEAR(minimum->points[0].z, 1, 1e-8);
    fitline_figure_destroy(figure);
    fitline_objective_destroy(objective);
}

TEST(a_wrong_call_is_refused_and_leaves_no_figure) {
    fitline_data *data = three_points();
    fitline_model *model = NULL;
    EXPECT_OK(fitline_fit("y ~ x", data, NULL, &model, &test_error));
    fitline_figure *figure = &(fitline_figure){0};
    const fitline_figure_options backwards = {.ranges = {{2, 1}}};
    EXPECT_FAILURE(fitline_figure_of_fit(model, data, &backwards, &figure, &test_error), FITLINE_BAD_CALL,
                   "range");
    assert_null(figure);
    EXPECT_FAILURE(fitline_figure_of_fit(model, NULL, NULL, &figure, &test_error), FITLINE_BAD_CALL, "data");
    EXPECT_FAILURE(fitline_figure_of_descents(NULL, 0, NULL, &figure, &test_error), FITLINE_BAD_CALL,
                   "something to draw");
    EXPECT_FAILURE(fitline_figure_of_grid(NULL, NULL, &figure, &test_error), FITLINE_BAD_CALL,
                   "something to draw");
    EXPECT_FAILURE(fitline_figure_save(NULL, "f.png", NULL, &test_error), FITLINE_BAD_CALL, "a figure");
    fitline_model_destroy(model);
    fitline_data_destroy(data);
}
