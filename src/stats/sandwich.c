/* The meat of robust covariances: sums of outer products of scores, which are whitened rows times their
 * residuals. Each row is its own term, or rows are first summed by cluster or over a moving window. */
#include <inttypes.h>
#include <string.h>

#include "base/unicode.h"
#include "stats/inference.h"
#include "stats/ledger.h"

enum { PAIRS = 2, LEDGERS = 3 };

/* Takes vectors one at a time, and sums their outer products a block at a time. */
typedef struct {
    const fl_kernels *kernels;
    size_t size, pending;
    double **columns;
    double *block;
    fl_dd *totals;
} outer_sum;

/* The scores of one row, with the codes of its clusters. */
typedef struct {
    uint32_t codes[2];
    double scores[];
} score_record;

typedef struct {
    fl_arena *arena;
    fitline_errors errors;
    size_t size, ways;
    outer_sum outer;
    fl_ledger ledgers[LEDGERS]; /* of each way of clustering, and of their pairs */
    fl_names pairs;
    double *window, *window_sum; /* the last `span` scores, as a ring */
    size_t span, oldest;
} sandwich;

static outer_sum create_outer_sum(fl_arena *arena, size_t size) {
    outer_sum sum = {.size = size,
                     .columns = FL_NEW(arena, double *, size),
                     .block = FL_NEW(arena, double, size *fl_products_stride(size)),
                     .totals = FL_NEW(arena, fl_dd, size * fl_products_stride(size))};
    for (size_t j = 0; j < size && sum.columns; j++)
        sum.columns[j] = FL_NEW(arena, double, FL_SUM_ROWS + FL_MAX_LANES);
    return sum;
}

static void flush(outer_sum *sum) {
    size_t padded = fl_round_up(sum->pending, FL_MAX_LANES);
    for (size_t j = 0; j < sum->size; j++)
        memset(sum->columns[j] + sum->pending, 0, (padded - sum->pending) * sizeof(double));
    fl_add_outer_products(sum->kernels, sum->columns, sum->size, padded, sum->block);
    for (size_t i = 0; i < sum->size * fl_products_stride(sum->size); i++) {
        sum->totals[i] = fl_dd_add(sum->totals[i], fl_dd_of(sum->block[i]));
        sum->block[i] = 0;
    }
    sum->pending = 0;
}

static void add_outer(outer_sum *sum, const double *vector) {
    for (size_t j = 0; j < sum->size; j++)
        sum->columns[j][sum->pending] = vector[j];
    if (++sum->pending == FL_SUM_ROWS)
        flush(sum);
}

/* Adds a multiple of the totals to the meat, which has places for dropped columns too, and empties them. */
static void move_to_meat(const fl_solution *solution, fl_dd *totals, size_t size, double factor,
                         double *meat) {
    size_t count = solution->column_count;
    for (size_t j = 0, row = 0; j < count; row += !solution->is_dropped[j++])
        for (size_t k = j, column = row; k < count && !solution->is_dropped[j]; k++)
            if (!solution->is_dropped[k]) {
                meat[j * count + k] += factor * totals[row * fl_products_stride(size) + column++].hi;
                meat[k * count + j] = meat[j * count + k];
            }
    memset(totals, 0, size * fl_products_stride(size) * sizeof *totals);
}

/* The last of the sums counts the rows of leverage 1. */
static void visit_rows(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_harvest *harvest) {
    const sandwich *s = pass->context;
    for (size_t row = 0; pass->needs == FL_NEEDS_LEVERAGES && row < rows->count; row++) {
        double rest = 1 - rows->leverages[row];
        if (rest < FL_LEVERAGE_NOISE)
            harvest->sums[pass->sum_count - 1]++;
        rows->standardized[row] /= s->errors == FITLINE_HC3 ? rest : sqrt(rest);
    }
    for (size_t j = 0; j < s->size; j++)
        pass->kernels->scale_each(rows->standardized, rows->padded, rows->whitened[j]);
    fl_add_outer_products(pass->kernels, rows->whitened, s->size, rows->padded, harvest->sums);
}

static size_t record_bytes(const sandwich *s) {
    return sizeof(score_record) + s->size * sizeof(double);
}

static score_record *record_at(const sandwich *s, void *records, size_t row) {
    return (score_record *)((char *)records + row * record_bytes(s));
}

