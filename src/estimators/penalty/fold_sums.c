#include "estimators/penalty/fold_sums.h"

#include "formula/design_matrix.h"
#include "moments/accumulate.h"
#include "moments/moments.h"
#include "platform/parallel.h"
#include "platform/resources.h"

/* A fold's rows wait in a bin until they are enough for the kernels to run at speed. */
enum { BIN_ROWS = 128, BIN_STRIDE = BIN_ROWS + FL_MAX_LANES, TASK_ROWS_PER_FOLD = 16 * BIN_ROWS };
enum { FEWEST_ROUNDED_ROWS = 4096 };

typedef struct {
    fl_sums sums;
    fl_rows rows;
    double *numbers; /* a column for each variable, and one for the weights */
    uint32_t *codes;
} bin;

typedef struct {
    fl_arena *arena;
    const fl_fold_request *request;
    const fl_schema *schema;
    fl_fold_sums *out;
    fl_sums start; /* empty, with the origin that every task starts from */
    bool is_pilot;
    fl_fold_keys known;
    fl_accumulator *accumulator; /* for what is left in the bins at a commit */
} gathering;

typedef struct {
    fl_arena *arena;
    fl_fold_keys known;
    fl_dealer dealer;
    bin *bins[FL_MAX_FOLDS];
    double *largest;
    int64_t incomplete;
} task_bins;

typedef struct {
    fl_row_reader *reader;
    fl_accumulator *accumulator;
    fl_origin *spare_origins;
    double **numbers; /* for each row, its place in its bin */
    uint32_t **codes;
} worker;

static void *create_worker(void *context, fl_arena *arena, size_t block_rows) {
    const gathering *g = context;
    const fl_reading *reading = g->request->reading;
    worker *w = FL_NEW(arena, worker, 1);
    if (w)
        *w = (worker){
            fl_row_reader_create(arena, reading, block_rows),
            fl_accumulator_create(arena, &g->out->basis, reading->kernels, fl_max(block_rows, BIN_ROWS)),
            FL_NEW(arena, fl_origin, g->schema->variable_count), FL_NEW(arena, double *, block_rows),
            FL_NEW(arena, uint32_t *, block_rows)};
    return w;
}

static void *create_bins(void *context, fl_arena *arena) {
    task_bins *t = FL_NEW(arena, task_bins, 1);
    if (t) {
        t->arena = arena;
        t->largest = fl_vector(arena, ((const gathering *)context)->schema->variable_count);
    }
    return t;
}

static void reset_bins(void *context, void *part) {
    const gathering *g = context;
    task_bins *t = part;
    t->known.count = 0;
    t->incomplete = 0;
    fl_dealer_start(&t->dealer, g->request->plan);
    fl_clear(t->largest, g->schema->variable_count);
}

static bin *create_bin(const gathering *g, task_bins *t) {
    size_t variables = g->schema->variable_count, factors = g->schema->factor_count;
    bin *b = FL_NEW(t->arena, bin, 1);
    if (!b)
        return NULL;
    fl_sums_init(&b->sums, t->arena, &g->out->basis, g->start.is_exact);
    b->numbers = fl_arena_scratch(t->arena, (variables + 1) * BIN_STRIDE, sizeof(double));
    b->codes = FL_NEW(t->arena, uint32_t, factors * BIN_STRIDE + BIN_STRIDE);
    b->rows = (fl_rows){.variables = FL_NEW(t->arena, const double *, variables),
                        .factors = FL_NEW(t->arena, const uint32_t *, factors),
                        .largest = t->largest};
    if (t->arena->failed)
        return NULL;
    for (size_t v = 0; v < variables; v++)
        b->rows.variables[v] = b->numbers + v * BIN_STRIDE;
    for (size_t f = 0; f < factors; f++)
        b->rows.factors[f] = b->codes + f * BIN_STRIDE;
    b->rows.weights = g->schema->spec.weights ? b->numbers + variables * BIN_STRIDE : NULL;
    return b;
}

