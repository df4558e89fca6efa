#include <math.h>
#include <string.h>

#include "base/text.h"
#include "support/fits.h"

static const char header[] = "t,z,g,k,w,y\n";

/* Each shard has its own range of t, its own scale of z and w, and some levels of its own. */
static void add_shard(uint64_t *seed, int shard, fl_text *text) {
    for (int row = 0; row < 60; row++) {
        double t = 1e6 + 10 * shard + 5 * test_uniform(seed);
        fl_text_format(text, "%.17g,%.17g,%c,%zu,%.17g,%.17g\n", t, ldexp(test_uniform(seed), 70 * shard),
                       (char)('f' - shard - (int)test_below(seed, 3)), 5 * test_below(seed, 3),
                       ldexp(2 + test_uniform(seed), 63 + shard),
                       row == 7 ? NAN : sin(t) + test_uniform(seed));
    }
}

static fitline_moments *moments_of(const char *formula, const fitline_fit_options *options,
                                   const char *text) {
    fitline_moments *moments;
    fitline_data *data = csv_table(text);
    EXPECT_OK(fitline_moments_create(formula, options, &moments, &test_error));
    EXPECT_OK(fitline_moments_add(moments, data, NULL, &test_error));
    fitline_data_destroy(data);
    return moments;
}

static fitline_model *solved(fitline_moments *moments) {
    fitline_model *model;
    EXPECT_OK(fitline_moments_solve(moments, NULL, &model, &test_error));
    fitline_moments_destroy(moments);
    return model;
}

TEST(shards_with_different_levels_origins_and_scales_merge_to_the_fit_of_the_whole) {
    static const char *const formulas[] = {"y ~ t + z + g", "y ~ poly(t, 4) + g * factor(k)",
                                           "y ~ t * z + I(t^2)", "y ~ 0 + g + g:t + z",
                                           "y ~ poly(t, 2):factor(k) + g"};
    for (size_t i = 0; i < 2 * FL_COUNT(formulas); i++) {
        fitline_fit_options options = {.weights = i % 2 ? "w" : NULL};
        uint64_t seed = i;
        fl_text whole = {0};
        fitline_moments *total;
        fl_text_add(&whole, header);
        EXPECT_OK(fitline_moments_create(formulas[i / 2], &options, &total, &test_error));
        for (int shard = 0; shard < 3; shard++) {
            fl_text part = {0};
            fl_text_add(&part, header);
            add_shard(&seed, shard, &part);
            fl_text_add(&whole, fl_text_string(&part) + sizeof header - 1);
            fitline_moments *moments = moments_of(formulas[i / 2], &options, fl_text_string(&part));
            EXPECT_OK(fitline_moments_merge(total, moments, &test_error));
            fitline_moments_destroy(moments);
            fl_text_free(&part);
        }
        expect_same_fit(solved(total), solved(moments_of(formulas[i / 2], &options, fl_text_string(&whole))),
                        1e-13);
        fl_text_free(&whole);
    }
}

TEST(bad_data_and_other_models_leave_the_moments_as_they_were) {
    const char *good = "x,y\n1,1\n2,3\n4,4\n";
    fitline_moments *moments = moments_of("y ~ x", NULL, good), *other = moments_of("y ~ log(x)", NULL, good);
    fitline_data *bad = csv_table("x,y\n5,5\nsix,6\n");
    EXPECT_FAILURE(fitline_moments_add(moments, bad, NULL, &test_error), FITLINE_BAD_DATA, "\"six\"");
    EXPECT_FAILURE(fitline_moments_merge(moments, other, &test_error), FITLINE_BAD_DATA, "different models");
    expect_same_fit(solved(moments), fit_csv("y ~ x", good), 0);
    fitline_data_destroy(bad);
    fitline_moments_destroy(other);
}

TEST(a_column_that_starts_as_zeros_may_go_on_to_any_scale) {
    fitline_moments *moments = moments_of("y ~ x", NULL, "x,y\n0,1\n0,3\n");
    fitline_data *more = csv_table("x,y\n1e-200,4\n1e-200,6\n");
    EXPECT_OK(fitline_moments_add(moments, more, NULL, &test_error));
    fitline_model *model = solved(moments);
    EXPECT_NEAR(coefficient(model, "x")->estimate, 3e200, 1e-15);
    fitline_model_destroy(model);
    fitline_data_destroy(more);
}

TEST(a_penalised_fit_to_merged_moments_is_that_of_the_rows) {
    static const char *const methods[] = {"ridge", "lasso", "elastic-net"};
    static const char *const formulas[] = {"y ~ t + z + g", "y ~ 0 + g + z", "y ~ poly(t, 3) + g:z"};
    for (size_t i = 0; i < FL_COUNT(methods) * FL_COUNT(formulas); i++) {
        const char *formula = formulas[i / FL_COUNT(methods)];
        fitline_fit_options options = {
            .weights = "w",
            .method = {.name = methods[i % FL_COUNT(methods)], .fixed_lambda = true, .lambda = 0.01}};
        uint64_t seed = i;
        fl_text first = {0}, second = {0};
        fl_text_add(&first, header);
        fl_text_add(&second, header);
        add_shard(&seed, 0, &first);
        add_shard(&seed, 1, &second);
        fitline_moments *total = moments_of(formula, &options, first.bytes);
        fitline_moments *more = moments_of(formula, &options, second.bytes);
        EXPECT_OK(fitline_moments_merge(total, more, &test_error));
        fl_text_add(&first, second.bytes + strlen(header));
        fitline_data *data = csv_table(first.bytes);
        fitline_model *got, *wanted = fit_table(formula, data, &options);
        EXPECT_OK(fitline_moments_solve(total, &options, &got, &test_error));
        const fitline_summary *summary = fitline_model_summary(wanted, 0);
        for (size_t j = 0; j < summary->coefficient_count; j++)
            EXPECT_NEAR(coefficient(got, summary->coefficients[j].term)->estimate,
                        summary->coefficients[j].estimate, 1e-9);
        fitline_model_destroy(got);
        options.method.fixed_lambda = false;
        EXPECT_FAILURE(fitline_moments_solve(total, &options, &got, &test_error), FITLINE_BAD_CALL,
                       "holds rows out");
        fitline_model_destroy(wanted);
        fitline_data_destroy(data);
        fitline_moments_destroy(total);
        fitline_moments_destroy(more);
        fl_text_free(&first);
        fl_text_free(&second);
    }
}