static void record_scores(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_harvest *harvest) {
    const sandwich *s = pass->context;
    void *records = fl_harvest_records(harvest, rows->count * record_bytes(s));
    for (size_t row = 0; records && row < rows->count; row++) {
        score_record *record = record_at(s, records, row);
        for (size_t way = 0; way < s->ways; way++)
            record->codes[way] = rows->rows->keys[FL_CLUSTER_KEY + way][row];
        for (size_t j = 0; j < s->size; j++)
            record->scores[j] = rows->whitened[j][row] * rows->standardized[row];
    }
}

static void add_vector(const double *restrict from, size_t size, double *restrict to) {
    for (size_t j = 0; j < size; j++)
        to[j] += from[j];
}

static fitline_status commit_clusters(const fl_row_pass *pass, fl_harvest *harvest, fitline_error *error) {
    sandwich *s = pass->context;
    void *records = harvest->records.bytes;
    size_t count = harvest->records.size / record_bytes(s);
    for (size_t way = 0; way < s->ways; way++) {
        fl_ledger *ledger = &s->ledgers[way];
        FL_TRY(fl_ledger_reserve(
            ledger, fl_levels_count(pass->reading.schema.keys[FL_CLUSTER_KEY + way].levels), error));
        for (size_t row = 0; row < count; row++) {
            const score_record *record = record_at(s, records, row);
            if (row + FL_LEDGER_LOOKAHEAD < count)
                fl_ledger_prefetch(ledger, record_at(s, records, row + FL_LEDGER_LOOKAHEAD)->codes[way]);
            add_vector(record->scores, s->size, fl_ledger_visit(ledger, record->codes[way]));
        }
    }
    if (s->ways < 2)
        return FITLINE_OK;
    FL_TRY(fl_ledger_reserve(&s->ledgers[PAIRS], s->pairs.count + count, error));
    for (size_t row = 0; row < count; row++) {
        const score_record *record = record_at(s, records, row);
        uint32_t pair = fl_names_add(&s->pairs, record->codes, sizeof record->codes);
        if (pair == FL_NO_NAME)
            return fl_no_memory(error);
        add_vector(record->scores, s->size, fl_ledger_visit(&s->ledgers[PAIRS], pair));
    }
    return FITLINE_OK;
}

/* Two rows j apart share span - j windows, so the windows' outer products, over span, have Bartlett's
 * weights, at a cost that does not depend on the lags. NULL stands for a row past the last. */
static void slide_window(sandwich *s, const double *scores) {
    double *oldest = s->window + s->oldest * s->size;
    for (size_t j = 0; j < s->size; j++) {
        double score = scores ? scores[j] : 0;
        s->window_sum[j] += score - oldest[j];
        oldest[j] = score;
    }
    if (++s->oldest == s->span) { /* a fresh sum on each turn keeps rounding from building up */
        s->oldest = 0;
        memset(s->window_sum, 0, s->size * sizeof(double));
        for (size_t i = 0; i < s->span; i++)
            add_vector(s->window + i * s->size, s->size, s->window_sum);
    }
    add_outer(&s->outer, s->window_sum);
}

static fitline_status commit_windows(const fl_row_pass *pass, fl_harvest *harvest, fitline_error *error) {
    sandwich *s = pass->context;
    (void)error;
    for (size_t row = 0; row < harvest->records.size / record_bytes(s); row++)
        slide_window(s, record_at(s, harvest->records.bytes, row)->scores);
    return FITLINE_OK;
}

static void leave_undefined(const fl_solution *solution, double *meat) {
    for (size_t i = 0; i < solution->column_count * solution->column_count; i++)
        meat[i] = NAN;
}

static fitline_status sum_rows(sandwich *s, fitline_model *model, fl_row_pass *pass, double *meat,
                               fitline_error *error) {
    pass->needs = s->errors >= FITLINE_HC2 ? FL_NEEDS_LEVERAGES : FL_NEEDS_WHITENED;
    pass->sum_count = s->size * fl_products_stride(s->size) + 1;
    pass->visit = visit_rows;
    FL_TRY(fl_row_pass_run(s->arena, pass, error));
    const fitline_summary *summary = model->summaries;
    double factor = s->errors == FITLINE_HC1 ? (double)summary->n / (double)summary->df_residual : 1;
    move_to_meat(&model->solution, pass->totals, s->size, factor, meat);
    int64_t unit_leverages = (int64_t)pass->totals[pass->sum_count - 1].hi;
    if (unit_leverages == 0)
        return FITLINE_OK;
    leave_undefined(&model->solution, meat);
    fl_warn(&model->warnings,
            "HC2 and HC3 errors have no value, as %" PRId64 " of the rows %s leverage 1, like the only row "
            "of a level; use hc1, or leave such rows out",
            unit_leverages, unit_leverages == 1 ? "has" : "have");
    return FITLINE_OK;
}

