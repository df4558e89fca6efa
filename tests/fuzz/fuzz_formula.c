/* Any bytes as a formula and, after a line break, a condition. */
#include <stdlib.h>

#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *formula = strndup((const char *)bytes, size);
    char *line_break = strchr(formula, '\n');
    fitline_fit_options options = {.weights = size % 3 ? NULL : "w", .run.threads = 1};
    if (line_break) {
        *line_break = '\0';
        options.where = line_break + 1;
    }
    fitline_error error;
    fitline_model *model;
    fitline_data *data = open_fuzz_table();
    fitline_fit(formula, data, &options, &model, &error);
    exercise(model, data);
    fitline_data_destroy(data);
    free(formula);
    return 0;
}
