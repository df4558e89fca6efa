#include "inference/nesting.h"

#include <isa-l/crc.h>
#include <string.h>

enum { NO_CLUSTER = 0, SEVERAL_CLUSTERS = -1 };

typedef struct {
    uint32_t level, clusters[2];
} membership;

/* Codes differ between pieces, so the mark is a checksum of the name. A factor is taken for nested wrongly
 * only if the checksums collide in every level that has several clusters. */
static double mark_of(const char *cluster) {
    return 1.0 + crc32_gzip_refl(0, (const unsigned char *)cluster, strlen(cluster));
}

static void join(double *mark, double other) {
    if (other != NO_CLUSTER && other != *mark)
        *mark = *mark == NO_CLUSTER ? other : SEVERAL_CLUSTERS;
}

static void list_memberships(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_partial *partial) {
    const fitline_sandwich *sandwich = pass->context;
    membership *list = fl_partial_records(partial, rows->count * sizeof *list);
    for (size_t row = 0; list && row < rows->count; row++) {
        list[row].level = fl_absorbed_levels(rows->design, 0)[row];
        for (size_t way = 0; way < sandwich->sums->shape.ways; way++)
            list[row].clusters[way] = rows->rows->keys[FL_CLUSTER_KEY + way][row];
    }
}

static fitline_status mark_levels(const fl_row_pass *pass, fl_partial *partial, fitline_error *error) {
    fitline_sandwich *sandwich = pass->context;
    const membership *list = (const void *)partial->records.bytes;
    (void)error;
    for (size_t way = 0; way < sandwich->sums->shape.ways; way++) {
        fl_levels *clusters = pass->reading.schema.keys[FL_CLUSTER_KEY + way].levels;
        double *marks = sandwich->nesting + way * sandwich->level_count;
        for (size_t row = 0; row < partial->records.size / sizeof *list; row++)
            if (marks[list[row].level] != SEVERAL_CLUSTERS)
                join(&marks[list[row].level], mark_of(fl_levels_name(clusters, list[row].clusters[way])));
    }
    return FITLINE_OK;
}

fitline_status fl_mark_nesting(fitline_sandwich *sandwich, fl_row_source source, fitline_error *error) {
    if (source.model->absorbed.factor_count == 0 || sandwich->sums->shape.ways == 0)
        return FITLINE_OK;
    sandwich->level_count = fl_absorbed_count(source.model);
    if (!(sandwich->nesting = FL_NEW(&sandwich->arena, double, fl_nesting_size(sandwich))))
        return fl_no_memory(error);
    fl_row_pass pass = {.source = source,
                        .needs = FL_NEEDS_DESIGN,
                        .coded_keys = FL_CLUSTER_KEYS,
                        .commits_in_any_order = true,
                        .context = sandwich,
                        .visit = list_memberships,
                        .commit = mark_levels};
    fl_arena scratch = {0};
    fitline_status status = fl_row_pass_run(&scratch, &pass, error);
    fl_arena_free(&scratch);
    return status;
}

fitline_status fl_merge_nesting(fitline_sandwich *into, const fitline_sandwich *from, fitline_error *error) {
    if (into->level_count != from->level_count)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "the sandwiches are of models with different absorbed levels");
    for (size_t i = 0; i < fl_nesting_size(into); i++)
        join(&into->nesting[i], from->nesting[i]);
    return FITLINE_OK;
}

bool fl_is_nested_in_clusters(const fitline_sandwich *sandwich) {
    for (size_t first = 0; first < fl_nesting_size(sandwich); first += sandwich->level_count) {
        size_t level = 0;
        while (level < sandwich->level_count && sandwich->nesting[first + level] != SEVERAL_CLUSTERS)
            level++;
        if (level == sandwich->level_count)
            return true;
    }
    return false;
}