static fitline_status find_bin(const gathering *g, task_bins *t, double key, bin **out,
                               fitline_error *error) {
    size_t place, known = t->known.count;
    FL_TRY(fl_fold_number(&t->known, key, &place, error));
    if (!t->bins[place] && !(t->bins[place] = create_bin(g, t)))
        return fl_no_memory(error);
    *out = t->bins[place];
    if (place == known) {
        fl_sums_reset(&(*out)->sums, &g->start);
        (*out)->rows.count = 0;
    }
    return FITLINE_OK;
}

static fitline_status empty_bin(fl_accumulator *accumulator, bin *b, fl_prefetch *prefetch,
                                fitline_error *error) {
    fl_rows rows = b->rows;
    rows.block = &(fl_block){.prefetch = prefetch};
    b->rows.count = 0;
    return fl_accumulate(accumulator, &rows, &b->sums, error);
}

static void move_rows(const fl_schema *schema, const worker *w, const fl_rows *rows, size_t from, size_t to) {
    for (size_t v = 0; v <= schema->variable_count; v++) {
        const double *values = v < schema->variable_count ? rows->variables[v] : rows->weights;
        for (size_t row = from; values && row < to; row++)
            w->numbers[row][v * BIN_STRIDE] = values[row];
    }
    for (size_t f = 0; f < schema->factor_count; f++)
        for (size_t row = from; row < to; row++)
            w->codes[row][f * BIN_STRIDE] = rows->factors[f][row];
}

static fitline_status deal_rows(const gathering *g, const worker *w, task_bins *t, const fl_rows *rows,
                                fitline_error *error) {
    const fl_fold_plan *plan = g->request->plan;
    for (size_t v = 0; v < g->schema->variable_count; v++)
        t->largest[v] = fl_larger(t->largest[v], rows->largest[v]);
    size_t moved = 0;
    for (size_t row = 0; row < rows->count; row++) {
        double key = plan->count ? (double)fl_deal(&t->dealer) : 0;
        if (plan->column)
            FL_TRY(fl_fold_key(plan, rows, row, &key, error));
        bin *b;
        FL_TRY(find_bin(g, t, key, &b, error));
        w->numbers[row] = b->numbers + b->rows.count;
        w->codes[row] = b->codes + b->rows.count;
        if (++b->rows.count < BIN_ROWS)
            continue;
        move_rows(g->schema, w, rows, moved, row + 1);
        moved = row + 1;
        FL_TRY(empty_bin(w->accumulator, b, rows->block->prefetch, error));
    }
    move_rows(g->schema, w, rows, moved, rows->count);
    return FITLINE_OK;
}

static fitline_status add_block(void *context, void *scratch, void *part, const fl_block *block,
                                fitline_error *error) {
    const gathering *g = context;
    const worker *w = scratch;
    task_bins *t = part;
    const fl_rows *rows;
    FL_TRY(fl_read_rows(w->reader, block, &rows, error));
    t->incomplete += (int64_t)rows->incomplete;
    if (rows->count == 0)
        return FITLINE_OK;
    if (!g->is_pilot && fl_has_folds(g->request->plan))
        return deal_rows(g, w, t, rows, error);
    bin *only;
    FL_TRY(find_bin(g, t, 0, &only, error));
    if (!g->is_pilot)
        return fl_accumulate(w->accumulator, rows, &only->sums, error);
    fl_fit_origin(&only->sums, rows, g->request->reading->kernels, w->spare_origins);
    return FITLINE_OK;
}

static fitline_status check_room(const gathering *g, size_t folds, fitline_error *error) {
    size_t width = g->out->basis.groups[0].monomial_count;
    size_t copies = 2 + fl_worker_count(g->request->run, INT64_MAX) * FL_SLOTS_PER_WORKER;
    return fl_check_memory((double)((folds * copies + 4) * width * width * sizeof(fl_dd)), "this model",
                           error);
}

