#include "platform/spill.h"

#include <errno.h>
#include <sys/mman.h>

#include "platform/files.h"

static fitline_status fail(const fl_spill *spill, int cause, fitline_error *error) {
    if (spill->name)
        return fl_fail_errno(error, cause, "keep a temporary copy (see TMPDIR) of", spill->name);
    return fl_fail_errno(error, cause, "keep columns in", fl_temporary_folder());
}

static fitline_status flush(fl_spill *spill, fitline_error *error) {
    if (!spill->has_file && (spill->descriptor = fl_open_temporary()) < 0)
        return fail(spill, errno, error);
    spill->has_file = true;
    int cause = fl_write_all(spill->descriptor, spill->tail.bytes, spill->tail.size);
    spill->bytes_in_file += spill->tail.size;
    spill->tail.size = 0;
    return cause ? fail(spill, cause, error) : FITLINE_OK;
}

fitline_status fl_spill_add(fl_spill *spill, const void *bytes, size_t size, fitline_error *error) {
    if (spill->tail.size > 0 && spill->tail.size + size >= spill->most_in_memory)
        FL_TRY(flush(spill, error));
    fl_text_add_bytes(&spill->tail, bytes, size);
    return spill->tail.failed ? fl_no_memory(error) : FITLINE_OK;
}

fitline_status fl_spill_read(const fl_spill *spill, size_t offset, size_t size, void *out,
                             fitline_error *error) {
    size_t from_file = offset < spill->bytes_in_file ? fl_min(size, spill->bytes_in_file - offset) : 0,
           got = 0;
    int cause = from_file ? fl_read_at(spill->descriptor, (int64_t)offset, out, from_file, &got) : 0;
    if (cause || got != from_file)
        return fail(spill, cause ? cause : EIO, error);
    if (size > from_file)
        memcpy((char *)out + from_file, spill->tail.bytes + (offset + from_file - spill->bytes_in_file),
               size - from_file);
    return FITLINE_OK;
}

fitline_status fl_spill_map(fl_spill *spill, const void **bytes, fitline_error *error) {
    if (spill->has_file && !spill->mapping) {
        FL_TRY(flush(spill, error));
        fl_text_free(&spill->tail);
        void *mapping = mmap(NULL, spill->bytes_in_file, PROT_READ, MAP_SHARED, spill->descriptor, 0);
        if (mapping == MAP_FAILED)
            return fail(spill, errno, error);
        spill->mapping = mapping;
    }
    *bytes = spill->has_file ? spill->mapping : spill->tail.bytes;
    return FITLINE_OK;
}

fitline_status fl_spill_lend(fl_spill *spill, fl_raw_input *out, fitline_error *error) {
    if (!spill->has_file) {
        *out = (fl_raw_input){
            .name = spill->name, .bytes = spill->tail.bytes, .size = (int64_t)spill->tail.size};
        return FITLINE_OK;
    }
    FL_TRY(flush(spill, error));
    fl_text_free(&spill->tail);
    *out = (fl_raw_input){.name = spill->name, .path = spill->name, .lent = &spill->descriptor};
    return FITLINE_OK;
}

void fl_spill_free(fl_spill *spill) {
    if (spill->mapping)
        munmap(spill->mapping, spill->bytes_in_file);
    if (spill->has_file)
        fl_close(spill->descriptor);
    fl_text_free(&spill->tail);
    *spill = (fl_spill){.most_in_memory = spill->most_in_memory, .name = spill->name};
}

static void free_spill(void *spill) {
    fl_spill_free(spill);
}

void fl_spill_attach(fl_spill *spill, fl_arena *arena) {
    fl_arena_defer(arena, free_spill, spill);
}
