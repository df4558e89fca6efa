#include "plot/scene/sample.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "plot/scene/cells.h"

enum {
    EXTREMES = 20,     /* kept at each end of each field */
    ROWS_OF_GROUP = 3, /* kept whatever the sample holds */
    OUTLIER_COUNT = 3, /* a cell with no more rows than this holds outliers */
    BATCH_ROWS = 512   /* stay in the cache from one sweep to the next */
};

/* Residuals are counted in buckets, 32 to each doubling of their size. The least and the greatest of a bucket
 * are residuals whose ranks are known exactly, which is all that a Q-Q plot needs. */
enum { BUCKET_BITS = 5, LEAST_POWER = -5, POWERS = 36, SIDE_BUCKETS = POWERS << BUCKET_BITS };

typedef struct {
    int64_t count;
    double least, greatest;
} bucket;

/* The rows in which a field, or its negative, is greatest; the greatest first. */
typedef struct {
    fl_row rows[EXTREMES];
    size_t count;
    double bar; /* that a row must clear to get in */
} extremes;

struct fl_sampler {
    fl_sample_plan plan;
    int64_t total;
    fl_row reservoir[FL_SAMPLE_ROWS];
    fl_random random;
    double log_key; /* of the greatest of the random keys that the reservoir's rows are imagined to have */
    int64_t next_pick;
    extremes highest[FL_ROW_FIELDS], lowest[FL_ROW_FIELDS];
    fl_extent group_x[FL_MAX_GROUPS];
    int64_t group_counts[FL_MAX_GROUPS];
    fl_row group_firsts[FL_MAX_GROUPS][ROWS_OF_GROUP];
    bucket buckets[2 * SIDE_BUCKETS];
    fl_cell_grid *grids;
};

/* Li's Algorithm L: the gap to the next row that enters a full reservoir is drawn, not each row's luck. */
static void draw_next_pick(fl_sampler *sampler) {
    sampler->log_key += log(fl_random_share(&sampler->random)) / FL_SAMPLE_ROWS;
    double gap = log(fl_random_share(&sampler->random)) / log(-expm1(sampler->log_key));
    sampler->next_pick += 1 + (int64_t)fmin(gap, 1e18);
}

fl_sampler *fl_sampler_create(fl_arena *arena, const fl_sample_plan *plan) {
    fl_sampler *sampler = FL_NEW(arena, fl_sampler, 1);
    fl_cell_grid *grids = FL_NEW(arena, fl_cell_grid, plan->plane_count);
    if (!sampler || !grids)
        return NULL;
    sampler->plan = *plan;
    sampler->grids = grids;
    for (size_t i = 0; i < plan->plane_count; i++)
        grids[i].plane = plan->planes[i];
    for (size_t i = 0; i < FL_ROW_FIELDS; i++)
        sampler->highest[i].bar = sampler->lowest[i].bar = -INFINITY;
    for (size_t i = 0; i < FL_MAX_GROUPS; i++)
        sampler->group_x[i] = FL_NO_EXTENT;
    sampler->random = (fl_random){.seed = plan->seed, .purpose = FL_FOR_SHUFFLES, .stream = UINT64_MAX};
    sampler->next_pick = FL_SAMPLE_ROWS - 1;
    draw_next_pick(sampler);
    return sampler;
}

static void add_extreme(extremes *kept, const fl_row *row, size_t field, double sign) {
    size_t place = fl_min(kept->count, EXTREMES - 1);
    for (; place > 0 && sign * kept->rows[place - 1].fields[field] < sign * row->fields[field]; place--)
        kept->rows[place] = kept->rows[place - 1];
    kept->rows[place] = *row;
    kept->count = fl_min(kept->count + 1, EXTREMES);
    if (kept->count == EXTREMES)
        kept->bar = sign * kept->rows[EXTREMES - 1].fields[field];
}

/* Last row first where the batch rises, so that sorted data does not make every row a new extreme. */
static void watch_end(extremes *kept, const fl_row *rows, size_t count, size_t field, double sign) {
    bool rises = sign * rows[count - 1].fields[field] > sign * rows[0].fields[field];
    for (size_t i = 0; i < count; i++) {
        const fl_row *row = &rows[rises ? count - 1 - i : i];
        if (sign * row->fields[field] > kept->bar)
            add_extreme(kept, row, field, sign);
    }
}

