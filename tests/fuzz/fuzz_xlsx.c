/* A workbook. Bytes that start as a zip archive are taken as they are. Few of those pass their checksums, so
 * any others are the XML of its parts, with a form feed between them, and are put in an archive here. */
#include <isa-l/crc.h>

#include "base/text.h"
#include "exercise.h"

static const char *const names[] = {"sheet", "strings", "styles", "book", "_rels/book.rels", "_rels/.rels"};

/* For the parts that an input leaves out. */
static const char *const defaults[] = {"",
                                       "<sst/>",
                                       "<styleSheet/>",
                                       "<workbook><sheet name='S' id='1'/></workbook>",
                                       ("<a><Relationship Id='1' Type='worksheet' "
                                        "Target='sheet'/><Relationship Id='2' Type='styles' Target='styles'/>"
                                        "<Relationship Id='3' Type='sharedStrings' Target='strings'/></a>"),
                                       "<Relationship Id='1' Type='officeDocument' Target='book'/>"};

static void add_integer(fl_text *out, uint64_t value, size_t size) {
    fl_text_add_bytes(out, (const char *)&value, size);
}

/* The fields that an entry's two headers share, for a part that is stored as it is. */
static void add_description(fl_text *out, const char *name, const char *bytes, size_t size) {
    fl_text_repeat(out, 0, 10); /* version, flags, method and time */
    add_integer(out, crc32_gzip_refl(0, (const unsigned char *)bytes, size), 4);
    add_integer(out, size, 4);
    add_integer(out, size, 4);
    add_integer(out, strlen(name), 4);
}

static void write_archive(fl_text *zip, const char *bytes, const char *end) {
    fl_text list = {0};
    for (size_t i = 0; i < FL_COUNT(names); i++) {
        const char *feed = bytes < end ? memchr(bytes, '\f', (size_t)(end - bytes)) : NULL;
        const char *part = bytes < end ? bytes : defaults[i];
        size_t size = bytes < end ? (size_t)((feed ? feed : end) - bytes) : strlen(part);
        bytes = feed ? feed + 1 : end;
        fl_text_add_bytes(&list, "PK\1\2\0\0", 6);
        add_description(&list, names[i], part, size);
        fl_text_repeat(&list, 0, 10); /* comment, disk and attributes */
        add_integer(&list, zip->size, 4);
        fl_text_add(&list, names[i]);
        fl_text_add(zip, "PK\3\4");
        add_description(zip, names[i], part, size);
        fl_text_add(zip, names[i]);
        fl_text_add_bytes(zip, part, size);
    }
    size_t list_start = zip->size;
    fl_text_add_bytes(zip, list.bytes, list.size);
    fl_text_add_bytes(zip, "PK\5\6\0\0\0\0", 8);
    add_integer(zip, FL_COUNT(names), 2);
    add_integer(zip, FL_COUNT(names), 2);
    add_integer(zip, list.size, 4);
    add_integer(zip, list_start, 6);
    fl_text_free(&list);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fl_text zip = {0};
    if (size >= 2 && memcmp(bytes, "PK", 2) == 0)
        fl_text_add_bytes(&zip, (const char *)bytes, size);
    else
        write_archive(&zip, (const char *)bytes, (const char *)bytes + size);
    fitline_csv_options reading = {.run.threads = 1};
    fitline_error error;
    fitline_data *data;
    fitline_model *model;
    if (fitline_data_from_bytes("fuzz", zip.bytes, zip.size, &reading, &data, &error) == FITLINE_OK) {
        fitline_fit(NULL, data, &(fitline_fit_options){.run.threads = 1}, &model, &error);
        exercise(model, data);
        fitline_data_destroy(data);
    }
    fl_text_free(&zip);
    return 0;
}
