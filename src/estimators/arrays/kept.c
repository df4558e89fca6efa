#include "estimators/arrays/kept.h"

enum { FORMAT = 0x666c6d31, GREATEST_EXPONENT = 1100 };

/* Then come the exponents, the sizes, the means, and the upper triangle, with its low words if it is exact.
 */
typedef struct {
    uint32_t format, count, size;
    int32_t weight_exponent;
    uint32_t is_exact, is_centred, is_closed, unused;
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

static void transfer_cloud(cursor c, const fl_cloud *cloud) {
    size_t count = cloud->count;
    transfer(&c, cloud->exponents, count * sizeof(int));
    transfer(&c, cloud->sizes, count * sizeof(double));
    transfer(&c, cloud->means.hi, count * sizeof(double));
    transfer(&c, cloud->means.lo, count * sizeof(double));
    for (size_t i = 0; i < count; i++) {
        transfer(&c, fl_cloud_row(cloud, i).hi + i, (count - i) * sizeof(double));
        if (cloud->is_exact)
            transfer(&c, fl_cloud_row(cloud, i).lo + i, (count - i) * sizeof(double));
    }
}

fitline_status fl_keep(const fl_job *job, const fl_kept *kept, fitline_error *error) {
    const fl_cloud *cloud = &kept->cloud;
    header h = {.format = FORMAT,
                .count = (uint32_t)cloud->count,
                .size = (uint32_t)kept->size,
                .weight_exponent = cloud->weight_exponent,
                .is_exact = cloud->is_exact,
                .is_centred = kept->is_centred,
                .is_closed = kept->is_closed,
                .weight = cloud->weight};
    char *bytes = fl_arena_scratch(job->lasting, bytes_for(&h), 1);
    FL_TRY(fl_arena_status(job->lasting, error));
    memcpy(bytes, &h, sizeof h);
    transfer_cloud((cursor){bytes + sizeof h, true}, cloud);
    job->result->moments = bytes;
    job->result->moments_size = bytes_for(&h);
    return FITLINE_OK;
}

static bool is_exponent(int value) {
    return value > -GREATEST_EXPONENT && value < GREATEST_EXPONENT;
}

fitline_status fl_recall(fl_arena *arena, const void *bytes, size_t size, fl_kept *kept,
                         fitline_error *error) {
    header h = {0};
    if (bytes && size >= sizeof h)
        memcpy(&h, bytes, sizeof h);
    bool is_sound = h.format == FORMAT && h.size < h.count && (double)h.count * h.count < (double)size &&
                    bytes_for(&h) == size && is_exponent(h.weight_exponent);
    *kept = (fl_kept){fl_cloud_create(arena, is_sound ? h.count : 0), h.size, h.is_centred, h.is_closed};
    FL_TRY(fl_arena_status(arena, error));
    fl_cloud *cloud = &kept->cloud;
    cloud->weight = h.weight;
    cloud->weight_exponent = h.weight_exponent;
    cloud->is_exact = h.is_exact;
    if (is_sound)
        transfer_cloud((cursor){(char *)bytes + sizeof h, false}, cloud);
    for (size_t j = 0; j < cloud->count; j++)
        is_sound &= is_exponent(cloud->exponents[j]);
    if (!is_sound)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "the moments are damaged, or come from another kind of machine");
    fl_cloud_mirror(cloud);
    return FITLINE_OK;
}

/* Restates column j with an exponent that is larger by `rise`. */
static void lower_column(fl_cloud *c, size_t j, int rise) {
    c->exponents[j] += rise;
    c->sizes[j] = ldexp(c->sizes[j], -rise);
    fl_dd_set(c->means, j, fl_dd_scale(fl_dd_get(c->means, j), -rise));
    for (size_t i = 0; i < c->count; i++) {
        fl_dd_set(c->cross, i * c->stride + j, fl_dd_scale(fl_dd_get(c->cross, i * c->stride + j), -rise));
        fl_dd_set(c->cross, j * c->stride + i, fl_dd_scale(fl_dd_get(c->cross, j * c->stride + i), -rise));
    }
}

static bool is_zero(const fl_cloud *c, size_t j) {
    return c->sizes[j] == 0 && c->means.hi[j] == 0;
}

/* Raises the exponents of `c` to those of `other`; a column of zeros takes any. */
static void meet(const fl_kernels *kernels, fl_cloud *c, const fl_cloud *other) {
    for (size_t j = 0; j < c->count; j++)
        if (is_zero(c, j))
            c->exponents[j] = other->exponents[j];
        else if (other->exponents[j] > c->exponents[j] && !is_zero(other, j))
            lower_column(c, j, other->exponents[j] - c->exponents[j]);
    if (other->weight_exponent <= c->weight_exponent)
        return;
    double factor = ldexp(1, c->weight_exponent - other->weight_exponent);
    c->weight_exponent = other->weight_exponent;
    c->weight = fl_dd_multiply(c->weight, fl_dd_of(factor));
    kernels->scale(fl_dd_of(factor), c->cross, c->count * c->stride);
    fl_scale(c->sizes, sqrt(factor), c->count);
}

/* S = Sa + Sb + d d' wa wb / (wa + wb), with d the difference of the means (Chan, Golub and LeVeque). */
static void merge(const fl_kernels *kernels, fl_cloud *into, fl_cloud *from) {
    meet(kernels, into, from);
    meet(kernels, from, into);
    fl_dd weight = fl_dd_add(into->weight, from->weight), share = fl_dd_divide(from->weight, weight);
    fl_dd gap_weight = fl_dd_multiply(share, into->weight);
    fl_dd_array gaps = from->means;
    kernels->add_multiple(fl_dd_of(-1), into->means, into->stride, gaps);
    kernels->add_multiple(share, gaps, into->stride, into->means);
    for (size_t i = 1; i < into->count; i++) {
        fl_dd_array row = fl_cloud_row(into, i);
        kernels->add_multiple(fl_dd_of(1), fl_cloud_row(from, i), into->stride, row);
        kernels->add_multiple(fl_dd_multiply(fl_dd_get(gaps, i), gap_weight), gaps, into->stride, row);
        into->sizes[i] = hypot(hypot(into->sizes[i], from->sizes[i]), gaps.hi[i] * sqrt(gap_weight.hi));
    }
    into->weight = weight;
    into->is_exact &= from->is_exact;
}

fitline_status fl_add_earlier(fl_job *job, fl_cloud *cloud, fitline_error *error) {
    fl_kept earlier;
    FL_TRY(fl_recall(&job->arena, job->options->moments, job->options->moments_size, &earlier, error));
    if (earlier.is_closed)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "the earlier fit was too wide to add rows to; make every piece a partial fit");
    if (earlier.size != job->size || earlier.cloud.count != cloud->count)
        return fl_fail(error, FITLINE_BAD_CALL, "the earlier rows had %zu columns and %zu targets",
                       earlier.size, earlier.cloud.count - 1 - earlier.size);
    merge(job->engine.kernels, cloud, &earlier.cloud);
    return FITLINE_OK;
}
