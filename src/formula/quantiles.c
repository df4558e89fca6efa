/* A radix selection. The values are counted into bins, and only the bins that hold a wanted rank are copied
 * out and searched in turn. Each round settles BIN_BITS of a value's 64, so there are at most five. */
#include "formula/quantiles.h"

#include <math.h>
#include <stdlib.h>

#include "base/vectors.h"

enum {
    BIN_BITS = 14,
    BINS = 1 << BIN_BITS,
    CHUNK = 2048, /* values read at a time; no more than this are simply sorted */
    BIN_MEMORY_BYTES = 256 << 10
};

typedef struct {
    size_t rank; /* from 0, among the values in hand */
    double *value;
} wanted_rank;

/* A bin that holds some of the ranks. */
typedef struct {
    fl_spill values;
    wanted_rank *ranks;
    size_t rank_count;
} wanted_bin;

typedef struct {
    uint64_t lowest, highest; /* keys */
    int shift;
    size_t *counts;
    wanted_bin **wanted; /* for each bin, or NULL */
} histogram;

typedef fitline_status chunk_visitor(histogram *h, const double *values, size_t count, fitline_error *error);

/* An integer in the same order as the values. */
FL_INLINE uint64_t key_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ ((0 - (bits >> 63)) | (uint64_t)1 << 63);
}

FL_INLINE size_t bin_of(const histogram *h, double value) {
    return (key_of(value) - h->lowest) >> h->shift;
}

static size_t count_of(const fl_spill *values) {
    return fl_spill_size(values) / sizeof(double);
}

static fitline_status sweep(const fl_spill *values, chunk_visitor *visit, histogram *h,
                            fitline_error *error) {
    double chunk[CHUNK];
    for (size_t first = 0; first < count_of(values); first += CHUNK) {
        size_t count = fl_min(CHUNK, count_of(values) - first);
        FL_TRY(fl_spill_read(values, first * sizeof *chunk, count * sizeof *chunk, chunk, error));
        FL_TRY(visit(h, chunk, count, error));
    }
    return FITLINE_OK;
}

static fitline_status widen(histogram *h, const double *values, size_t count, fitline_error *error) {
    (void)error;
    uint64_t lowest = h->lowest, highest = h->highest;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = key_of(values[i]);
        lowest = key < lowest ? key : lowest;
        highest = key > highest ? key : highest;
    }
    h->lowest = lowest;
    h->highest = highest;
    return FITLINE_OK;
}

static fitline_status count_in_bins(histogram *h, const double *values, size_t count, fitline_error *error) {
    (void)error;
    const histogram own = *h;
    for (size_t i = 0; i < count; i++)
        own.counts[bin_of(&own, values[i])]++;
    return FITLINE_OK;
}

static fitline_status copy_wanted(histogram *h, const double *values, size_t count, fitline_error *error) {
    const histogram own = *h;
    for (size_t i = 0; i < count; i++) {
        wanted_bin *bin = own.wanted[bin_of(&own, values[i])];
        if (bin)
            FL_TRY(fl_spill_add(&bin->values, &values[i], sizeof *values, error));
    }
    return FITLINE_OK;
}

