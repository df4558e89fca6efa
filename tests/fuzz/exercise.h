/* What the fuzzers do with a table or a model once they have one. */
#ifndef FUZZ_EXERCISE_H
#define FUZZ_EXERCISE_H

#include <string.h>

#include "fitline.h"

static const char fuzz_table[] = "x,z,g,k,w,y\n1,2.5,a,1,1,3\n2,0,b,2,2,1\n3,-1,a,3,0,4\n5,1e9,c,1,1,1\n"
                                 "8,,b,2,3,5\n13,7,c,3,1,9\n21,2,a,2,1,2\n34,3,b,1,2,6\n";

static inline int discard(void *context, const char *bytes, size_t size) {
    (void)context;
    (void)bytes;
    (void)size;
    return 0;
}

static inline fitline_data *open_fuzz_table(void) {
    fitline_data *data;
    fitline_data_from_bytes("table", fuzz_table, strlen(fuzz_table), NULL, &data, NULL);
    return data;
}

/* Reports on the model, predicts from it, and destroys it. */
static inline void exercise(fitline_model *model, fitline_data *data) {
    const fitline_writer nowhere = {.write = discard};
    fitline_error error;
    if (!model)
        return;
    fitline_model_write(model, FITLINE_TEXT, &nowhere, &error);
    fitline_model_write(model, FITLINE_JSON, &nowhere, &error);
    fitline_predict_options options = {
        .interval = FITLINE_PREDICTION, .keep_columns = true, .run.threads = 1};
    fitline_predict_write(model, data, &options, FITLINE_TEXT, &nowhere, NULL, &error);
    fitline_model_destroy(model);
}

#endif
