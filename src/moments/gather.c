#include "moments/gather.h"

#include "moments/cluster_sums.h"
#include "moments/fold_bins.h"
#include "moments/memory.h"
#include "platform/parallel.h"
#include "platform/resources.h"

/* The fewest rows of a task that repay its commit, which looks up every cell of every pair of factors, and
 * does so for every fold. */
enum {
    TASK_ROWS_PER_COLUMN = 64,
    MOST_TASK_ROWS = 4096,
    FACTOR_TASK_ROWS = 1 << 15,
    TASK_ROWS_PER_FOLD = 16 * FL_BIN_ROWS
};
enum { GUESSED_FOLDS = 10 };              /* in a column of them */
enum { FEWEST_PLANNED_BYTES = 16 << 20 }; /* less is taken sooner than the limits are read */

typedef struct {
    fl_gather *gather;
    const fl_kernels *kernels;
    fitline_run run;
    fl_sums start; /* empty, with the origin that every task starts from */
    fl_fold_keys *known;
    fl_accumulator *accumulator; /* for the rows that still wait at a commit */
} gathering;

typedef struct {
    void *reader;
    fl_reweighter *reweighter; /* may be NULL */
    fl_accumulator *accumulator;
} worker;

static void *create_row_reader(const void *reading, fl_arena *arena, size_t block_rows) {
    return fl_row_reader_create(arena, reading, block_rows);
}

static fitline_status read_formula_rows(void *reader, const fl_block *block, const fl_rows **rows,
                                        fitline_error *error) {
    return fl_read_rows(reader, block, rows, error);
}

fl_gather_source fl_gather_source_of(const fl_reading *reading, fitline_data *data, const fitline_run *run) {
    return (fl_gather_source){.data = data,
                              .pass = fl_reading_pass(reading, run),
                              .is_one_task = data->rows >= 0 && data->rows <= FL_SUM_ROWS,
                              .context = reading,
                              .create_reader = create_row_reader,
                              .read = read_formula_rows};
}

static void *create_worker(void *context, fl_arena *arena, size_t block_rows) {
    const gathering *g = context;
    const fl_gather_source *source = &g->gather->source;
    worker *w = FL_NEW(arena, worker, 1);
    if (!w)
        return NULL;
    w->reader = source->create_reader ? source->create_reader(source->context, arena, block_rows) : NULL;
    if (g->gather->reweighting)
        w->reweighter = fl_reweighter_create(arena, g->gather->reweighting, g->kernels,
                                             g->start.basis->variable_count, block_rows);
    w->accumulator =
        fl_accumulator_create(arena, g->start.basis, g->kernels, fl_max(block_rows, FL_BIN_ROWS));
    return w;
}

static fitline_status read_rows(const gathering *g, const worker *w, const fl_block *block,
                                const fl_rows **rows, fl_dd *objective, fitline_error *error) {
    FL_TRY(g->gather->source.read(w->reader, block, rows, error));
    return w->reweighter ? fl_reweight(w->reweighter, rows, objective, error) : FITLINE_OK;
}

/* Takes fewer threads if their sums would not fit, and refuses if even those of one would not. */
static fitline_status plan_memory(gathering *g, size_t folds, fitline_error *error) {
    const fl_basis *basis = g->start.basis;
    fl_pass *pass = &g->gather->source.pass;
    if (fl_gather_bytes(basis, folds, 1) < FEWEST_PLANNED_BYTES)
        return FITLINE_OK;
    size_t workers = fl_worker_count(pass->run, INT64_MAX);
    while (workers > 1 && !fl_has_memory_for(fl_gather_bytes(basis, folds, workers)))
        workers--;
    g->run.threads = (int)workers;
    return fl_check_gather_memory(basis, folds, error);
}

/* ---- All the rows together ---- */

/* A lone task adds straight to the total. */
static void *create_sums(void *context, fl_arena *arena) {
    const gathering *g = context;
    if (g->gather->source.is_one_task)
        return g->gather->total;
    fl_sums *sums = FL_NEW(arena, fl_sums, 1);
    if (sums)
        fl_sums_init(sums, arena, g->start.basis, g->start.is_exact);
    if (sums && g->gather->total->clusters)
        sums->clusters = fl_cluster_sums_create(arena, g->start.basis, g->gather->total->clusters);
    return sums;
}

static void reset_sums(void *context, void *part) {
    fl_sums *sums = part;
    fl_sums_reset(sums, &((const gathering *)context)->start);
    if (sums->clusters)
        fl_cluster_sums_reset(sums->clusters);
}

static fitline_status add_to_sums(void *context, void *scratch, void *part, const fl_block *block,
                                  fitline_error *error) {
    const gathering *g = context;
    const worker *w = scratch;
    fl_sums *sums = part;
    const fl_rows *rows;
    FL_TRY(read_rows(g, w, block, &rows, &sums->objective, error));
    if (!g->gather->source.pass.first_block_only)
        return fl_accumulate(w->accumulator, rows, sums, error);
    fl_accumulator_fit_origin(w->accumulator, rows, sums);
    return FITLINE_OK;
}

static fitline_status commit_sums(void *context, void *part, fitline_error *error) {
    gathering *g = context;
    fl_sums *total = g->gather->total;
    if (total->clusters)
        FL_TRY(fl_cluster_sums_absorb(total->clusters, ((fl_sums *)part)->clusters, total->rows, g->kernels,
                                      error));
    if (g->gather->source.pass.first_block_only)
        fl_sums_reset(&g->start, part);
    else if (part != total)
        FL_TRY(fl_sums_absorb(total, part, g->kernels, error));
    return fl_check_level_counts(total, error);
}