static fitline_status commit_bin(gathering *g, bin *b, double key, fitline_error *error) {
    size_t fold;
    FL_TRY(fl_fold_number(&g->known, key, &fold, error));
    fl_sums *sums = &g->out->folds[fold];
    if (fold == g->out->fold_count) {
        FL_TRY(check_room(g, ++g->out->fold_count, error));
        fl_sums_init(sums, g->arena, &g->out->basis, g->start.is_exact);
        FL_TRY(fl_arena_status(g->arena, error));
    }
    FL_TRY(empty_bin(g->accumulator, b, &(fl_prefetch){0}, error));
    b->sums.incomplete = 0;
    FL_TRY(fl_sums_absorb(sums, &b->sums, g->request->reading->kernels, error));
    return fl_check_level_counts(sums, error);
}

static fitline_status commit_bins(void *context, void *part, fitline_error *error) {
    gathering *g = context;
    const task_bins *t = part;
    if (g->is_pilot) {
        if (t->known.count)
            fl_sums_reset(&g->start, &t->bins[0]->sums);
        return FITLINE_OK;
    }
    g->out->total.incomplete += t->incomplete;
    for (size_t i = 0; i < t->known.count; i++)
        FL_TRY(commit_bin(g, t->bins[i], t->known.keys[i], error));
    return FITLINE_OK;
}

static fitline_status pass_twice(gathering *g, fitline_data *data, fitline_error *error) {
    const fl_fold_request *request = g->request;
    size_t folds = request->plan->column ? 10 : request->plan->count;
    fl_pass pass = fl_reading_pass(request->reading, request->run);
    if (request->plan->column)
        fl_pass_add_field(g->arena, &pass, &request->plan->field);
    FL_TRY(fl_arena_status(g->arena, error));
    pass.warnings = request->warnings;
    pass.consumer = (fl_consumer){.context = g,
                                  .create_scratch = create_worker,
                                  .create_part = create_bins,
                                  .reset = reset_bins,
                                  .add = add_block,
                                  .commit = commit_bins,
                                  .task_rows = fl_max(folds, 2) * TASK_ROWS_PER_FOLD,
                                  .columns = g->out->basis.monomial_count};
    /* The first block chooses one origin for all tasks, which then merge by mere addition. */
    g->is_pilot = pass.first_block_only = true;
    FL_TRY(data->pass(data, &pass, error));
    g->is_pilot = pass.first_block_only = false;
    FL_TRY(data->pass(data, &pass, error));
    g->out->was_retyped = pass.was_retyped;
    return FITLINE_OK;
}

fitline_status fl_fold_sums_gather(fl_arena *arena, fitline_data *data, const fl_fold_request *request,
                                   fl_fold_sums *out, fitline_error *error) {
    const fl_kernels *kernels = request->reading->kernels;
    *out = (fl_fold_sums){.folds = FL_NEW(arena, fl_sums, FL_MAX_FOLDS)};
    FL_TRY(fl_basis_create(arena, request->summed, &out->basis, error));
    gathering g = {.arena = arena, .request = request, .schema = request->summed, .out = out};
    FL_TRY(check_room(&g, fl_max(request->plan->count, 1), error));
    bool is_exact = !request->may_round || out->basis.group_count > 1 || data->rows < FEWEST_ROUNDED_ROWS;
    fl_sums_init(&g.start, arena, &out->basis, is_exact);
    fl_sums_init(&out->total, arena, &out->basis, is_exact);
    g.accumulator = fl_accumulator_create(arena, &out->basis, kernels, BIN_ROWS);
    FL_TRY(pass_twice(&g, data, error));
    for (size_t fold = 0; fold < out->fold_count; fold++)
        FL_TRY(fl_sums_absorb(&out->total, &out->folds[fold], kernels, error));
    for (size_t fold = 0; fold < out->fold_count; fold++)
        fl_sums_move_origin(&out->folds[fold], out->total.origins, out->total.weight_exponent);
    return fl_check_level_counts(&out->total, error);
}
