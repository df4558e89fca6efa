#include "kernels/family_kernels.h"
#include "support/check.h"

enum { COUNT = 37, ROOM = 40 };

static long double mean_of(fl_link link, long double x) {
    switch (link) {
    case FL_LOGIT:
        return 1 / (1 + expl(-x));
    case FL_PROBIT:
        return erfcl(-x / sqrtl(2)) / 2;
    case FL_CLOGLOG:
        return -expm1l(-expl(x));
    case FL_LOG:
        return expl(x);
    default:
        return link == FL_IDENTITY ? x : 1 / x;
    }
}

static long double relative_entropy(long double y, long double mean) {
    return y > 0 ? y * logl(y / mean) : 0;
}

static long double deviance_of(const fl_family_rows *rows, long double x, long double y) {
    long double mean = mean_of(rows->link, x);
    if (rows->distribution == FL_BINOMIAL)
        return 2 * (relative_entropy(y, mean) + relative_entropy(1 - y, 1 - mean));
    if (rows->distribution == FL_POISSON)
        return 2 * (relative_entropy(y, mean) - (y - mean));
    return 2 * ((y - mean) / mean - logl(y / mean));
}

static long double curvature_of(const fl_family_rows *rows, long double x, long double y) {
    const long double h = 0x1p-14L;
    return (deviance_of(rows, x + h, y) - 2 * deviance_of(rows, x, y) + deviance_of(rows, x - h, y)) /
           (2 * h * h);
}

static void check_family(const fl_family_kernels *kernels, fl_distribution distribution, fl_link link) {
    double x[COUNT], y[COUNT], w[COUNT], deviance[ROOM], score[ROOM], expected[ROOM], observed[ROOM],
        mean[ROOM];
    uint64_t seed = 1 + link;
    for (size_t i = 0; i < COUNT; i++) {
        double u = test_uniform(&seed), centres[] = {[FL_LOG] = -1, [FL_IDENTITY] = 0.5, [FL_INVERSE] = 2};
        x[i] = link < FL_LOG ? 2 * u : centres[link] + 0.3 * u;
        y[i] = i % 3 || distribution == FL_GAMMA ? 0.5 + 0.45 * test_uniform(&seed) : (double)(i % 2);
        w[i] = 2 + test_uniform(&seed);
    }
    fl_family_rows rows = {distribution, link, COUNT, x, y, w, true, deviance, score, observed, NULL};
    double total = kernels->evaluate(&rows), sum = 0;
    rows.is_observed = false;
    rows.information = expected;
    kernels->evaluate(&rows);
    kernels->inverse_link(link, x, COUNT, mean, NULL);
    for (size_t i = 0; i < COUNT; i++) {
        const long double h = 0x1p-20L;
        long double slope =
            (deviance_of(&rows, x[i] + h, y[i]) - deviance_of(&rows, x[i] - h, y[i])) / (2 * h);
        EXPECT_NEAR(mean[i], mean_of(link, x[i]), 2e-15);
        EXPECT_NEAR(deviance[i] / w[i] - deviance_of(&rows, x[i], y[i]), 0, 2e-14);
        EXPECT_NEAR(score[i] / w[i] + slope / 2, 0, 1e-9);
        EXPECT_NEAR(observed[i] / w[i] - curvature_of(&rows, x[i], y[i]), 0, 1e-5);
        EXPECT_NEAR(expected[i] / w[i], curvature_of(&rows, x[i], mean_of(link, x[i])), 1e-6);
        sum += deviance[i];
    }
    EXPECT_NEAR(total, sum, 1e-14);
    assert_true(score[COUNT] == 0 && expected[ROOM - 1] == 0);
}

TEST(deviances_and_their_derivatives_agree_with_the_textbook_in_long_doubles) {
    for (size_t set = 0; fl_kernels_available(set); set++)
        for (fl_distribution distribution = FL_BINOMIAL; distribution <= FL_GAMMA; distribution++)
            for (fl_link link = distribution == FL_BINOMIAL ? FL_LOGIT : FL_LOG; link <= FL_INVERSE; link++)
                check_family(fl_kernels_available(set)->family, distribution, link);
}

static double one_deviance(size_t set, fl_distribution distribution, fl_link link, double x, double y) {
    fl_family_rows rows = {distribution, link, 1, .predictor = &x, .response = &y};
    return fl_kernels_available(set)->family->evaluate(&rows);
}

