#include "data/formats/whole_file.h"

#include "data/input/decoder.h"

enum { MOST_BYTES_IN_MEMORY = 4 << 20, COPIED_BYTES = 256 << 10 };

fl_spill *fl_input_copy_create(fl_arena *arena, const char *name) {
    fl_spill *copy = FL_NEW(arena, fl_spill, 1);
    if (!copy)
        return NULL;
    *copy = (fl_spill){.most_in_memory = MOST_BYTES_IN_MEMORY, .name = name};
    fl_spill_attach(copy, arena);
    return arena->failed ? NULL : copy;
}

static fitline_status copy_decoded(fl_decoder *decoder, fl_progress *progress, char *buffer, fl_spill *copy,
                                   fitline_error *error) {
    for (size_t got = COPIED_BYTES; got == COPIED_BYTES;) {
        FL_TRY(fl_progress_check(progress, error));
        FL_TRY(fl_decoder_read(decoder, buffer, COPIED_BYTES, &got, error));
        FL_TRY(fl_spill_add(copy, buffer, got, error));
    }
    return FITLINE_OK;
}

static fitline_status copy_input(fl_raw_input *input, const fitline_run *run, fl_spill *copy,
                                 fitline_error *error) {
    fl_progress progress;
    fl_progress_start(&progress, run);
    input->progress = &progress;
    fl_arena scratch = {0};
    char *buffer = fl_arena_scratch(&scratch, COPIED_BYTES, 1);
    fl_decoder *decoder = NULL;
    fitline_status status = buffer ? fl_decoder_create(input, NULL, &decoder, error) : fl_no_memory(error);
    if (status == FITLINE_OK)
        status = copy_decoded(decoder, &progress, buffer, copy, error);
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
    fl_spill *copy = fl_input_copy_create(arena, out->name);
    if (!copy)
        return fl_no_memory(error);
    FL_TRY(copy_input(out, run, copy, error));
    fl_raw_close(out);
    FL_TRY(fl_spill_lend(copy, out, error));
    return fl_raw_open(out, error);
}