/* ---- Each fold apart ---- */

static void *create_bins(void *context, fl_arena *arena) {
    const gathering *g = context;
    return fl_fold_bins_create(arena, g->gather->plan, &g->start);
}

static void reset_bins(void *context, void *part) {
    (void)context;
    fl_fold_bins_reset(part);
}

static fitline_status add_to_bins(void *context, void *scratch, void *part, const fl_block *block,
                                  fitline_error *error) {
    const worker *w = scratch;
    fl_fold_bins *bins = part;
    const fl_rows *rows;
    FL_TRY(read_rows(context, w, block, &rows, &bins->objective, error));
    return fl_fold_bins_add(bins, w->accumulator, rows, error);
}

static fitline_status commit_bins(void *context, void *part, fitline_error *error) {
    const gathering *g = context;
    const fl_fold_bins *bins = part;
    fl_fold_sums *folds = &g->gather->folds;
    fl_sums *total = g->gather->total;
    total->incomplete += bins->incomplete;
    total->objective = fl_dd_add(total->objective, bins->objective);
    for (size_t i = 0, fold; i < bins->known.count; i++) {
        FL_TRY(fl_fold_number(g->known, bins->known.keys[i], &fold, error));
        if (fold == folds->count) {
            FL_TRY(fl_check_found_folds(g->gather->plan, total->basis, ++folds->count, error));
            fl_sums_init(&folds->sums[fold], total->arena, total->basis, total->is_exact);
            FL_TRY(fl_arena_status(total->arena, error));
        }
        FL_TRY(fl_bin_flush(bins->bins[i], g->accumulator, &(fl_prefetch){0}, error));
        FL_TRY(fl_sums_absorb(&folds->sums[fold], &bins->bins[i]->sums, g->kernels, error));
        FL_TRY(fl_check_level_counts(&folds->sums[fold], error));
    }
    return FITLINE_OK;
}

static fitline_status gather_folds(gathering *g, fitline_error *error) {
    fl_gather *gather = g->gather;
    fl_sums *total = gather->total;
    fl_pass *pass = &gather->source.pass;
    gather->folds = (fl_fold_sums){.sums = FL_NEW(total->arena, fl_sums, FL_MAX_FOLDS)};
    g->known = FL_NEW(total->arena, fl_fold_keys, 1);
    g->accumulator = fl_accumulator_create(total->arena, total->basis, g->kernels, FL_BIN_ROWS);
    FL_TRY(fl_arena_status(total->arena, error));
    pass->consumer.create_part = create_bins;
    pass->consumer.reset = reset_bins;
    pass->consumer.add = add_to_bins;
    pass->consumer.commit = commit_bins;
    pass->consumer.task_rows =
        (gather->plan->column ? GUESSED_FOLDS : gather->plan->count) * TASK_ROWS_PER_FOLD;
    FL_TRY(gather->source.data->pass(gather->source.data, pass, error));
    FL_TRY(fl_sums_add_parts(total, gather->folds.sums, gather->folds.count, g->kernels, error));
    return fl_check_level_counts(total, error);
}

static fitline_status gather_rows(gathering *g, fitline_error *error) {
    fl_gather *gather = g->gather;
    fitline_data *data = gather->source.data;
    fl_pass *pass = &gather->source.pass;
    const fl_basis *basis = gather->total->basis;
    bool has_folds = gather->plan && fl_has_folds(gather->plan);
    size_t expected_folds = has_folds ? gather->plan->count : 0;
    fl_sums_init(&g->start, gather->total->arena, basis, gather->total->is_exact);
    FL_TRY(fl_arena_status(g->start.arena, error));
    FL_TRY(plan_memory(g, expected_folds, error));
    fl_sums_reset(&g->start, gather->total);
    gather->source.is_one_task &= !has_folds;
    pass->ignores_order = !has_folds;
    pass->consumer = (fl_consumer){
        .context = g,
        .create_scratch = create_worker,
        .create_part = create_sums,
        .reset = reset_sums,
        .add = add_to_sums,
        .commit = commit_sums,
        .task_rows = fl_min(TASK_ROWS_PER_COLUMN * basis->groups[0].monomial_count, MOST_TASK_ROWS),
        .columns = basis->monomial_count};
    if (basis->group_count > 1)
        pass->consumer.task_rows = FACTOR_TASK_ROWS;
    /* Tasks that share an origin are merged by mere addition, so the first block chooses one for all. */
    pass->first_block_only = !gather->source.is_one_task && !g->start.has_origin;
    if (pass->first_block_only)
        FL_TRY(data->pass(data, pass, error));
    pass->first_block_only = false;
    return has_folds ? gather_folds(g, error) : data->pass(data, pass, error);
}

fitline_status fl_gather_run(fl_gather *gather, fitline_error *error) {
    fl_pass *pass = &gather->source.pass;
    const fitline_run *run = pass->run;
    gathering g = {.gather = gather, .kernels = pass->kernels, .run = run ? *run : (fitline_run){0}};
    pass->run = &g.run;
    fitline_status status = gather_rows(&g, error);
    pass->run = run;
    return status;
}
