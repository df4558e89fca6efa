/* Any bytes as a model, moments and a sandwich, with the checksum mended so that it stops nothing. */
#include "exercise.h"
#include "saved/document.h"

static void try_moments(const char *bytes, size_t size, fitline_data *data) {
    fitline_error error;
    fitline_moments *moments;
    fitline_model *model;
    if (fitline_moments_from_bytes(bytes, size, &moments, &error) != FITLINE_OK)
        return;
    fitline_moments_add(moments, data, &(fitline_run){.threads = 1}, &error);
    fitline_moments_solve(moments, NULL, &model, &error);
    exercise(model, data);
    fitline_moments_destroy(moments);
}

static void try_sandwich(const char *bytes, size_t size) {
    fitline_error error;
    fitline_sandwich *into, *from;
    if (fitline_sandwich_from_bytes(bytes, size, &into, &error) != FITLINE_OK)
        return;
    fitline_sandwich_from_bytes(bytes, size, &from, &error);
    fitline_sandwich_merge(into, from, &error);
    fitline_sandwich_to_bytes(into, &(fitline_writer){.write = discard}, &error);
    fitline_sandwich_destroy(into);
    fitline_sandwich_destroy(from);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    json_t *document = json_loadb((const char *)input, size, 0, NULL);
    json_object_set_new(document, "checksum",
                        json_integer(fl_document_checksum(json_object_get(document, "content"))));
    char *mended = json_dumps(document, 0);
    json_decref(document);
    const char *bytes = mended ? mended : (const char *)input;
    size = mended ? strlen(mended) : size;
    fitline_error error;
    fitline_data *data = open_fuzz_table();
    fitline_model *model;
    fitline_model_from_bytes(bytes, size, &model, &error);
    exercise(model, data);
    try_moments(bytes, size, data);
    try_sandwich(bytes, size);
    fitline_data_destroy(data);
    free(mended);
    return 0;
}
