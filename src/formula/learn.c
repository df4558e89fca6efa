#include "formula/learn.h"

#include "base/dd.h"
#include "base/unicode.h"
#include "formula/compared_texts.h"
#include "formula/quantiles.h"
#include "formula/rows.h"
#include "formula/transforms.h"

enum { SPILL_MEMORY_BYTES = 8 << 20 };

typedef struct {
    double count;
    fl_dd mean;
    double norm; /* of the deviations from the mean */
} centred_moments;

/* A task's share of one statistic. */
typedef struct {
    centred_moments moments;
    fl_text values;
} share;

typedef struct {
    fl_schema schema;
    fl_reading reading;
    centred_moments *moments; /* for each statistic */
    fl_spill *values;         /* for each statistic; used by those of quantiles */
} learner;

typedef struct {
    fl_row_reader *reader;
    double *values;
} scratch_space;

/* By the formula of Chan, Golub and LeVeque. */
static void merge(centred_moments *into, const centred_moments *from) {
    if (from->count == 0)
        return;
    double count = into->count + from->count;
    fl_dd gap = fl_dd_subtract(from->mean, into->mean);
    into->norm = hypot(hypot(into->norm, from->norm), gap.hi * sqrt(into->count * from->count / count));
    into->mean = fl_dd_add_product(into->mean, gap, fl_dd_divide(fl_dd_of(from->count), fl_dd_of(count)));
    into->count = count;
}

/* Overwrites the values. A power of two scales them, so that their squares stay in range. */
static centred_moments moments_of(const fl_kernels *kernels, double *values, size_t count) {
    double largest = fmax(kernels->largest(values, count), 0x1p-1000), scale = ldexp(1, -ilogb(largest));
    double first = values[0];
    kernels->shift(values, count, scale, first * scale, values, NULL);
    double mean = kernels->sum_present(values, count) / (double)count;
    kernels->shift(values, count, 1, mean, values, NULL);
    return (centred_moments){.count = (double)count,
                             .mean = fl_dd_sum(first, mean / scale),
                             .norm = kernels->norm(values, fl_round_up(count, FL_MAX_LANES)) / scale};
}

static void *create_scratch(void *context, fl_arena *arena, size_t block_rows) {
    scratch_space *scratch = FL_NEW(arena, scratch_space, 1);
    if (scratch)
        *scratch = (scratch_space){fl_row_reader_create(arena, &((learner *)context)->reading, block_rows),
                                   FL_NEW(arena, double, block_rows + FL_MAX_LANES)};
    return scratch;
}

static void *create_part(void *context, fl_arena *arena) {
    size_t count = ((learner *)context)->schema.statistic_count;
    share *shares = FL_NEW(arena, share, count);
    for (size_t s = 0; s < count && shares; s++)
        fl_text_attach(&shares[s].values, arena);
    return shares;
}

static void reset(void *context, void *part) {
    share *shares = part;
    for (size_t s = 0; s < ((learner *)context)->schema.statistic_count; s++) {
        shares[s].moments = (centred_moments){0};
        shares[s].values.size = 0;
    }
}

/* Leaves out what is missing or outside the statistic's range, and returns how many are left. */
static size_t keep_in_range(const fl_statistic *statistic, double *values, size_t count) {
    const double low = statistic->low, high = statistic->high;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[kept] = values[i];
        kept += (value >= low) & (value <= high);
    }
    return kept;
}

static fitline_status add(void *context, void *space, void *part, const fl_block *block,
                          fitline_error *error) {
    const learner *l = context;
    const scratch_space *scratch = space;
    const fl_rows *rows;
    FL_TRY(fl_read_rows(scratch->reader, block, &rows, error));
    for (size_t s = 0; s < l->schema.statistic_count; s++) {
        const fl_statistic *statistic = &l->schema.statistics[s];
        share *own = (share *)part + s;
        if (!statistic->is_due)
            continue;
        FL_TRY(fl_evaluate_statistic(scratch->reader, statistic, scratch->values, error));
        size_t count = keep_in_range(statistic, scratch->values, rows->count);
        if (statistic->probabilities) {
            fl_text_add_bytes(&own->values, (const char *)scratch->values, count * sizeof(double));
        } else if (count > 0) {
            centred_moments more = moments_of(l->reading.kernels, scratch->values, count);
            merge(&own->moments, &more);
        }
        if (own->values.failed)
            return fl_no_memory(error);
    }
    return FITLINE_OK;
}

static fitline_status commit(void *context, void *part, fitline_error *error) {
    const learner *l = context;
    const share *shares = part;
    for (size_t s = 0; s < l->schema.statistic_count; s++) {
        merge(&l->moments[s], &shares[s].moments);
        FL_TRY(fl_spill_add(&l->values[s], shares[s].values.bytes, shares[s].values.size, error));
    }
    return FITLINE_OK;
}

