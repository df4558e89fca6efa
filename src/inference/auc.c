#include "inference/auc.h"

#include <errno.h>
#include <math.h>

#include "base/limits.h"
#include "platform/files.h"

static const char ACTION[] = "rank the rows in a temporary file in";

static void close_file(void *argument) {
    const fl_ranking *ranking = argument;
    if (ranking->descriptor >= 0)
        fl_close(ranking->descriptor);
}

void fl_ranking_init(fl_ranking *ranking, fl_arena *arena) {
    *ranking = (fl_ranking){.arena = arena, .descriptor = -1};
    fl_text_attach(&ranking->waiting, arena);
    fl_arena_defer(arena, close_file, ranking);
}

static fitline_status fail_file(int code, fitline_error *error) {
    return fl_fail_errno(error, code, ACTION, fl_temporary_folder());
}

static fitline_status flush(fl_ranking *r, fitline_error *error) {
    if (r->descriptor < 0 && (r->descriptor = fl_open_temporary()) < 0)
        return fail_file(errno, error);
    int code = fl_write_all(r->descriptor, r->waiting.bytes, r->waiting.size);
    r->file_bytes += r->waiting.size;
    r->waiting.size = 0;
    return code ? fail_file(code, error) : FITLINE_OK;
}

fitline_status fl_ranking_add(fl_ranking *r, const fl_text *rows, fitline_error *error) {
    if (rows->size > 0)
        fl_text_add_bytes(&r->waiting, rows->bytes, rows->size);
    if (rows->failed || r->waiting.failed)
        return fl_no_memory(error);
    return r->waiting.size > FL_MAX_CACHE_BYTES / 2 ? flush(r, error) : FITLINE_OK;
}

static void swap(fl_ranked_row *a, fl_ranked_row *b) {
    fl_ranked_row first = *a;
    *a = *b;
    *b = first;
}

/* The pairs that are in the right order, by quicksort: those across a partition are counted from its sums,
 * and only the smaller side recurses. Pivots come from a fixed stream, so that no order of rows is slow. */
static double count_ordered_pairs(fl_ranked_row *rows, size_t count, uint64_t *state) {
    double pairs = 0;
    while (count > 0) {
        *state = *state * 6364136223846793005u + 1442695040888963407u; /* Knuth's MMIX generator */
        double pivot = rows[(*state >> 16) % count].rank, successes[3] = {0}, failures[3] = {0};
        size_t below = 0, above = count;
        for (size_t at = 0; at < above;) {
            int side = 1 + (rows[at].rank > pivot) - (rows[at].rank < pivot);
            successes[side] += rows[at].successes;
            failures[side] += rows[at].failures;
            if (side == 0)
                swap(&rows[at], &rows[below++]);
            if (side == 2)
                swap(&rows[at], &rows[--above]);
            else
                at++;
        }
        pairs += successes[2] * (failures[0] + failures[1]) + successes[1] * (failures[0] + failures[1] / 2);
        bool is_lower_smaller = below < count - above;
        pairs += is_lower_smaller ? count_ordered_pairs(rows, below, state)
                                  : count_ordered_pairs(rows + above, count - above, state);
        rows += is_lower_smaller ? above : 0;
        count = is_lower_smaller ? count - above : below;
    }
    return pairs;
}

fitline_status fl_find_auc(fl_ranking *r, double *auc, fitline_error *error) {
    void *bytes = r->waiting.bytes;
    size_t size = r->waiting.size;
    if (r->descriptor >= 0) {
        FL_TRY(flush(r, error));
        FL_TRY(fl_map_temporary(r->arena, r->file_bytes, ACTION, &bytes, error));
        int code = fl_read_at(r->descriptor, 0, bytes, r->file_bytes, &size);
        if (code)
            return fail_file(code, error);
    }
    fl_ranked_row *rows = bytes;
    double successes = 0, failures = 0;
    for (size_t i = 0; i < size / sizeof *rows; i++) {
        successes += rows[i].successes;
        failures += rows[i].failures;
    }
    double pairs = count_ordered_pairs(rows, size / sizeof *rows, &(uint64_t){0});
    *auc = successes > 0 && failures > 0 ? pairs / (successes * failures) : NAN;
    return FITLINE_OK;
}
