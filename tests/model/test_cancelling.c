/* Work that grows with the cube of a model's width asks whether to cancel at least once for each column. */
#include "base/text.h"
#include "support/fits.h"

/* Two factors, since the inflation of a lone term takes no work. */
enum { LEVELS = 30, OTHER_LEVELS = 31, COLUMNS = LEVELS + OTHER_LEVELS - 1, ROWS = 4 * COLUMNS };

static bool count_report(void *context, int64_t done, int64_t total) {
    (void)done, (void)total;
    ++*(int *)context;
    return true;
}

static int count_reports(fitline_inference_options inference) {
    fl_text text = {0};
    fl_text_add(&text, "g,h,y\n");
    for (int row = 0; row < ROWS; row++)
        fl_text_format(&text, "g%d,h%d,%d\n", row % LEVELS, row % OTHER_LEVELS, row * row % 97);
    int reports = 0;
    fitline_fit_options options = {.inference = inference,
                                   .run = {.progress = count_report, .progress_context = &reports}};
    fitline_data *data = csv_table(text.bytes);
    fitline_model_destroy(fit_table("y ~ g + h", data, &options));
    fitline_data_destroy(data);
    fl_text_free(&text);
    return reports;
}

TEST(diagnostics_and_covariances_can_be_cancelled_at_each_column) {
    int least = count_reports((fitline_inference_options){0}) + COLUMNS - 1;
    assert_true(count_reports((fitline_inference_options){.diagnostics = true}) >= least);
    assert_true(count_reports((fitline_inference_options){.errors = FITLINE_HC1}) >= least);
    assert_true(count_reports((fitline_inference_options){.covariance = true}) >= least);
}
