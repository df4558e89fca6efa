/* The pass that turns a table into moments. */
#include <string.h>

#include "formula/design.h"
#include "moments/accumulate.h"
#include "moments/moments.h"
#include "platform/parallel.h"
#include "platform/resources.h"

/* Below these sizes exact sums cost little more than reading the arrays. */
enum { FEWEST_ROUNDED_COLUMNS = 12, FEWEST_ROUNDED_ROWS = 4096 };

/* A commit looks up every cell of every pair of factors. */
enum { FACTOR_TASK_ROWS = 1 << 15 };

typedef struct {
    fl_bound_moments *moments;
    fl_reading reading;
    fl_sums start; /* empty, with the origin that every task starts from */
    bool is_pilot;
} gathering;

typedef struct {
    fl_row_reader *reader;
    fl_accumulator *accumulator;
    fl_origin *spare_origins;
} scratch_space;

static void *create_scratch(void *context, fl_arena *arena, size_t block_rows) {
    const gathering *g = context;
    scratch_space *scratch = FL_NEW(arena, scratch_space, 1);
    if (!scratch)
        return NULL;
    scratch->reader = fl_row_reader_create(arena, &g->reading, block_rows);
    if (g->is_pilot)
        scratch->spare_origins = FL_NEW(arena, fl_origin, g->moments->schema.variable_count);
    else
        scratch->accumulator =
            fl_accumulator_create(arena, &g->moments->basis, g->reading.kernels, block_rows);
    return scratch;
}

static void *create_part(void *context, fl_arena *arena) {
    const gathering *g = context;
    fl_sums *sums = FL_NEW(arena, fl_sums, 1);
    if (sums)
        fl_sums_init(sums, arena, &g->moments->basis, g->start.is_exact);
    return sums;
}

static void reset(void *context, void *part) {
    fl_sums_reset(part, &((const gathering *)context)->start);
}

static fitline_status add(void *context, void *space, void *part, const fl_block *block,
                          fitline_error *error) {
    const gathering *g = context;
    const scratch_space *scratch = space;
    const fl_rows *rows;
    FL_TRY(fl_read_rows(scratch->reader, block, &rows, error));
    if (!g->is_pilot)
        return fl_accumulate(scratch->accumulator, rows, part, error);
    if (rows->count > 0)
        fl_fit_origin(part, rows, g->reading.kernels, scratch->spare_origins);
    return FITLINE_OK;
}

fitline_status fl_check_level_counts(const fl_sums *sums, fitline_error *error) {
    const fl_basis *basis = sums->basis;
    for (const fl_group *group = basis->groups + 1; group < basis->groups + basis->group_count; group++) {
        size_t cells = sums->tallies[group->tally].count;
        if (group->factors.count == 1 && cells > FL_MAX_LEVELS)
            return fl_fail_too_many_levels(&basis->schema->factors[group->factors.factors[0]], error);
        if (cells > 4 * (size_t)FL_MAX_TERMS)
            return fl_fail(error, FITLINE_BAD_DATA,
                           "an interaction has more cells than the limit of %d coefficients allows",
                           FL_MAX_TERMS);
    }
    return FITLINE_OK;
}

static fitline_status commit(void *context, void *part, fitline_error *error) {
    gathering *g = context;
    if (g->is_pilot) {
        fl_sums_reset(&g->start, part);
        return FITLINE_OK;
    }
    FL_TRY(fl_sums_absorb(&g->moments->sums, part, g->reading.kernels, error));
    return fl_check_level_counts(&g->moments->sums, error);
}

static bool is_worth_rounding(const fl_basis *basis, const fitline_data *data) {
    return basis->group_count == 1 && !basis->schema->keys[FL_ABSORBED_KEY].label &&
           basis->monomial_count >= FEWEST_ROUNDED_COLUMNS && data->rows >= FEWEST_ROUNDED_ROWS;
}

static fitline_status read_all(fl_bound_moments *moments, fitline_data *data, const fitline_run *run,
                               bool may_round, bool *was_retyped, fitline_error *error) {
    gathering g = {.moments = moments};
    size_t width = moments->basis.groups[0].monomial_count;
    double copies = 3 + (double)fl_worker_count(run, width < 512 ? 1 : INT64_MAX) * FL_SLOTS_PER_WORKER;
    FL_TRY(fl_check_memory(copies * (double)(width * width * sizeof(fl_dd)), "this model", error));
    moments->sums.is_exact = !may_round || !is_worth_rounding(&moments->basis, data);
    fl_sums_init(&g.start, &moments->arena, &moments->basis, moments->sums.is_exact);
    FL_TRY(fl_reading_create(&moments->arena, &moments->schema, data, FL_FOR_FITTING, !moments->is_guessed,
                             run, &g.reading, error));
    fl_reading_skip_keys(&g.reading);
    fl_pass pass = fl_reading_pass(&g.reading, run);
    pass.warnings = &moments->warnings;
    pass.ignores_order = true;
    pass.consumer = (fl_consumer){.context = &g,
                                  .create_scratch = create_scratch,
                                  .create_part = create_part,
                                  .reset = reset,
                                  .add = add,
                                  .commit = commit,
                                  .task_rows = moments->basis.group_count > 1 ? FACTOR_TASK_ROWS
                                                                              : fl_min(64 * width, 4096),
                                  .columns = moments->basis.monomial_count};
    /* Tasks that share an origin are merged by mere addition, so the first block chooses one for all. */
    if (data->rows < 0 || data->rows > FL_SUM_ROWS) {
        g.is_pilot = pass.first_block_only = true;
        FL_TRY(data->pass(data, &pass, error));
        g.is_pilot = pass.first_block_only = false;
    }
    fitline_status status = data->pass(data, &pass, error);
    *was_retyped = pass.was_retyped;
    return status;
}

static fitline_status bind(fl_bound_moments *moments, const fl_spec *wanted, const fitline_data *data,
                           fitline_error *error) {
    fl_arena *arena = &moments->arena;
    moments->warnings.arena = arena;
    moments->is_guessed = data != NULL;
    FL_TRY(fl_schema_create(arena, wanted, data, &moments->schema, error));
    FL_TRY(fl_basis_create(arena, &moments->schema, &moments->basis, error));
    fl_sums_init(&moments->sums, arena, &moments->basis, true);
    return fl_arena_status(arena, error);
}

fitline_status fl_moments_bind(const fl_spec *wanted, const fitline_data *data, fl_bound_moments **out,
                               fitline_error *error) {
    *out = NULL;
    fl_bound_moments *moments = fl_owner_create(sizeof *moments);
    if (!moments)
        return fl_no_memory(error);
    return fl_owner_hand_over(bind(moments, wanted, data, error), moments, out);
}

fitline_status fl_moments_gather(const fl_spec *wanted, fitline_data *data, const fitline_run *run,
                                 bool may_round, fl_bound_moments **out, fitline_error *error) {
    *out = NULL;
    /* A column only ever turns from numbers to text, so this ends. */
    for (;;) {
        fl_bound_moments *moments;
        FL_TRY(fl_moments_bind(wanted, wanted->column_count ? NULL : data, &moments, error));
        bool was_retyped = false;
        fitline_status status = read_all(moments, data, run, may_round, &was_retyped, error);
        if (!was_retyped || status != FITLINE_OK)
            return fl_owner_hand_over(status, moments, out);
        fl_owner_destroy(moments);
    }
}
