#include "estimators/arrays/splits.h"

static bool lies_within(const fitline_rows *rows, size_t limit) {
    bool is_within = rows->indices || (rows->first <= limit && rows->count <= limit - rows->first);
    for (size_t i = 0; rows->indices && i < rows->count; i++)
        is_within &= (uint64_t)rows->indices[i] < limit;
    return is_within;
}

static void find_run(fitline_rows *rows) {
    if (!rows->indices || rows->count == 0)
        return;
    for (size_t i = 1; i < rows->count; i++)
        if (rows->indices[i] != rows->indices[i - 1] + 1)
            return;
    *rows = (fitline_rows){.first = (size_t)rows->indices[0], .count = rows->count};
}

/* Returns whether none was marked already. */
static bool mark(const fitline_rows *rows, bool *marks) {
    if (!rows->indices) {
        bool were_clear = !memchr(marks + rows->first, true, rows->count);
        memset(marks + rows->first, true, rows->count);
        return were_clear;
    }
    bool were_clear = true;
    for (size_t i = 0; i < rows->count; i++) {
        were_clear &= !marks[rows->indices[i]];
        marks[rows->indices[i]] = true;
    }
    return were_clear;
}

static size_t count_weighted(const fl_job *job, const fitline_rows *rows) {
    size_t count = rows->count;
    for (size_t i = 0; job->data->weights && i < rows->count; i++)
        count -= job->data->weights[fl_row_at(rows, i)] == 0;
    return count;
}

/* `marks` is scratch, one for each row. */
static fitline_status simplify(const fl_job *job, size_t weighted, fitline_split *split, bool *marks,
                               fitline_error *error) {
    if (!lies_within(&split->train, job->rows) || !lies_within(&split->test, job->rows))
        return fl_fail(error, FITLINE_BAD_CALL, "a split lists a row that is not among the %zu", job->rows);
    find_run(&split->train);
    find_run(&split->test);
    memset(marks, false, job->rows);
    bool is_distinct = mark(&split->test, marks);
    if (split->train.count == 0 && !is_distinct)
        return fl_fail(error, FITLINE_BAD_CALL, "a split that tests a row twice must list its training rows");
    if (is_distinct && split->train.count + split->test.count == job->rows && mark(&split->train, marks))
        split->train = (fitline_rows){0};
    size_t tested = count_weighted(job, &split->test);
    size_t trained = split->train.count ? count_weighted(job, &split->train) : weighted - tested;
    if (tested == 0 || trained == 0)
        return fl_fail(error, FITLINE_BAD_DATA, "a split has no rows to %s on whose weight is above zero",
                       tested ? "train" : "test");
    return FITLINE_OK;
}

/* The first folds take the rows that are left over. */
static fitline_split consecutive_fold(size_t rows, size_t folds, size_t fold) {
    size_t each = rows / folds, spare = rows % folds;
    return (fitline_split){
        .test = {.first = fold * each + fl_min(fold, spare), .count = each + (fold < spare)}};
}

fitline_status fl_splits_create(fl_job *job, fl_splits *splits, fitline_error *error) {
    const fitline_split *given = job->options->splits;
    size_t count = job->options->split_count, tested = 0;
    if (count == 0 || (!given && (count < 2 || count > job->rows)))
        return fl_fail(error, FITLINE_BAD_CALL, "%zu rows cannot be cross-validated in %zu splits", job->rows,
                       count);
    *splits = (fl_splits){FL_NEW(&job->arena, fitline_split, count), count, true};
    bool *marks = FL_NEW(&job->arena, bool, job->rows), *are_tested = FL_NEW(&job->arena, bool, job->rows);
    FL_TRY(fl_arena_status(&job->arena, error));
    size_t weighted = count_weighted(job, &(fitline_rows){.count = job->rows});
    for (size_t k = 0; k < count; k++) {
        fitline_split *split = &splits->list[k];
        *split = given ? given[k] : consecutive_fold(job->rows, count, k);
        FL_TRY(simplify(job, weighted, split, marks, error));
        splits->is_partition &= mark(&split->test, are_tested);
        tested += split->test.count;
    }
    splits->is_partition &= tested == job->rows;
    return FITLINE_OK;
}