static void watch_extremes(fl_sampler *sampler, const fl_row *rows, size_t count) {
    double high[FL_ROW_FIELDS];
    double low[FL_ROW_FIELDS];
    memcpy(high, rows[0].fields, sizeof high);
    memcpy(low, rows[0].fields, sizeof low);
    for (size_t i = 1; i < count; i++)
        for (size_t field = 0; field < FL_ROW_FIELDS; field++) {
            double value = rows[i].fields[field];
            high[field] = value > high[field] ? value : high[field];
            low[field] = value < low[field] ? value : low[field];
        }
    for (size_t field = 0; field < FL_ROW_FIELDS; field++) {
        if (high[field] > sampler->highest[field].bar)
            watch_end(&sampler->highest[field], rows, count, field, 1);
        if (-low[field] > sampler->lowest[field].bar)
            watch_end(&sampler->lowest[field], rows, count, field, -1);
    }
}

static void watch_groups(fl_sampler *sampler, const fl_row *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t group = rows[i].group;
        double x = rows[i].fields[FL_ROW_X];
        if (x < sampler->group_x[group].low || x > sampler->group_x[group].high)
            fl_extend(&sampler->group_x[group], x);
        if (sampler->group_counts[group] < ROWS_OF_GROUP)
            sampler->group_firsts[group][sampler->group_counts[group]++] = rows[i];
    }
}

/* The exponent and the first bits of a double rise with its size. */
static size_t bucket_of(double scaled) {
    uint64_t bits;
    memcpy(&bits, &scaled, sizeof bits);
    int64_t size = (int64_t)(bits << 1 >> (53 - BUCKET_BITS)) - ((1023 + LEAST_POWER) << BUCKET_BITS);
    size_t from_zero = size < 0 ? 0 : fl_min((size_t)size, SIDE_BUCKETS - 1);
    size_t flip = 0 - (size_t)(bits >> 63); /* all ones below zero, where the order is reversed */
    return SIDE_BUCKETS + (from_zero ^ flip);
}

static void count_residuals(fl_sampler *sampler, const fl_row *rows, size_t count) {
    double inverse_scale = 1 / sampler->plan.residual_scale;
    for (size_t i = 0; i < count; i++) {
        double residual = rows[i].fields[FL_ROW_RESIDUAL];
        bucket *into = &sampler->buckets[bucket_of(residual * inverse_scale)];
        if (into->count++ == 0)
            into->least = into->greatest = residual;
        into->least = residual < into->least ? residual : into->least;
        into->greatest = residual > into->greatest ? residual : into->greatest;
    }
}

static void fill_reservoir(fl_sampler *sampler, const fl_row *rows, size_t count) {
    memcpy(sampler->reservoir + sampler->total, rows, count * sizeof *rows);
    bool is_full = sampler->total + (int64_t)count == FL_SAMPLE_ROWS;
    for (size_t i = 0; i < sampler->plan.plane_count && is_full; i++)
        fl_cells_start(&sampler->grids[i], sampler->reservoir, FL_SAMPLE_ROWS);
}

static void replace_in_reservoir(fl_sampler *sampler, const fl_row *rows, size_t count) {
    for (; sampler->next_pick < sampler->total + (int64_t)count; draw_next_pick(sampler))
        sampler->reservoir[fl_random_below(&sampler->random, FL_SAMPLE_ROWS)] =
            rows[sampler->next_pick - sampler->total];
    for (size_t i = 0; i < sampler->plan.plane_count; i++)
        fl_cells_add(&sampler->grids[i], rows, count);
}

void fl_sampler_add(fl_sampler *sampler, const fl_row *rows, size_t count) {
    while (count > 0) {
        size_t batch = fl_min(count, BATCH_ROWS);
        if (sampler->total < FL_SAMPLE_ROWS) {
            batch = fl_min(batch, (size_t)(FL_SAMPLE_ROWS - sampler->total));
            fill_reservoir(sampler, rows, batch);
        } else {
            replace_in_reservoir(sampler, rows, batch);
        }
        watch_extremes(sampler, rows, batch);
        watch_groups(sampler, rows, batch);
        if (sampler->plan.residual_scale > 0)
            count_residuals(sampler, rows, batch);
        sampler->total += (int64_t)batch;
        rows += batch;
        count -= batch;
    }
}

typedef struct {
    fl_row *rows;
    size_t count;
} row_list;

static void keep(row_list *list, const fl_row *rows, size_t count, uint32_t cell_planes) {
    for (size_t i = 0; i < count; i++) {
        list->rows[list->count] = rows[i];
        list->rows[list->count++].cell_planes = cell_planes;
    }
}

