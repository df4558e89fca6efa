/* Costs and steps on data, against plain loops over the rows, for every instruction set. */
#include <math.h>
#include <string.h>

#include "fitline.h"
#include "kernels/kernels.h"
#include "support/check.h"

enum { MOST_CELLS = 700000, MOST_COLUMNS = 40, MOST_TERMS = MOST_COLUMNS + 1 };

typedef struct {
    size_t rows, columns;
    bool column_major;
    double x[MOST_CELLS], y[MOST_CELLS / 2];
} sample;

static sample s;

static double *cell(size_t row, size_t column) {
    return &s.x[s.column_major ? column * s.rows + row : row * s.columns + column];
}

static double term(size_t row, size_t index) {
    return index ? *cell(row, index - 1) : 1;
}

static void draw_sample(uint64_t *seed, size_t rows, size_t columns) {
    s.rows = rows;
    s.columns = columns;
    s.column_major = test_below(seed, 2);
    for (size_t row = 0; row < rows; row++) {
        s.y[row] = 1 + test_uniform(seed);
        for (size_t c = 0; c < columns; c++)
            s.y[row] += (*cell(row, c) = test_uniform(seed));
    }
}

static double plain_cost(fitline_cost cost, size_t first, size_t count, const double *point,
                         double *gradient) {
    double share = cost == FITLINE_SSE ? 1 : (cost == FITLINE_HALF_MSE ? 0.5 : 1) / (double)count;
    double value = 0;
    memset(gradient, 0, MOST_TERMS * sizeof *gradient);
    for (size_t row = first; row < first + count; row++) {
        double error = -s.y[row];
        for (size_t j = 0; j <= s.columns; j++)
            error += point[j] * term(row, j);
        value += share * (cost == FITLINE_MAE ? fabs(error) : error * error);
        for (size_t j = 0; j <= s.columns; j++)
            gradient[j] += share * (cost == FITLINE_MAE ? copysign(1, error) : 2 * error) * term(row, j);
    }
    return value;
}

typedef struct {
    fitline_data *data;
    fitline_objective *objective;
    fitline_descent *descent;
} problem;

static fitline_matrix matrix_of_sample(void) {
    return (fitline_matrix){
        .x = s.x, .y = s.y, .rows = (int64_t)s.rows, .columns = s.columns, .column_major = s.column_major};
}

static problem problem_of_matrix(fitline_matrix matrix, fitline_cost_options options) {
    problem p = {0};
    EXPECT_OK(fitline_data_from_matrix(&matrix, &p.data, &test_error));
    EXPECT_OK(fitline_objective_from_data(NULL, p.data, &options, &p.objective, &test_error));
    return p;
}

static problem create_problem(fitline_cost cost, fitline_run run) {
    return problem_of_matrix(matrix_of_sample(), (fitline_cost_options){.cost = cost, .run = run});
}

static const fitline_descent_summary *descend(problem *p, fitline_descent_options options) {
    fitline_descent_destroy(p->descent);
    EXPECT_OK(fitline_minimize(p->objective, &options, &p->descent, &test_error));
    return fitline_descent_result(p->descent);
}

static void release(problem p) {
    fitline_descent_destroy(p.descent);
    fitline_objective_destroy(p.objective);
    fitline_data_destroy(p.data);
}

static void expect_close(const double *got, const double *want, double tolerance) {
    for (size_t j = 0; j <= s.columns; j++)
        EXPECT_NEAR((got[j] - want[j]) / (1 + fabs(want[j])), 0, tolerance);
}

static fitline_run some_instructions(size_t turn) {
    size_t count = 1;
    while (fl_kernels_available(count))
        count++;
    return (fitline_run){.instructions = fl_kernels_available(turn % count)->name};
}

TEST(every_cost_and_gradient_is_that_of_a_plain_loop) {
    uint64_t seed = 1;
    for (size_t trial = 0; trial < 240; trial++) {
        draw_sample(&seed, 1 + test_below(&seed, 70), 1 + test_below(&seed, MOST_COLUMNS));
        fitline_cost cost = (fitline_cost)test_below(&seed, 4);
        problem p = create_problem(cost, some_instructions(trial));
        double point[MOST_TERMS] = {0};
        double got[MOST_TERMS];
        double want[MOST_TERMS];
        double value;
        for (size_t j = 0; j <= s.columns; j++)
            point[j] = test_uniform(&seed);
        EXPECT_OK(fitline_objective_evaluate(p.objective, point, NULL, &value, got, &test_error));
        EXPECT_NEAR(value, plain_cost(cost, 0, s.rows, point, want), 1e-10);
        expect_close(got, want, 1e-10);
        release(p);
    }
}

