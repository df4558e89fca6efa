#include "platform/spool.h"

#include <errno.h>
#include <sys/mman.h>

#include "platform/files.h"

static fitline_status fail(int cause, fitline_error *error) {
    return fl_fail_errno(error, cause, "keep columns in", fl_temporary_folder());
}

static fitline_status flush(fl_spool *spool, fitline_error *error) {
    if (!spool->has_file && (spool->descriptor = fl_open_temporary()) < 0)
        return fail(errno, error);
    spool->has_file = true;
    int cause = fl_write_all(spool->descriptor, spool->tail.bytes, spool->tail.size);
    spool->bytes_in_file += spool->tail.size;
    spool->tail.size = 0;
    return cause ? fail(cause, error) : FITLINE_OK;
}

fitline_status fl_spool_add(fl_spool *spool, const void *bytes, size_t size, fitline_error *error) {
    if (spool->tail.size > 0 && spool->tail.size + size >= spool->most_in_memory)
        FL_TRY(flush(spool, error));
    fl_text_add_bytes(&spool->tail, bytes, size);
    return spool->tail.failed ? fl_no_memory(error) : FITLINE_OK;
}

fitline_status fl_spool_read(const fl_spool *spool, size_t offset, size_t size, void *out,
                             fitline_error *error) {
    size_t from_file = offset < spool->bytes_in_file ? fl_min(size, spool->bytes_in_file - offset) : 0,
           got = 0;
    int cause = from_file ? fl_read_at(spool->descriptor, (int64_t)offset, out, from_file, &got) : 0;
    if (cause || got != from_file)
        return fail(cause ? cause : EIO, error);
    if (size > from_file)
        memcpy((char *)out + from_file, spool->tail.bytes + (offset + from_file - spool->bytes_in_file),
               size - from_file);
    return FITLINE_OK;
}

fitline_status fl_spool_map(fl_spool *spool, const void **bytes, fitline_error *error) {
    if (spool->has_file && !spool->mapping) {
        FL_TRY(flush(spool, error));
        fl_text_free(&spool->tail);
        void *mapping = mmap(NULL, spool->bytes_in_file, PROT_READ, MAP_SHARED, spool->descriptor, 0);
        if (mapping == MAP_FAILED)
            return fail(errno, error);
        spool->mapping = mapping;
    }
    *bytes = spool->has_file ? spool->mapping : spool->tail.bytes;
    return FITLINE_OK;
}

void fl_spool_free(fl_spool *spool) {
    if (spool->mapping)
        munmap(spool->mapping, spool->bytes_in_file);
    if (spool->has_file)
        fl_close(spool->descriptor);
    fl_text_free(&spool->tail);
    *spool = (fl_spool){.most_in_memory = spool->most_in_memory};
}

static void free_spool(void *spool) {
    fl_spool_free(spool);
}

void fl_spool_attach(fl_spool *spool, fl_arena *arena) {
    fl_arena_defer(arena, free_spool, spool);
}
