/* Any bytes as a file. The last byte picks the formula, the kernels and the size of tasks. */
#include "data/csv/csv.h"
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const char *const formulas[] = {NULL, "y ~ x", "y ~ factor(x)", "c2 ~ c1"};
    if (size == 0)
        return 0;
    size_t choice = bytes[--size];
    const fl_kernels *kernels = fl_kernels_available(choice / 4 % 4);
    fitline_csv_options reading = {.encoding = choice >= 240 ? "cp949" : NULL,
                                   .thousands = choice % 31 ? NULL : " ",
                                   .date_order = choice % 7 ? FITLINE_ORDER_DETECT : FITLINE_DAY_FIRST};
    fitline_fit_options options = {.run = {.threads = 1, .instructions = kernels ? kernels->name : NULL}};
    fitline_error error;
    fitline_data *data;
    fitline_model *model;
    if (fitline_data_from_bytes("fuzz", (const char *)bytes, size, &reading, &data, &error) != FITLINE_OK)
        return 0;
    if (data->pass == fl_csv_pass && fl_source_size(&((fl_csv_table *)data)->files->source) == (int64_t)size)
        ((fl_csv_table *)data)->task_bytes = choice / 16 * 13;
    fitline_fit(formulas[choice % 4], data, &options, &model, &error);
    exercise(model, data);
    fitline_data_destroy(data);
    return 0;
}