static int by_rank(const void *first, const void *second) {
    const wanted_rank *a = first, *b = second;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

/* Among the first CHUNK values, which must be all of them unless they are equal. */
static fitline_status select_by_sorting(const fl_spill *values, const wanted_rank *ranks, size_t rank_count,
                                        fitline_error *error) {
    double sorted[CHUNK];
    size_t count = fl_min(count_of(values), CHUNK);
    FL_TRY(fl_spill_read(values, 0, count * sizeof *sorted, sorted, error));
    qsort(sorted, count, sizeof *sorted, fl_compare_doubles);
    for (size_t i = 0; i < rank_count; i++)
        *ranks[i].value = sorted[fl_min(ranks[i].rank, count - 1)];
    return FITLINE_OK;
}

/* Makes each rank one within its bin. */
static void find_bins(fl_arena *arena, histogram *h, wanted_rank *ranks, size_t rank_count) {
    for (size_t i = 0, bin = 0, below = 0; i < rank_count; i++) {
        while (ranks[i].rank >= below + h->counts[bin])
            below += h->counts[bin++];
        if (!h->wanted[bin]) {
            if (!(h->wanted[bin] = FL_NEW(arena, wanted_bin, 1)))
                return;
            *h->wanted[bin] = (wanted_bin){.values.most_in_memory = BIN_MEMORY_BYTES, .ranks = &ranks[i]};
            fl_spill_attach(&h->wanted[bin]->values, arena);
        }
        h->wanted[bin]->rank_count++;
        ranks[i].rank -= below;
    }
}

static fitline_status select_ranks(const fl_spill *values, wanted_rank *ranks, size_t rank_count,
                                   fitline_error *error);

static fitline_status select_by_bins(fl_arena *arena, const fl_spill *values, histogram *h,
                                     wanted_rank *ranks, size_t rank_count, fitline_error *error) {
    while ((h->highest - h->lowest) >> h->shift >= BINS)
        h->shift++;
    h->counts = FL_NEW(arena, size_t, BINS);
    h->wanted = FL_NEW(arena, wanted_bin *, BINS);
    FL_TRY(fl_arena_status(arena, error));
    FL_TRY(sweep(values, count_in_bins, h, error));
    find_bins(arena, h, ranks, rank_count);
    FL_TRY(fl_arena_status(arena, error));
    FL_TRY(sweep(values, copy_wanted, h, error));
    for (wanted_bin **bin = h->wanted; bin < h->wanted + BINS; bin++)
        if (*bin)
            FL_TRY(select_ranks(&(*bin)->values, (*bin)->ranks, (*bin)->rank_count, error));
    return FITLINE_OK;
}

/* The ranks are ascending. */
static fitline_status select_ranks(const fl_spill *values, wanted_rank *ranks, size_t rank_count,
                                   fitline_error *error) {
    histogram h = {.lowest = UINT64_MAX};
    FL_TRY(sweep(values, widen, &h, error));
    if (count_of(values) <= CHUNK || h.lowest == h.highest)
        return select_by_sorting(values, ranks, rank_count, error);
    fl_arena arena = {0};
    fitline_status status = select_by_bins(&arena, values, &h, ranks, rank_count, error);
    fl_arena_free(&arena);
    return status;
}

/* The rank from 1, rounded as R rounds it, so that a quantile that is one of the values there is so here. */
static double position_of(const fl_spill *values, double probability) {
    return 1 + (double)(count_of(values) - 1) * probability;
}

static fitline_status interpolate(fl_arena *arena, const fl_spill *values, const double *probabilities,
                                  size_t count, double *out, fitline_error *error) {
    wanted_rank *ranks = FL_NEW(arena, wanted_rank, 2 * count);
    double *above = FL_NEW(arena, double, count);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t i = 0; i < count; i++) {
        double position = position_of(values, probabilities[i]);
        ranks[2 * i] = (wanted_rank){(size_t)floor(position) - 1, &out[i]};
        ranks[2 * i + 1] = (wanted_rank){(size_t)ceil(position) - 1, &above[i]};
    }
    qsort(ranks, 2 * count, sizeof *ranks, by_rank);
    FL_TRY(select_ranks(values, ranks, 2 * count, error));
    for (size_t i = 0; i < count; i++) {
        double position = position_of(values, probabilities[i]), share = position - floor(position);
        if (above[i] != out[i])
            out[i] = (1 - share) * out[i] + share * above[i];
    }
    return FITLINE_OK;
}

fitline_status fl_quantiles(const fl_spill *values, const double *probabilities, size_t count, double *out,
                            fitline_error *error) {
    fl_arena arena = {0};
    fitline_status status = interpolate(&arena, values, probabilities, count, out, error);
    fl_arena_free(&arena);
    return status;
}