static fitline_status finish_statistic(fl_arena *arena, const learner *l, size_t s, fl_learnt_values *out,
                                       fitline_error *error) {
    const fl_statistic *statistic = &l->schema.statistics[s];
    const centred_moments *moments = &l->moments[s];
    if (moments->count == 0 && fl_spill_size(&l->values[s]) == 0)
        return fl_fail(error, FITLINE_BAD_DATA, "there are no rows to fit, and so none to give the %s",
                       fl_show(statistic->label).text);
    double *values = FL_NEW(arena, double, statistic->count);
    *out = (fl_learnt_values){fl_arena_string(arena, statistic->label), values, statistic->count};
    FL_TRY(fl_arena_status(arena, error));
    if (statistic->probabilities)
        return fl_quantiles(&l->values[s], statistic->probabilities, statistic->count, values, error);
    values[FL_LEARNT_MEAN] = moments->mean.hi;
    values[FL_LEARNT_SD] = moments->norm / sqrt(moments->count - 1);
    values[FL_LEARNT_ROWS] = moments->count;
    return FITLINE_OK;
}

static fitline_status add_learnt(fl_arena *arena, const learner *l, fl_learnt *learnt, fitline_error *error) {
    fl_learnt_values *items = FL_NEW(arena, fl_learnt_values, learnt->count + l->schema.statistic_count);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t i = 0; i < learnt->count; i++)
        items[i] = learnt->items[i];
    learnt->items = items;
    for (size_t s = 0; s < l->schema.statistic_count; s++)
        if (l->schema.statistics[s].is_due)
            FL_TRY(finish_statistic(arena, l, s, &items[learnt->count++], error));
    return FITLINE_OK;
}

/* Learns all that waits for nothing else, unless the pass corrects the kind of a column. */
static fitline_status learn_due(fl_arena *arena, fl_arena *scratch, learner *l, fl_spec *spec,
                                fitline_data *data, const fitline_run *run, fitline_error *error) {
    FL_TRY(fl_schema_create(scratch, spec, data, &l->schema, error));
    if (!l->schema.is_unlearnt)
        return FITLINE_OK;
    size_t count = l->schema.statistic_count;
    l->moments = FL_NEW(scratch, centred_moments, count);
    l->values = FL_NEW(scratch, fl_spill, count);
    for (size_t s = 0; s < count && l->values; s++) {
        l->values[s].most_in_memory = SPILL_MEMORY_BYTES;
        fl_spill_attach(&l->values[s], scratch);
    }
    FL_TRY(fl_reading_create(scratch, &l->schema, data, FL_FOR_FITTING, false, run, &l->reading, error));
    fl_reading_skip_keys(&l->reading);
    fl_pass pass = fl_reading_pass(&l->reading, run);
    pass.consumer = (fl_consumer){l, create_scratch, create_part, reset, add, commit, 0, pass.field_count};
    FL_TRY(data->pass(data, &pass, error));
    if (!pass.was_retyped)
        FL_TRY(fl_review_aliases(&l->schema, data, NULL, &pass.was_retyped, error));
    return pass.was_retyped ? FITLINE_OK : add_learnt(arena, l, &spec->learnt, error);
}

fitline_status fl_learn(fl_arena *arena, fl_spec *spec, fitline_data *data, const fitline_run *run,
                        fitline_error *error) {
    spec->learnt = (fl_learnt){0};
    for (bool is_unlearnt = fl_spec_may_learn(spec); is_unlearnt;) {
        fl_arena scratch = {0};
        learner l = {0};
        fitline_status status = learn_due(arena, &scratch, &l, spec, data, run, error);
        fl_arena_free(&scratch);
        FL_TRY(status);
        is_unlearnt = l.schema.is_unlearnt;
    }
    return FITLINE_OK;
}

static bool calls_learner(const fl_node *node) {
    for (; node; node = node->left) {
        if (fl_may_be_learnt(node))
            return true;
        for (const fl_node *operand = node->right; operand; operand = operand->next)
            if (calls_learner(operand))
                return true;
    }
    return false;
}

static bool may_learn(const char *source) {
    fl_arena arena = {0};
    fl_syntax syntax;
    bool is_parsed =
        source && strchr(source, '(') && fl_parse(&arena, source, "formula", &syntax, NULL) == FITLINE_OK;
    bool may = is_parsed ? calls_learner(syntax.root) : arena.failed;
    fl_arena_free(&arena);
    return may;
}

bool fl_spec_may_learn(const fl_spec *spec) {
    return may_learn(spec->formula) || may_learn(spec->weights);
}
