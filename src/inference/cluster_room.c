#include "inference/cluster_room.h"

#include <stdio.h>

#include "platform/resources.h"

enum { LARGE_BYTES = 32 << 20, MOST_CLUSTERINGS = 3, LARGE_PAIR_COUNT = 1 << 20 };

/* An array that doubles, with its outgrown copies, can take so many times what it holds. */
static const double GROWTH_FACTOR = 4;

typedef struct {
    size_t ways, width;
    fl_names pairs;
    size_t counts[MOST_CLUSTERINGS];
} cluster_count;

static size_t clustering_count(size_t ways) {
    return ways == 2 ? MOST_CLUSTERINGS : ways;
}

static double bytes_of(double levels, size_t width) {
    return levels * (double)width * sizeof(double);
}

bool fl_clusters_are_large(const fl_level_sums *clusterings, size_t ways) {
    size_t levels = 0;
    for (size_t i = 0; i < clustering_count(ways); i++)
        levels += clusterings[i].count;
    return bytes_of((double)levels, clusterings->width) > LARGE_BYTES;
}

bool fl_clusters_surely_fit(const fl_level_sums *clusterings, size_t ways, int64_t rows) {
    return fl_has_memory_for(GROWTH_FACTOR *
                             bytes_of((double)rows * (double)clustering_count(ways), clusterings->width));
}

static fitline_status check_room(const cluster_count *c, const char *qualifier, fitline_error *error) {
    char pairs[64] = "", job[200];
    if (c->ways == 2)
        snprintf(pairs, sizeof pairs, " and %zu pairs of them", c->counts[2]);
    snprintf(job, sizeof job, "summing the scores of %zu coefficients for %s%zu clusters%s", c->width,
             qualifier, c->counts[0] + c->counts[1], pairs);
    return fl_check_memory_for(bytes_of((double)(c->counts[0] + c->counts[1] + c->counts[2]), c->width), job,
                               "use fewer clusters or terms, or absorb a large factor, as in y ~ x | firm",
                               error);
}

static void record_pairs(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_partial *partial) {
    const cluster_count *c = pass->context;
    uint32_t(*pairs)[2] = c->ways == 2 ? fl_partial_records(partial, rows->count * sizeof *pairs) : NULL;
    for (size_t row = 0; pairs && row < rows->count; row++)
        for (size_t way = 0; way < 2; way++)
            pairs[row][way] = rows->rows->keys[FL_CLUSTER_KEY + way][row];
}

static fitline_status count_clusters(const fl_row_pass *pass, fl_partial *partial, fitline_error *error) {
    cluster_count *c = pass->context;
    const size_t pair_bytes = 2 * sizeof(uint32_t);
    for (size_t at = 0; at < partial->records.size; at += pair_bytes)
        if (fl_names_add(&c->pairs, partial->records.bytes + at, pair_bytes) == FL_NO_NAME)
            return fl_no_memory(error);
    for (size_t way = 0; way < c->ways; way++)
        c->counts[way] = fl_levels_count(pass->reading.schema.keys[FL_CLUSTER_KEY + way].levels);
    c->counts[2] = c->pairs.count;
    /* The list of pairs itself must not grow without bound. */
    return c->pairs.count < LARGE_PAIR_COUNT ? FITLINE_OK : check_room(c, "at least ", error);
}

fitline_status fl_reserve_clusters(fl_level_sums *clusterings, size_t ways, fl_row_source source,
                                   fitline_error *error) {
    fl_arena arena = {0};
    cluster_count c = {.ways = ways, .width = clusterings->width, .pairs.arena = &arena};
    fl_row_pass pass = {.source = source,
                        .needs = FL_NEEDS_DESIGN,
                        .coded_keys = FL_CLUSTER_KEYS,
                        .commits_in_any_order = true,
                        .context = &c,
                        .visit = record_pairs,
                        .commit = count_clusters};
    fitline_status status = fl_row_pass_run(&arena, &pass, error);
    fl_arena_free(&arena);
    FL_TRY(status);
    FL_TRY(check_room(&c, "", error));
    for (size_t i = 0; i < clustering_count(ways); i++) {
        clusterings[i] = (fl_level_sums){.arena = clusterings[i].arena, .width = c.width};
        FL_TRY(fl_level_sums_reserve(&clusterings[i], c.counts[i], error));
    }
    return FITLINE_OK;
}