/* With two ways, rows that share both clusters would count twice, so the pairs are subtracted. */
static fitline_status sum_clusters(sandwich *s, fitline_model *model, fl_row_pass *pass, double *meat,
                                   fitline_error *error) {
    for (size_t i = 0; i < LEDGERS; i++)
        s->ledgers[i] = (fl_ledger){.arena = s->arena, .width = s->size};
    s->pairs.arena = s->arena;
    pass->coded_keys = 1u << FL_CLUSTER_KEY | 1u << FL_SECOND_CLUSTER_KEY;
    pass->commit = commit_clusters;
    pass->commits_in_any_order = true;
    FL_TRY(fl_row_pass_run(s->arena, pass, error));
    const fitline_summary *summary = model->summaries;
    double factor = s->errors == FITLINE_HC1 ? (double)(summary->n - 1) / (double)summary->df_residual : 1;
    for (size_t i = 0; i < LEDGERS && s->ledgers[i].count > 0; i++) {
        const fl_ledger *ledger = &s->ledgers[i];
        for (size_t place = 0; place < ledger->count; place++)
            add_outer(&s->outer, fl_ledger_sums(ledger, ledger->order[place]));
        flush(&s->outer);
        double clusters = (double)ledger->count;
        move_to_meat(&model->solution, s->outer.totals, s->size,
                     (i == PAIRS ? -factor : factor) * clusters / (clusters - 1), meat);
    }
    for (size_t way = 0; way < s->ways; way++) {
        model->cluster_counts[way] = (int64_t)s->ledgers[way].count;
        if (s->ledgers[way].count > 1)
            continue;
        leave_undefined(&model->solution, meat);
        fl_warn(&model->warnings, "all rows are in one cluster of %s, so clustered errors have no value",
                fl_show(model->spec.clusters[way]).text);
    }
    return FITLINE_OK;
}

static fitline_status sum_windows(sandwich *s, fl_row_pass *pass, fl_meat *meat, fitline_error *error) {
    s->span = (size_t)meat->lags + 1;
    s->window = FL_NEW(s->arena, double, s->span * s->size);
    s->window_sum = FL_NEW(s->arena, double, s->size);
    FL_TRY(fl_arena_status(s->arena, error));
    pass->commit = commit_windows;
    FL_TRY(fl_row_pass_run(s->arena, pass, error));
    for (size_t i = 1; i < s->span; i++)
        slide_window(s, NULL);
    flush(&s->outer);
    move_to_meat(&pass->source.model->solution, s->outer.totals, s->size, 1 / (double)s->span, meat->matrix);
    return FITLINE_OK;
}

fitline_status fl_find_meat(fl_arena *scratch, fitline_model *model, fl_row_source source,
                            const fitline_inference_options *options, fitline_error *error) {
    const fl_solution *solution = &model->solution;
    fl_meat *meat = &model->meats[source.response];
    sandwich s = {.arena = scratch,
                  .errors = options->errors,
                  .size = fl_count_kept(solution),
                  .ways = (options->clusters[0] != NULL) + (options->clusters[1] != NULL)};
    meat->lags = options->fixed_lags ? options->lags : 0;
    if (meat->lags >= solution->rows)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "%" PRId64 " lags need more than the %" PRId64 " rows; use fewer", meat->lags,
                       solution->rows);
    /* With no residuals, every kind of error is the classical one: zero, or without a value. */
    if (!(model->summaries[source.response].sigma > 0))
        return FITLINE_OK;
    meat->matrix = FL_NEW(&model->arena, double, solution->column_count * solution->column_count);
    s.outer = create_outer_sum(scratch, s.size);
    FL_TRY(fl_arena_status(&model->arena, error));
    FL_TRY(fl_arena_status(scratch, error));
    FL_TRY(fl_kernels_select(source.run, &s.outer.kernels, error));
    fl_row_pass pass = {.source = source, .needs = FL_NEEDS_WHITENED, .context = &s, .visit = record_scores};
    if (s.ways > 0)
        return sum_clusters(&s, model, &pass, meat->matrix, error);
    if (s.errors != FITLINE_NEWEY_WEST)
        return sum_rows(&s, model, &pass, meat->matrix, error);
    if (!options->fixed_lags)
        FL_TRY(fl_choose_lags(scratch, source, &meat->lags, error));
    return sum_windows(&s, &pass, meat, error);
}
