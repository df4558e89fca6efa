#include "data/formats/signature.h"

#include "base/unicode.h"
#include "data/input/decoder.h"

typedef struct {
    size_t offset;
    const char *magic;
    size_t size;
    fl_format format;
    const char *refusal; /* of a format that is not read: what it is, and what to do */
} signature;

#define MAGIC(bytes) .magic = (bytes), .size = sizeof(bytes) - 1

static const signature signatures[] = {
    {MAGIC("PK\x03\x04"), .format = FL_FORMAT_XLSX},
    {MAGIC("PAR1\x15"), .format = FL_FORMAT_PARQUET},
    {MAGIC("<stata_dta>"), .format = FL_FORMAT_STATA},
    {MAGIC("$FL2"), .format = FL_FORMAT_SPSS},
    {MAGIC("$FL3"), .format = FL_FORMAT_SPSS},
    {.offset = 40, MAGIC("ASCII SPSS PORT FILE"), .format = FL_FORMAT_SPSS_PORTABLE},
    {.offset = 12, MAGIC("\xc2\xea\x81\x60\xb3\x14\x11\xcf"), .format = FL_FORMAT_SAS},
    {MAGIC("HEADER RECORD*******LIB"), .format = FL_FORMAT_SAS_TRANSPORT},
    {.offset = 12,
     MAGIC("\xc2\xea\x81\x63\xb3\x14\x11\xcf"),
     .refusal = "a SAS catalogue of formats; name the data set, whose name ends in .sas7bdat"},
    {MAGIC("**COMPRESSED**"), .refusal = "a SAS CPORT file; write it again with SAS's XPORT engine"},
    {MAGIC("\xd0\xcf\x11\xe0"),
     .refusal = "an old Excel workbook (.xls), or one with a password; save it as a plain .xlsx, or as CSV"},
    {MAGIC("PARE\x15"), .refusal = "an encrypted Parquet file; write it again without encryption"},
    {MAGIC("ARROW1"), .refusal = "an Arrow (Feather) file; convert it to Parquet or CSV"},
    {MAGIC("SQLite format 3"), .refusal = "an SQLite database; export the table as CSV"},
    {MAGIC("%PDF-"), .refusal = "a PDF document; get the table as CSV"},
    {MAGIC("\xfd\x37\x7a\x58\x5a"), .refusal = "compressed with xz; pipe it in with xzcat"},
    {MAGIC("BZh91AY"), .refusal = "compressed with bzip2; pipe it in with bzcat"},
};

/* Up to Stata 12 a file starts with its version, its byte order (1 or 2), and a 1. */
static bool is_old_stata(const char *head, size_t size) {
    enum { OLDEST_VERSION = 104, NEWEST_VERSION = 115 };
    return size > 3 && head[0] >= OLDEST_VERSION && head[0] <= NEWEST_VERSION &&
           (head[1] == 1 || head[1] == 2) && head[2] == 1;
}

/* A pipe that has no spool cannot be read twice, and so can only be text. */
static fitline_status read_head(fl_found_file *file, char *head, size_t *size, fitline_error *error) {
    fl_raw_input *input = &file->input;
    FL_TRY(fl_raw_open(input, error));
    FL_TRY(fl_raw_read(input, 0, head, FL_HEAD_BYTES, size, error));
    file->is_compressed = fl_is_compressed(head, *size);
    if (!file->is_compressed || (input->size < 0 && input->spool < 0))
        return FITLINE_OK;
    fl_decoder *decoder;
    FL_TRY(fl_decoder_create(input, NULL, &decoder, error));
    fitline_status status = fl_decoder_read(decoder, head, FL_HEAD_BYTES, size, error);
    fl_decoder_destroy(decoder);
    return status;
}

fitline_status fl_identify(fl_found_file *file, fitline_error *error) {
    char head[FL_HEAD_BYTES];
    size_t size;
    FL_TRY(read_head(file, head, &size, error));
    file->format = is_old_stata(head, size) ? FL_FORMAT_STATA : FL_FORMAT_TEXT;
    for (const signature *s = signatures; s < signatures + FL_COUNT(signatures); s++) {
        if (s->offset + s->size > size || memcmp(head + s->offset, s->magic, s->size) != 0)
            continue;
        if (s->refusal)
            return fl_fail(error, FITLINE_BAD_DATA, "%s is %s", fl_show_path(file->input.name).text,
                           s->refusal);
        file->format = s->format;
    }
    return FITLINE_OK;
}

void fl_explain_damage(const char *name, fl_format format, const char *problem, fitline_error *error) {
    static const char *const formats[] = {[FL_FORMAT_TEXT] = "text",
                                          [FL_FORMAT_XLSX] = "a workbook",
                                          [FL_FORMAT_PARQUET] = "a Parquet file",
                                          [FL_FORMAT_STATA] = "a Stata file",
                                          [FL_FORMAT_SPSS] = "an SPSS file",
                                          [FL_FORMAT_SPSS_PORTABLE] = "an SPSS portable file",
                                          [FL_FORMAT_SAS] = "a SAS file",
                                          [FL_FORMAT_SAS_TRANSPORT] = "a SAS transport file"};
    fl_explain(error, "%s cannot be read as %s (%s); if it is damaged or cut short, copy or save it again",
               fl_show_path(name).text, formats[format], fl_show(problem).text);
}
