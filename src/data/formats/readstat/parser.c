/* Runs ReadStat over an input. Its own reading would make a system call for each row, and only of a path. */
#include "base/spelling.h"
#include "base/unicode.h"
#include "data/formats/buffered_input.h"
#include "data/formats/readstat/readstat_file.h"

enum { BUFFER_BYTES = 128 << 10, TRANSPORT_RECORD_BYTES = 80 };

static int open_nothing(const char *path, void *context) {
    (void)path, (void)context;
    return 0;
}

static int close_nothing(void *context) {
    (void)context;
    return 0;
}

static readstat_error_t report_nothing(long size, readstat_progress_handler handler, void *user,
                                       void *context) {
    (void)size, (void)handler, (void)user, (void)context;
    return READSTAT_OK;
}

static readstat_off_t seek(readstat_off_t offset, readstat_io_flags_t whence, void *context) {
    fl_buffered_input *stream = context;
    int64_t origin = whence == READSTAT_SEEK_SET   ? 0
                     : whence == READSTAT_SEEK_CUR ? stream->position
                                                   : stream->input->size;
    return fl_buffered_seek(stream, origin, offset) ? stream->position : -1;
}

static ssize_t read_bytes(void *out, size_t size, void *stream) {
    return (ssize_t)fl_buffered_read(stream, out, size);
}

static readstat_error_t parse(const fl_readstat_file *source, readstat_parser_t *parser, void *context) {
    const fl_readstat *library = &source->readstat;
    switch (source->file.format) {
    case FL_FORMAT_STATA:
        return library->readstat_parse_dta(parser, "", context);
    case FL_FORMAT_SPSS:
        return library->readstat_parse_sav(parser, "", context);
    case FL_FORMAT_SPSS_PORTABLE:
        return library->readstat_parse_por(parser, "", context);
    case FL_FORMAT_SAS:
        return library->readstat_parse_sas7bdat(parser, "", context);
    default: /* it does not state its rows, so only its size can show a cut */
        return source->file.input.size % TRANSPORT_RECORD_BYTES
                   ? READSTAT_ERROR_READ
                   : library->readstat_parse_xport(parser, "", context);
    }
}

static fitline_status explain(const fl_readstat_file *source, readstat_error_t code, fitline_error *error) {
    const fl_typed_file *file = &source->file;
    if (code == READSTAT_OK || code == READSTAT_ERROR_USER_ABORT)
        return FITLINE_OK;
    if (code == READSTAT_ERROR_CONVERT_BAD_STRING || code == READSTAT_ERROR_UNSUPPORTED_CHARSET)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "the text of %s cannot be decoded; name its encoding, as in %s",
                       fl_show_path(file->input.name).text,
                       FL_OPTION_AS(file->table.data.spelling, "encoding", "cp949"));
    return fl_fail_damaged(error, file->input.name, file->format,
                           source->readstat.readstat_error_message(code));
}

fitline_status fl_readstat_parse(fl_readstat_file *source, const readstat_callbacks_t *handlers,
                                 void *context, const fitline_run *run, fitline_error *error) {
    fl_arena arena = {0};
    fl_buffered_input stream = {.input = &source->file.input,
                                .buffer = fl_arena_scratch(&arena, BUFFER_BYTES, 1),
                                .capacity = BUFFER_BYTES};
    readstat_parser_t *parser = stream.buffer ? source->readstat.readstat_parser_init() : NULL;
    if (!parser) {
        fl_arena_free(&arena);
        return fl_no_memory(error);
    }
    source->readstat.readstat_set_io_ctx(parser, &stream); /* which frees its own */
    *parser->io = (readstat_io_t){.open = open_nothing,
                                  .close = close_nothing,
                                  .seek = seek,
                                  .read = read_bytes,
                                  .update = report_nothing,
                                  .io_ctx = &stream};
    parser->handlers = *handlers;
    parser->input_encoding = source->encoding;
    fl_progress progress;
    fl_progress_start(&progress, run);
    stream.input->progress = &progress;
    readstat_error_t code = parse(source, parser, context);
    stream.input->progress = NULL;
    source->readstat.readstat_parser_free(parser);
    fl_arena_free(&arena);
    if (stream.status != FITLINE_OK)
        return fl_fail(error, stream.status, "%s", stream.error.message);
    return explain(source, code, error);
}
