#include "data/formats/spool.h"

#include <errno.h>

#include "data/input/decoder.h"
#include "platform/files.h"

enum { MOST_BYTES_IN_MEMORY = 4 << 20, COPIED_BYTES = 256 << 10 };

void fl_spool_clear(fl_spool *spool) {
    fl_text_free(&spool->in_memory);
    if (spool->descriptor >= 0)
        fl_close(spool->descriptor);
    *spool = (fl_spool){.name = spool->name, .descriptor = -1};
}

static void clear_spool(void *spool) {
    fl_spool_clear(spool);
}

fl_spool *fl_spool_create(fl_arena *arena, const char *name) {
    fl_spool *spool = FL_NEW(arena, fl_spool, 1);
    if (!spool)
        return NULL;
    *spool = (fl_spool){.name = name, .descriptor = -1};
    fl_arena_defer(arena, clear_spool, spool);
    return arena->failed ? NULL : spool;
}

/* Returns 0, or an errno value. */
static int move_to_file(fl_spool *spool) {
    spool->descriptor = fl_open_temporary();
    if (spool->descriptor < 0)
        return errno;
    int code = fl_write_all(spool->descriptor, spool->in_memory.bytes, spool->in_memory.size);
    fl_text_free(&spool->in_memory);
    return code;
}

fitline_status fl_spool_add(fl_spool *spool, const char *bytes, size_t size, fitline_error *error) {
    spool->size += (int64_t)size;
    if (spool->size <= MOST_BYTES_IN_MEMORY) {
        fl_text_add_bytes(&spool->in_memory, bytes, size);
        return spool->in_memory.failed ? fl_no_memory(error) : FITLINE_OK;
    }
    int code = spool->descriptor < 0 ? move_to_file(spool) : 0;
    if (code == 0)
        code = fl_write_all(spool->descriptor, bytes, size);
    return code ? fl_fail_errno(error, code, "keep a temporary copy (see TMPDIR) of", spool->name)
                : FITLINE_OK;
}

fl_raw_input fl_spool_input(const fl_spool *spool) {
    if (spool->descriptor < 0)
        return (fl_raw_input){.name = spool->name, .bytes = spool->in_memory.bytes, .size = spool->size};
    return (fl_raw_input){.name = spool->name, .path = spool->name, .lent = &spool->descriptor};
}

static fitline_status copy_decoded(fl_decoder *decoder, fl_progress *progress, char *buffer, fl_spool *spool,
                                   fitline_error *error) {
    for (size_t got = COPIED_BYTES; got == COPIED_BYTES;) {
        FL_TRY(fl_progress_check(progress, error));
        FL_TRY(fl_decoder_read(decoder, buffer, COPIED_BYTES, &got, error));
        FL_TRY(fl_spool_add(spool, buffer, got, error));
    }
    return FITLINE_OK;
}

static fitline_status copy_input(fl_raw_input *input, const fitline_run *run, fl_spool *spool,
                                 fitline_error *error) {
    fl_progress progress;
    fl_progress_start(&progress, run);
    input->progress = &progress;
    fl_arena scratch = {0};
    char *buffer = fl_arena_scratch(&scratch, COPIED_BYTES, 1);
    fl_decoder *decoder = NULL;
    fitline_status status = buffer ? fl_decoder_create(input, NULL, &decoder, error) : fl_no_memory(error);
    if (status == FITLINE_OK)
        status = copy_decoded(decoder, &progress, buffer, spool, error);
    input->progress = NULL;
    fl_decoder_destroy(decoder);
    fl_arena_free(&scratch);
    return status;
}

static void close_input(void *input) {
    fl_raw_close(input);
}

fitline_status fl_take_whole_file(fl_arena *arena, fl_found_file *file, const fitline_run *run,
                                  fl_raw_input *out, fitline_error *error) {
    *out = fl_raw_take(&file->input, arena);
    fl_arena_defer(arena, close_input, out);
    FL_TRY(fl_arena_status(arena, error));
    FL_TRY(fl_raw_open(out, error));
    if (!file->is_compressed && out->size >= 0 && out->origin == 0)
        return FITLINE_OK;
    fl_spool *spool = fl_spool_create(arena, out->name);
    if (!spool)
        return fl_no_memory(error);
    FL_TRY(copy_input(out, run, spool, error));
    fl_raw_close(out);
    *out = fl_spool_input(spool);
    return fl_raw_open(out, error);
}
