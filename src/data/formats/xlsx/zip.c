#include "data/formats/xlsx/zip.h"

#include <inttypes.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <minizip/unzip.h>

#include "base/unicode.h"
#include "data/formats/buffered_input.h"
#include "data/formats/signature.h"
#include "platform/libraries.h"

/* clang-format off */
#define MINIZIP_FUNCTIONS(F) \
    F(unzOpen2_64) F(unzClose) F(unzLocateFile) F(unzGetCurrentFileInfo64) F(unzOpenCurrentFile2) \
    F(unzGetCurrentFileZStreamPos64) F(unzCloseCurrentFile)
/* clang-format on */

enum { STORED_BYTES = 128 << 10, DIRECTORY_BYTES = 4 << 10 };
enum { IGNORING_CASE = 2, ENCRYPTED = 1 }; /* minizip's mode of comparison; a flag of an entry */

struct fl_zip {
    struct {
        MINIZIP_FUNCTIONS(FL_FUNCTION_POINTER)
    } minizip;
    unzFile archive;
    fl_buffered_input stream;
    char buffer[DIRECTORY_BYTES];
};

struct fl_zip_part {
    fl_raw_input *input;
    int64_t position, stored_end, bytes_left;
    uint32_t checksum, stated_checksum;
    struct inflate_state *inflater; /* NULL for a part that is not compressed */
    char *stored;
};

static void *open_input(void *stream, const void *name, int mode) {
    (void)name, (void)mode;
    return stream;
}

static uLong read_input(void *context, void *stream, void *out, uLong size) {
    (void)context;
    return fl_buffered_read(stream, out, size);
}

static ZPOS64_T tell_input(void *context, void *stream) {
    (void)context;
    return (ZPOS64_T)((fl_buffered_input *)stream)->position;
}

static long seek_input(void *context, void *stream, ZPOS64_T offset, int whence) {
    (void)context;
    const fl_buffered_input *now = stream;
    int64_t origin = whence == ZLIB_FILEFUNC_SEEK_SET   ? 0
                     : whence == ZLIB_FILEFUNC_SEEK_CUR ? now->position
                                                        : now->input->size;
    return fl_buffered_seek(stream, origin, (int64_t)offset) ? 0 : -1;
}

static int succeed(void *context, void *stream) {
    (void)context, (void)stream;
    return 0;
}

static void close_archive(void *argument) {
    fl_zip *zip = argument;
    zip->minizip.unzClose(zip->archive);
}

static fitline_status fail_in_zip(const fl_zip *zip, const char *problem, fitline_error *error) {
    if (zip->stream.status != FITLINE_OK)
        return fl_fail(error, zip->stream.status, "%s", zip->stream.error.message);
    return fl_fail_damaged(error, zip->stream.input->name, FL_FORMAT_XLSX, problem);
}

fitline_status fl_zip_open(fl_arena *arena, fl_raw_input *input, fl_zip **out, fitline_error *error) {
    static const char *const names[] = {MINIZIP_FUNCTIONS(FL_FUNCTION_NAME)};
    static const fl_library library = {"libminizip.so.1", "install minizip (the package libminizip1)", names,
                                       FL_COUNT(names)};
    fl_zip *zip = *out = FL_NEW(arena, fl_zip, 1);
    if (!zip)
        return fl_no_memory(error);
    FL_TRY(fl_load_library(&library, &zip->minizip, error));
    zip->stream = (fl_buffered_input){.input = input, .buffer = zip->buffer, .capacity = sizeof zip->buffer};
    zlib_filefunc64_def access = {.zopen64_file = open_input,
                                  .zread_file = read_input,
                                  .ztell64_file = tell_input,
                                  .zseek64_file = seek_input,
                                  .zclose_file = succeed,
                                  .zerror_file = succeed,
                                  .opaque = &zip->stream};
    zip->archive = zip->minizip.unzOpen2_64("", &access);
    if (!zip->archive)
        return fail_in_zip(zip, "the list of its parts, which ends it, is missing", error);
    fl_arena_defer(arena, close_archive, zip);
    return fl_arena_status(arena, error);
}

bool fl_zip_has(fl_zip *zip, const char *name) {
    return zip->minizip.unzLocateFile(zip->archive, name, IGNORING_CASE) == UNZ_OK;
}