/* Keeps a row of each cell that the reservoir has none of. Uses up the grid. */
static void keep_cells(fl_sampler *sampler, size_t plane, row_list *list) {
    fl_cell_grid *grid = &sampler->grids[plane];
    for (size_t i = 0; i < FL_SAMPLE_ROWS; i++)
        grid->counts[fl_cells_find(grid, &sampler->reservoir[i])] = 0;
    for (size_t cell = 0; cell < FL_CELL_COUNT; cell++)
        if (grid->counts[cell] > 0)
            keep(list, &grid->firsts[cell], 1, grid->counts[cell] <= OUTLIER_COUNT ? 0 : 1U << plane);
}

static void keep_rare_rows(fl_sampler *sampler, row_list *list) {
    for (size_t field = 0; field < FL_ROW_FIELDS; field++) {
        if (sampler->highest[field].rows[0].fields[field] == sampler->lowest[field].rows[0].fields[field])
            continue;
        keep(list, sampler->highest[field].rows, sampler->highest[field].count, 0);
        keep(list, sampler->lowest[field].rows, sampler->lowest[field].count, 0);
    }
    for (size_t group = 0; group < FL_MAX_GROUPS; group++)
        keep(list, sampler->group_firsts[group], (size_t)sampler->group_counts[group], 0);
    for (size_t plane = 0; plane < sampler->plan.plane_count; plane++)
        keep_cells(sampler, plane, list);
}

static int compare_numbers(const void *a, const void *b) {
    int64_t first = ((const fl_row *)a)->number;
    int64_t second = ((const fl_row *)b)->number;
    return (first > second) - (first < second);
}

static void sort_without_repeats(row_list *list) {
    qsort(list->rows, list->count, sizeof *list->rows, compare_numbers);
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const fl_row *row = &list->rows[i];
        if (count == 0 || list->rows[count - 1].number != row->number) {
            list->rows[count++] = *row;
            continue;
        }
        fl_row *same = &list->rows[count - 1];
        same->cell_planes = same->cell_planes && row->cell_planes ? same->cell_planes | row->cell_planes : 0;
    }
    list->count = count;
}

static size_t rank_all_residuals(const fl_sampler *sampler, fl_ranked *ranked) {
    size_t count = (size_t)sampler->total;
    for (size_t i = 0; i < count; i++)
        ranked[i].value = sampler->reservoir[i].fields[FL_ROW_RESIDUAL];
    qsort(ranked, count, sizeof *ranked, fl_compare_doubles); /* the value is the first member */
    for (size_t i = 0; i < count; i++)
        ranked[i].rank = (int64_t)i + 1;
    return count;
}

static size_t rank_bucket_ends(const fl_sampler *sampler, fl_ranked *ranked) {
    size_t count = 0;
    int64_t below = 0;
    for (size_t i = 0; i < FL_COUNT(sampler->buckets); i++) {
        const bucket *each = &sampler->buckets[i];
        if (each->count > 0)
            ranked[count++] = (fl_ranked){each->least, below + 1};
        if (each->count > 1)
            ranked[count++] = (fl_ranked){each->greatest, below + each->count};
        below += each->count;
    }
    return count;
}

fl_sample fl_sampler_finish(fl_sampler *sampler, fl_arena *arena) {
    size_t most_rows = FL_SAMPLE_ROWS + 2 * FL_ROW_FIELDS * EXTREMES + FL_MAX_GROUPS * ROWS_OF_GROUP +
                       sampler->plan.plane_count * FL_CELL_COUNT;
    row_list list = {.rows = FL_NEW(arena, fl_row, most_rows)};
    fl_ranked *ranked = FL_NEW(arena, fl_ranked, fl_max(FL_SAMPLE_ROWS, 2 * FL_COUNT(sampler->buckets)));
    fl_sample sample = {
        .total = sampler->total, .rows = list.rows, .group_x = sampler->group_x, .residuals = ranked};
    if (!list.rows || !ranked)
        return sample;
    bool is_whole = sampler->total <= FL_SAMPLE_ROWS;
    keep(&list, sampler->reservoir, is_whole ? (size_t)sampler->total : FL_SAMPLE_ROWS, 0);
    if (!is_whole)
        keep_rare_rows(sampler, &list);
    sort_without_repeats(&list);
    sample.count = list.count;
    if (sampler->plan.residual_scale > 0)
        sample.residual_count =
            is_whole ? rank_all_residuals(sampler, ranked) : rank_bucket_ends(sampler, ranked);
    return sample;
}

fl_extent fl_sample_extent(const fl_sample *sample, fl_row_field field) {
    fl_extent extent = FL_NO_EXTENT;
    for (size_t i = 0; i < sample->count; i++)
        fl_extend(&extent, sample->rows[i].fields[field]);
    return extent;
}