static void plain_epochs(fitline_cost cost, const fitline_descent_options *options, double *point) {
    fitline_stepper *stepper;
    size_t batch = options->batch ? (size_t)options->batch : s.rows;
    EXPECT_OK(fitline_stepper_create(s.columns + 1, &options->rule, &stepper, &test_error));
    for (int64_t epoch = 0; epoch < options->steps; epoch++)
        for (size_t first = 0; first < s.rows; first += batch) {
            double gradient[MOST_TERMS];
            plain_cost(cost, first, fl_min(batch, s.rows - first), point, gradient);
            EXPECT_OK(fitline_stepper_step(stepper, gradient, point, &test_error));
        }
    fitline_stepper_destroy(stepper);
}

TEST(every_rule_steps_as_a_plain_loop_does_in_batches_of_any_size) {
    static const fitline_rule rules[] = {
        {.method = "gd"},      {.momentum = 0.8},     {.momentum = 0.8, .nesterov = true},
        {.method = "adagrad"}, {.method = "rmsprop"}, {.method = "adam"},
        {.maximize = true}};
    uint64_t seed = 2;
    for (size_t trial = 0; trial < 210; trial++) {
        size_t rows = trial % 10 ? 20 + test_below(&seed, 50) : 5000;
        draw_sample(&seed, rows, 1 + test_below(&seed, trial % 2 ? 8 : MOST_COLUMNS));
        fitline_cost cost = (fitline_cost)test_below(&seed, 3);
        fitline_descent_options options = {
            .rule = rules[trial % FL_COUNT(rules)], .fixed_steps = true, .run = some_instructions(trial)};
        options.rule.rate = 1e-3 / (double)rows;
        options.batch = test_below(&seed, 3) ? 1 + (int64_t)test_below(&seed, 37) : 0;
        options.in_order = options.batch != 0;
        options.steps = options.batch || rows > 100 ? 3 : 100;
        options.without_path = true;
        problem p = create_problem(cost, options.run);
        double want[MOST_TERMS] = {0};
        plain_epochs(cost, &options, want);
        expect_close(descend(&p, options)->point, want, 1e-12);
        release(p);
    }
}

TEST(a_stepper_carries_its_memory_through_epochs_and_past_one_that_fails) {
    uint64_t seed = 9;
    for (size_t trial = 0; trial < 30; trial++) {
        draw_sample(&seed, 50, 1 + test_below(&seed, MOST_COLUMNS));
        fitline_epoch_options epoch = {.cost = (fitline_cost)(trial % 3),
                                       .batch = 7,
                                       .in_order = true,
                                       .run = some_instructions(trial / 3)};
        fitline_descent_options options = {.rule = {.method = "adam", .rate = 0.01}, .batch = 7, .steps = 2};
        fitline_matrix rows = matrix_of_sample();
        double want[MOST_TERMS] = {0};
        double got[MOST_TERMS] = {0};
        fitline_stepper *stepper;
        plain_epochs(epoch.cost, &options, want);
        EXPECT_OK(fitline_stepper_create(s.columns + 1, &options.rule, &stepper, &test_error));
        EXPECT_OK(fitline_stepper_epoch(stepper, &rows, &epoch, got, NULL, &test_error));
        double kept = s.y[20];
        s.y[20] = NAN;
        EXPECT_FAILURE(fitline_stepper_epoch(stepper, &rows, &epoch, got, NULL, &test_error),
                       FITLINE_BAD_DATA, "missing");
        s.y[20] = kept;
        EXPECT_OK(fitline_stepper_epoch(stepper, &rows, &epoch, got, NULL, &test_error));
        expect_close(got, want, 1e-10);

        double cost;
        double before = plain_cost(epoch.cost, 0, s.rows, got, want);
        EXPECT_OK(fitline_stepper_epoch(stepper, &rows,
                                        &(fitline_epoch_options){.cost = epoch.cost, .batch = 50}, got, &cost,
                                        &test_error));
        EXPECT_NEAR(cost, before, 1e-12);
        fitline_stepper_destroy(stepper);
    }
}