static fitline_status check_size(const fl_zip *zip, const char *name, const unz_file_info64 *entry,
                                 int64_t most_bytes, fitline_error *error) {
    if (entry->compressed_size > (uint64_t)zip->stream.input->size)
        return fail_in_zip(zip, "a part is longer than the file", error);
    uint64_t most = FL_FREE_INFLATION_BYTES + FL_MAX_INFLATION * entry->compressed_size;
    most = most < (uint64_t)most_bytes ? most : (uint64_t)most_bytes;
    if (entry->uncompressed_size > most)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "%s has a part, %s, that inflates to %" PRIu64 " MB, past the limit of %" PRIu64
                       " MB for it; save the sheet as CSV",
                       fl_show_path(zip->stream.input->name).text, fl_show(name).text,
                       (uint64_t)entry->uncompressed_size >> 20, most >> 20);
    return FITLINE_OK;
}

fitline_status fl_zip_open_part(fl_arena *arena, fl_zip *zip, const char *name, int64_t most_bytes,
                                fl_zip_part **out, fitline_error *error) {
    unz_file_info64 entry;
    int method, level;
    if (!fl_zip_has(zip, name) ||
        zip->minizip.unzGetCurrentFileInfo64(zip->archive, &entry, NULL, 0, NULL, 0, NULL, 0) != UNZ_OK)
        return fail_in_zip(zip, "a part that it names is missing", error);
    if (entry.flag & ENCRYPTED || (entry.compression_method != 0 && entry.compression_method != Z_DEFLATED))
        return fail_in_zip(zip, "a part is encrypted, or compressed in an unusual way", error);
    FL_TRY(check_size(zip, name, &entry, most_bytes, error));
    if (zip->minizip.unzOpenCurrentFile2(zip->archive, &method, &level, true) != UNZ_OK)
        return fail_in_zip(zip, "a part is not where it is listed", error);
    uint64_t start = zip->minizip.unzGetCurrentFileZStreamPos64(zip->archive);
    zip->minizip.unzCloseCurrentFile(zip->archive);
    if (start > (uint64_t)zip->stream.input->size - entry.compressed_size)
        return fail_in_zip(zip, "a part is longer than the file", error);
    fl_zip_part *part = *out = FL_NEW(arena, fl_zip_part, 1);
    if (!part)
        return fl_no_memory(error);
    *part = (fl_zip_part){.input = zip->stream.input,
                          .position = (int64_t)start,
                          .stored_end = (int64_t)(start + entry.compressed_size),
                          .bytes_left = (int64_t)entry.uncompressed_size,
                          .stated_checksum = (uint32_t)entry.crc,
                          .inflater = method ? FL_NEW(arena, struct inflate_state, 1) : NULL,
                          .stored = fl_arena_scratch(arena, STORED_BYTES, 1)};
    if (part->inflater)
        isal_inflate_init(part->inflater);
    return fl_arena_status(arena, error);
}

static fitline_status read_stored(fl_zip_part *part, char *buffer, size_t size, size_t *got,
                                  fitline_error *error) {
    size = fl_min(size, (size_t)(part->stored_end - part->position));
    FL_TRY(fl_raw_read(part->input, part->position, buffer, size, got, error));
    part->position += (int64_t)*got;
    return FITLINE_OK;
}

/* Stops short where the data is damaged. */
static fitline_status inflate_some(fl_zip_part *part, char *buffer, size_t size, size_t *got,
                                   fitline_error *error) {
    struct inflate_state *state = part->inflater;
    state->next_out = (uint8_t *)buffer;
    state->avail_out = (uint32_t)size;
    for (bool has_more = true; has_more && state->avail_out > 0 && state->block_state != ISAL_BLOCK_FINISH;) {
        if (state->avail_in == 0) {
            size_t stored;
            FL_TRY(read_stored(part, part->stored, STORED_BYTES, &stored, error));
            state->next_in = (uint8_t *)part->stored;
            state->avail_in = (uint32_t)stored;
        }
        uint32_t input = state->avail_in, room = state->avail_out;
        has_more =
            isal_inflate(state) == ISAL_DECOMP_OK && (state->avail_in < input || state->avail_out < room);
    }
    *got = size - state->avail_out;
    return FITLINE_OK;
}

/* Never reads past the stated size, so the limits hold even if it is false. */
fitline_status fl_zip_read(fl_zip_part *part, char *buffer, size_t size, size_t *got, fitline_error *error) {
    size = fl_min(size, (size_t)part->bytes_left);
    FL_TRY(fl_progress_check(part->input->progress, error));
    FL_TRY(part->inflater ? inflate_some(part, buffer, size, got, error)
                          : read_stored(part, buffer, size, got, error));
    part->bytes_left -= (int64_t)*got;
    part->checksum = crc32_gzip_refl(part->checksum, (const unsigned char *)buffer, *got);
    if (*got < size || (part->bytes_left == 0 && part->checksum != part->stated_checksum))
        return fl_fail_damaged(error, part->input->name, FL_FORMAT_XLSX,
                               "a part does not match its checksum");
    return FITLINE_OK;
}