TEST(tails_keep_their_digits_and_do_not_overflow) {
    for (size_t set = 0; fl_kernels_available(set); set++) {
        EXPECT_NEAR(one_deviance(set, FL_BINOMIAL, FL_LOGIT, 100, 1), 2 * exp(-100), 1e-15);
        EXPECT_NEAR(one_deviance(set, FL_BINOMIAL, FL_LOGIT, 1e9, 0), 2e9, 1e-15);
        EXPECT_NEAR(one_deviance(set, FL_BINOMIAL, FL_PROBIT, -30, 1), -2 * log(erfc(30 / sqrt(2)) / 2),
                    1e-14);
        EXPECT_NEAR(one_deviance(set, FL_BINOMIAL, FL_PROBIT, 1e9, 0), 1e18, 1e-15);
        EXPECT_NEAR(one_deviance(set, FL_BINOMIAL, FL_CLOGLOG, -1e4, 1), 2e4, 1e-15);
        EXPECT_NEAR(one_deviance(set, FL_BINOMIAL, FL_CLOGLOG, 1e4, 1), 0, 1e-100);
        EXPECT_NEAR(one_deviance(set, FL_POISSON, FL_LOG, -1e4, 1), 2e4 - 2, 1e-15);
        EXPECT_NEAR(one_deviance(set, FL_POISSON, FL_IDENTITY, 1e12, 1e12 + 1e6), 1 - 1e-6 / 3, 1e-9);
        assert_true(isinf(one_deviance(set, FL_POISSON, FL_LOG, 1e4, 1)));
        assert_true(isinf(one_deviance(set, FL_GAMMA, FL_INVERSE, -1, 1)));
        assert_true(isinf(one_deviance(set, FL_BINOMIAL, FL_LOG, 0.1, 1)));
    }
}

TEST(classes_get_shares_of_the_exponentials_of_their_predictors) {
    for (size_t set = 0; fl_kernels_available(set); set++) {
        double values[3][FL_MAX_LANES] = {{900, 0}, {900 + log(2), -50}, {900 + log(5), -60}};
        double scores[3][FL_MAX_LANES], y[] = {1, 0}, w[] = {3, 1};
        fl_class_rows rows = {2, 3, FL_MAX_LANES, values[0], y, w, .scores = scores[0]};
        EXPECT_NEAR(fl_kernels_available(set)->family->softmax(&rows), 6 * log(4), 1e-12);
        EXPECT_NEAR(values[2][0], 0.625, 1e-12);
        EXPECT_NEAR(scores[1][0], 2.25, 1e-12);
        EXPECT_NEAR(scores[0][1], exp(-50) + exp(-60), 1e-14);
        assert_true(scores[0][2] == 0);
    }
}

/* Whole numbers, so that sums in any order are exact. */
static void check_rows_in_place(const fl_family_kernels *kernels, size_t width, bool are_floats) {
    enum { STRIDE = 43 };
    double doubles[COUNT][STRIDE], centres[STRIDE], factors[STRIDE], gradient[STRIDE] = {0};
    double values[ROOM] = {0}, wanted_gradient[STRIDE] = {0};
    float floats[COUNT][STRIDE];
    for (size_t j = 0; j < STRIDE; j++) {
        centres[j] = (double)(j % 3);
        factors[j] = (double)j - 5;
        for (size_t i = 0; i < COUNT; i++)
            doubles[i][j] = floats[i][j] = j < width ? (float)((7 * i + j * j) % 11) : NAN;
    }
    const void *cells = are_floats ? (const void *)floats : doubles;
    fl_row_map map = {cells, are_floats, COUNT, STRIDE, width, centres, factors, values, .ahead = cells};
    kernels->add_row_predictors(&map);
    map.coefficients = gradient;
    kernels->add_row_gradients(&map);
    for (size_t i = 0; i < COUNT; i++) {
        double wanted = 0;
        for (size_t j = 0; j < width; j++) {
            wanted += (doubles[i][j] - centres[j]) * factors[j];
            wanted_gradient[j] += (doubles[i][j] - centres[j]) * values[i];
        }
        assert_true(values[i] == wanted);
    }
    for (size_t j = 0; j < STRIDE; j++)
        assert_true(gradient[j] == wanted_gradient[j]);
    double columns[STRIDE][ROOM], peaks[STRIDE] = {0};
    for (size_t i = COUNT; i < ROOM; i++)
        values[i] = 0;
    kernels->weigh_rows(&map, columns[0], ROOM, peaks);
    for (size_t j = 0; j < width; j++) {
        double peak = 0;
        for (size_t i = 0; i < ROOM; i++) {
            double cell = i < COUNT ? doubles[i][j] - centres[j] : 0;
            peak = fmax(peak, fabs(cell));
            assert_true(columns[j][i] == cell * values[i]);
        }
        assert_true(peaks[j] == peak);
    }
}

TEST(rows_in_place_give_exact_products_at_every_width) {
    for (size_t set = 0; fl_kernels_available(set); set++)
        for (size_t width = FL_MAX_LANES; width <= ROOM + 1; width++) {
            check_rows_in_place(fl_kernels_available(set)->family, width, false);
            check_rows_in_place(fl_kernels_available(set)->family, width, true);
        }
}