TEST(floats_and_rows_with_gaps_give_the_steps_of_the_complete_doubles) {
    static const float x[] = {1, 2, NAN, 4, 7};
    static const float y[] = {3, 4, 5, 9, 11};
    static const double complete[][4] = {{1, 2, 4, 7}, {3, 4, 9, 11}};
    const fitline_matrix matrices[] = {{.x = complete[0], .y = complete[1], .rows = 2, .columns = 1},
                                       {.x = x, .y = y, .rows = 2, .columns = 1, .type = FITLINE_FLOAT},
                                       {.x = complete[0], .y = complete[1], .rows = 4, .columns = 1},
                                       {.x = x, .y = y, .rows = 5, .columns = 1, .type = FITLINE_FLOAT}};
    double points[FL_COUNT(matrices)][2];
    for (size_t i = 0; i < FL_COUNT(matrices); i++) {
        problem p = problem_of_matrix(matrices[i], (fitline_cost_options){.cost = FITLINE_MSE});
        fitline_descent_options options = {
            .rule = {.method = "sgd", .rate = 0.01}, .fixed_steps = true, .steps = 3};
        memcpy(points[i], descend(&p, options)->point, sizeof points[i]);
        release(p);
    }
    assert_memory_equal(points[0], points[1], sizeof points[0]);
    assert_memory_equal(points[2], points[3], sizeof points[0]);
}

/* Far from the data every residual has one sign, so the sum of the steps does not depend on their order. */
TEST(a_shuffled_epoch_takes_each_row_once) {
    uint64_t seed = 3;
    for (size_t trial = 0; trial < 12; trial++) {
        draw_sample(&seed, 3001, 3 + 2 * trial);
        double start[MOST_TERMS] = {1000};
        double want[MOST_TERMS] = {1000};
        fitline_descent_options options = {.rule = {.method = "sgd", .rate = 1e-3},
                                           .start = start,
                                           .batch = 1,
                                           .fixed_steps = true,
                                           .steps = 1,
                                           .seed = trial};
        problem p = create_problem(FITLINE_MAE, some_instructions(trial));
        plain_epochs(FITLINE_MAE, &options, want);
        expect_close(descend(&p, options)->point, want, 1e-12);
        release(p);
    }
}

TEST(threads_change_no_bit) {
    uint64_t seed = 4;
    for (int trial = 0; trial < 4; trial++) {
        draw_sample(&seed, 100000, 6);
        double points[2][7];
        for (int i = 0; i < 2; i++) {
            fitline_run run = {.threads = 1 + 3 * i};
            problem p = create_problem(trial % 2 ? FITLINE_MAE : FITLINE_MSE, run);
            fitline_descent_options options = {
                .rule.rate = 0.01, .batch = trial / 2 ? 7 : 0, .fixed_steps = true, .steps = 2, .run = run};
            memcpy(points[i], descend(&p, options)->point, sizeof points[i]);
            release(p);
        }
        assert_memory_equal(points[0], points[1], sizeof points[0]);
    }
}

TEST(with_no_rate_every_method_reaches_the_solution_however_the_columns_are_scaled) {
    static const char *const methods[] = {"gd", "sgd", "adagrad", "rmsprop", "adam", "lbfgs", "coordinate"};
    uint64_t seed = 5;
    for (size_t trial = 0; trial < 70; trial++) {
        draw_sample(&seed, 60, 1 + test_below(&seed, 6));
        for (size_t c = 0; c < s.columns; c++) {
            double scale = pow(10, 12 * test_uniform(&seed));
            double shift = pow(10, 6 * test_uniform(&seed));
            for (size_t row = 0; row < s.rows; row++)
                *cell(row, c) = (*cell(row, c) + shift) * scale;
        }
        problem p = create_problem(FITLINE_MSE, (fitline_run){0});
        const fitline_descent_summary *result =
            descend(&p, (fitline_descent_options){.rule.method = methods[trial % FL_COUNT(methods)]});
        fitline_model *model;
        EXPECT_OK(fitline_fit(NULL, p.data, NULL, &model, &test_error));
        assert_int_equal(result->outcome, FITLINE_CONVERGED);
        for (size_t j = 0; j <= s.columns; j++)
            EXPECT_NEAR(result->point[j], fitline_model_summary(model, 0)->coefficients[j].estimate, 1e-6);
        fitline_model_destroy(model);
        release(p);
    }
}

/* The best line passes through two of the points, so trying every pair finds it. */
static double least_absolute_by_pairs(void) {
    double least = INFINITY;
    for (size_t a = 0; a < s.rows; a++)
        for (size_t b = 0; b < a; b++) {
            double slope = (s.y[a] - s.y[b]) / (s.x[a] - s.x[b]);
            double gradient[MOST_TERMS];
            least = fmin(least, plain_cost(FITLINE_MAE, 0, s.rows,
                                           (double[MOST_TERMS]){s.y[a] - slope * s.x[a], slope}, gradient));
        }
    return least;
}

