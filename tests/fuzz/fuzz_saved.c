/* Any bytes as a saved model and as saved moments, with the checksum mended so that it stops nothing. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/output_file.h"
#include "exercise.h"
#include "store/document.h"

static void write_mended(int descriptor, const char *bytes, size_t size) {
    json_t *document = json_loadb(bytes, size, 0, NULL);
    json_object_set_new(document, "checksum",
                        json_integer(fl_document_checksum(json_object_get(document, "content"))));
    char *mended = json_dumps(document, 0);
    fl_write_all(descriptor, mended ? mended : bytes, mended ? strlen(mended) : size);
    free(mended);
    json_decref(document);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    int descriptor = memfd_create("saved", 0);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    write_mended(descriptor, (const char *)bytes, size);
    fitline_error error;
    fitline_data *data = open_fuzz_table();
    fitline_model *model;
    fitline_moments *moments;
    fitline_model_load(path, &model, &error);
    exercise(model, data);
    if (fitline_moments_load(path, &moments, &error) == FITLINE_OK) {
        fitline_moments_add(moments, data, &(fitline_run){.threads = 1}, &error);
        fitline_moments_solve(moments, NULL, &model, &error);
        exercise(model, data);
    }
    fitline_moments_destroy(moments);
    fitline_data_destroy(data);
    close(descriptor);
    return 0;
}
