#include "estimators/arrays/serialised.h"

enum { FORMAT = 0x666c6d31, GREATEST_EXPONENT = 1100 };

/* Then come the exponents, the sizes, the means, and the upper triangle, with its low words if it is exact.
 */
typedef struct {
    uint32_t format, count, size;
    int32_t weight_exponent;
    uint32_t is_exact, has_intercept, is_closed, unused;
    fl_dd weight;
} header;

static size_t bytes_for(const header *h) {
    size_t count = h->count, triangle = count * (count + 1) / 2;
    return sizeof *h + count * sizeof(int) + (3 * count + (h->is_exact ? 2 : 1) * triangle) * sizeof(double);
}

typedef struct {
    char *at;
    bool is_writing;
} cursor;

static void transfer(cursor *c, void *values, size_t bytes) {
    memcpy(c->is_writing ? c->at : values, c->is_writing ? values : c->at, bytes);
    c->at += bytes;
}

static void transfer_moments(cursor c, const fl_centred *centred) {
    size_t count = centred->count;
    transfer(&c, centred->exponents, count * sizeof(int));
    transfer(&c, centred->sizes, count * sizeof(double));
    transfer(&c, centred->means.hi, count * sizeof(double));
    transfer(&c, centred->means.lo, count * sizeof(double));
    for (size_t i = 0; i < count; i++) {
        transfer(&c, fl_centred_row(centred, i).hi + i, (count - i) * sizeof(double));
        if (centred->is_exact)
            transfer(&c, fl_centred_row(centred, i).lo + i, (count - i) * sizeof(double));
    }
}

fitline_status fl_serialise(const fl_job *job, const fl_array_moments *moments, fitline_error *error) {
    const fl_centred *centred = &moments->centred;
    header h = {.format = FORMAT,
                .count = (uint32_t)centred->count,
                .size = (uint32_t)moments->size,
                .weight_exponent = centred->weight_exponent,
                .is_exact = centred->is_exact,
                .has_intercept = moments->has_intercept,
                .is_closed = moments->is_closed,
                .weight = centred->weight};
    char *bytes = fl_arena_scratch(job->lasting, bytes_for(&h), 1);
    FL_TRY(fl_arena_status(job->lasting, error));
    memcpy(bytes, &h, sizeof h);
    transfer_moments((cursor){bytes + sizeof h, true}, centred);
    job->result->moments = bytes;
    job->result->moments_size = bytes_for(&h);
    return FITLINE_OK;
}

static bool is_exponent(int value) {
    return value > -GREATEST_EXPONENT && value < GREATEST_EXPONENT;
}

fitline_status fl_deserialise(fl_arena *arena, const void *bytes, size_t size, fl_array_moments *moments,
                              fitline_error *error) {
    header h = {0};
    if (bytes && size >= sizeof h)
        memcpy(&h, bytes, sizeof h);
    bool is_sound = h.format == FORMAT && h.size < h.count && (double)h.count * h.count < (double)size &&
                    bytes_for(&h) == size && is_exponent(h.weight_exponent);
    *moments = (fl_array_moments){fl_centred_create(arena, is_sound ? h.count : 0), h.size, h.has_intercept,
                                  h.is_closed};
    FL_TRY(fl_arena_status(arena, error));
    fl_centred *centred = &moments->centred;
    centred->weight = h.weight;
    centred->weight_exponent = h.weight_exponent;
    centred->is_exact = h.is_exact;
    if (is_sound)
        transfer_moments((cursor){(char *)bytes + sizeof h, false}, centred);
    for (size_t j = 0; j < centred->count; j++)
        is_sound &= is_exponent(centred->exponents[j]);
    if (!is_sound)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "the moments are damaged, or come from another kind of machine");
    fl_centred_mirror(centred);
    return FITLINE_OK;
}