TEST(the_least_absolute_error_is_reached_even_among_ties_and_outliers) {
    uint64_t seed = 6;
    for (int trial = 0; trial < 100; trial++) {
        draw_sample(&seed, 25, 1);
        for (size_t row = 0; row < s.rows && trial % 2; row++) {
            s.x[row] = round(2 * s.x[row]) + 1000 * (trial % 4 == 1);
            s.y[row] = round(s.y[row]);
        }
        s.y[0] += 1e4 * (trial % 3 == 0);
        problem p = create_problem(FITLINE_MAE, (fitline_run){0});
        const fitline_descent_summary *result = descend(&p, (fitline_descent_options){0});
        assert_int_equal(result->outcome, FITLINE_CONVERGED);
        EXPECT_NEAR(result->exact_value, least_absolute_by_pairs(), 1e-11);
        EXPECT_NEAR(result->value, result->exact_value, 2e-8);
        release(p);
    }
}

TEST(steps_settle_just_below_the_stable_rate_and_diverge_just_above_it) {
    static const fitline_rule rules[] = {{0}, {.momentum = 0.5}, {.momentum = 0.5, .nesterov = true}};
    uint64_t seed = 7;
    for (size_t trial = 0; trial < 24; trial++) {
        draw_sample(&seed, 200, 1 + test_below(&seed, 20));
        problem p = create_problem((fitline_cost)(trial % 3), (fitline_run){0});
        fitline_descent_options options = {.rule = rules[trial % FL_COUNT(rules)], .fixed_steps = true};
        options.rule.rate = 1;
        double stable = descend(&p, options)->stable_rate;
        options.fixed_steps = false;
        options.rule.rate = 0.99 * stable;
        assert_int_equal(descend(&p, options)->outcome, FITLINE_CONVERGED);
        options.rule.rate = 1.01 * stable;
        assert_int_equal(descend(&p, options)->outcome, FITLINE_DIVERGED);
        release(p);
    }
}

TEST(the_cost_keeps_its_digits_beside_a_perfect_fit) {
    s.rows = 100;
    s.columns = 1;
    for (size_t row = 0; row < s.rows; row++) {
        s.x[row] = 1e6 + (double)row;
        s.y[row] = 3 + 2 * s.x[row];
    }
    problem p = create_problem(FITLINE_MSE, (fitline_run){0});
    double value;
    double gradient[2];
    EXPECT_OK(fitline_objective_evaluate(p.objective, (double[]){3 + 0x1p-20, 2}, NULL, &value, gradient,
                                         &test_error));
    EXPECT_NEAR(value, 0x1p-40, 1e-9);
    EXPECT_NEAR(gradient[0], 0x1p-19, 1e-9);
    release(p);
}

TEST(a_grid_finds_what_a_plain_loop_finds) {
    uint64_t seed = 8;
    for (size_t trial = 0; trial < 12; trial++) {
        draw_sample(&seed, 30, 2);
        fitline_cost cost = (fitline_cost)(trial % 4);
        problem p = create_problem(cost, some_instructions(trial));
        fitline_axis axes[] = {{-1, 2, 0.25}, {-1, 2, 0.25}, {-1, 2, 0.25}};
        fitline_grid *grid;
        EXPECT_OK(fitline_grid_search(p.objective, &(fitline_grid_options){.axes = axes, .axis_count = 3},
                                      &grid, &test_error));
        const fitline_grid_summary *result = fitline_grid_result(grid);
        double lowest = INFINITY;
        size_t found = 0;
        for (int index = 0; index < 13 * 13 * 13; index++) {
            const int places[] = {index / 169, index / 13 % 13, index % 13};
            double point[MOST_TERMS] = {places[0] / 4.0 - 1, places[1] / 4.0 - 1, places[2] / 4.0 - 1};
            double gradient[MOST_TERMS];
            double value = plain_cost(cost, 0, s.rows, point, gradient);
            if (value < lowest) {
                assert_int_equal(result->improvements[found].count, index + 1);
                expect_close(result->improvements[found].point, point, 0);
                EXPECT_NEAR(result->improvements[found++].value, value, 1e-12);
                lowest = value;
            }
        }
        assert_int_equal(result->improvement_count, found);
        fitline_grid_destroy(grid);
        release(p);
    }
}
