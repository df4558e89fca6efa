/* The rows of a narrow model go straight to their groups' records. Any other model's sums are too large to
 * visit for each row. So its rows are partitioned into bins by their group, up to a budget; then each bin is
 * sorted, and each group's rows are summed as one run. */
#include "moments/grouped.h"

#include <string.h>

#include "moments/accumulate.h"
#include "moments/level_merging.h"
#include "platform/parallel.h"

enum { BINS = 64, BATCH_BYTES = 64 << 20, RUN_ROWS = 1024 };

/* A row in a bin is doubles: its group's place in the bin, then its variables, factor codes and weight. */
typedef struct {
    fl_packed_rows packed;
    fl_text bins[BINS];
    fl_text incomplete; /* the group codes of incomplete rows */
    int64_t ungrouped;  /* incomplete rows under an absorbed factor, whose levels do not count them */
} binned_rows;

typedef struct {
    fl_text columns, starts;
    fl_accumulator *accumulator;
    fl_rows run;
    uint32_t *codes;
} bin_worker;

typedef struct {
    fl_grouped_moments *out;
    const fl_schema *schema;
    fl_reading reading;
    bool counts_only;
    size_t key, width;
    binned_rows *batch;
    size_t batch_bytes, workers;
    fl_arena *bin_arenas; /* hold the sums of each bin's groups */
    bin_worker **bin_workers;
} grouping;

static void *create_scratch(void *context, fl_arena *arena, size_t block_rows) {
    return fl_row_reader_create(arena, &((grouping *)context)->reading, block_rows);
}

static void *create_part(void *context, fl_arena *arena) {
    (void)context;
    binned_rows *part = FL_NEW(arena, binned_rows, 1);
    if (!part)
        return NULL;
    for (size_t bin = 0; bin < BINS; bin++)
        fl_text_attach(&part->bins[bin], arena);
    fl_text_attach(&part->incomplete, arena);
    fl_text_attach(&part->packed.values, arena);
    fl_text_attach(&part->packed.codes, arena);
    return part;
}

static void reset(void *context, void *argument) {
    binned_rows *part = argument;
    (void)context;
    for (size_t bin = 0; bin < BINS; bin++)
        part->bins[bin].size = 0;
    part->incomplete.size = part->packed.values.size = part->packed.codes.size = 0;
    part->ungrouped = 0;
}

static void copy_row(const fl_schema *schema, const fl_rows *rows, size_t row, double *out) {
    for (size_t v = 0; v < schema->variable_count; v++)
        *out++ = rows->variables[v][row];
    for (size_t f = 0; f < schema->factor_count; f++)
        *out++ = rows->factors[f][row];
    if (rows->weights)
        *out = rows->weights[row];
}

static fitline_status partition(const grouping *g, const fl_rows *rows, binned_rows *part,
                                fitline_error *error) {
    size_t bytes = g->width * sizeof(double);
    for (size_t row = 0; row < rows->count; row++) {
        uint32_t code = rows->keys[FL_GROUP_KEY][row], place = code / BINS;
        fl_text *bin = &part->bins[code % BINS];
        if (bin->size + bytes >= bin->capacity && !fl_text_room(bin, bytes))
            return fl_no_memory(error);
        double *out = (void *)(bin->bytes + bin->size);
        bin->size += bytes;
        out[0] = place;
        if (!g->counts_only)
            copy_row(g->schema, rows, row, out + 1);
    }
    return FITLINE_OK;
}

static fitline_status add(void *context, void *reader, void *argument, const fl_block *block,
                          fitline_error *error) {
    const grouping *g = context;
    binned_rows *part = argument;
    const fl_rows *read;
    FL_TRY(fl_read_rows(reader, block, &read, error));
    fl_rows rows = *read;
    rows.keys[FL_GROUP_KEY] = rows.keys[g->key];
    if (!fl_group_records_pack(&g->out->records, &rows, g->reading.kernels, &part->packed))
        FL_TRY(partition(g, &rows, part, error));
    if (g->key == FL_GROUP_KEY)
        fl_text_add_bytes(&part->incomplete, (const char *)rows.incomplete_groups,
                          rows.incomplete * sizeof(uint32_t));
    else
        part->ungrouped += (int64_t)rows.incomplete;
    return part->incomplete.failed ? fl_no_memory(error) : FITLINE_OK;
}

/* Sums `count` rows of sorted columns, which are `stride` apart. */
static fitline_status sum_run(const grouping *g, bin_worker *s, const double *column, size_t stride,
                              size_t count, fl_sums *sums, fitline_error *error) {
    s->run.count = count;
    for (size_t v = 0; v < g->schema->variable_count; v++, column += stride) {
        s->run.variables[v] = column;
        s->run.largest[v] = g->reading.kernels->largest(column, count);
    }
    for (size_t f = 0; f < g->schema->factor_count; f++, column += stride) {
        uint32_t *codes = s->codes + f * RUN_ROWS;
        for (size_t row = 0; row < count; row++)
            codes[row] = (uint32_t)column[row];
        s->run.factors[f] = codes;
    }
    s->run.weights = fl_is_weighted(g->schema) ? column : NULL;
    FL_TRY(fl_accumulate(s->accumulator, &s->run, sums, error));
    return fl_check_level_counts(sums, error);
}

/* A counting sort, into columns. It leaves in `ends` where each place's rows end. */
static void sort_rows(const double *rows, size_t count, size_t width, size_t *ends, size_t places,
                      double *columns) {
    memset(ends, 0, (places + 1) * sizeof *ends);
    for (size_t row = 0; row < count; row++)
        ends[(int32_t)rows[row * width] + 1]++;
    for (size_t place = 1; place < places; place++)
        ends[place] += ends[place - 1];
    for (const double *row = rows; row < rows + count * width; row += width) {
        size_t to = ends[(int32_t)row[0]]++;
        for (size_t c = 1; c < width; c++)
            columns[(c - 1) * count + to] = row[c];
    }
}

static fitline_status sum_bin(void *context, const fl_task *task, fitline_error *error) {
    const grouping *g = context;
    bin_worker *s = g->bin_workers[task->worker];
    size_t index = (size_t)task->index, places = g->out->count / BINS + 1;
    const fl_text *bin = &g->batch->bins[index];
    size_t count = bin->size / (g->width * sizeof(double));
    if (count == 0)
        return FITLINE_OK;
    size_t *ends = (void *)fl_text_room(&s->starts, (places + 1) * sizeof *ends);
    double *columns = (void *)fl_text_room(&s->columns, bin->size + FL_MAX_LANES * sizeof(double));
    if (!ends || !columns)
        return fl_no_memory(error);
    sort_rows((const void *)bin->bytes, count, g->width, ends, places, columns);
    for (size_t place = 0, from = 0; from < count; from = ends[place++]) {
        fl_sums *sums = &g->out->sums[place * BINS + index];
        if (g->counts_only)
            sums->rows += (int64_t)(ends[place] - from);
        if (g->counts_only || from == ends[place])
            continue;
        int64_t incomplete = sums->incomplete;
        if (!sums->basis)
            fl_sums_init(sums, &g->bin_arenas[index], &g->out->shared->basis, true);
        sums->incomplete = incomplete;
        FL_TRY(fl_arena_status(sums->arena, error));
        for (; from < ends[place]; from += RUN_ROWS)
            FL_TRY(sum_run(g, s, columns + from, count, fl_min(RUN_ROWS, ends[place] - from), sums, error));
    }
    return FITLINE_OK;
}

static fitline_status sum_batch(grouping *g, fitline_error *error) {
    fl_grouped_moments *out = g->out;
    if (g->batch_bytes == 0)
        return FITLINE_OK;
    if (!FL_RESERVE(&out->shared->arena, out->sums, out->capacity, out->count))
        return fl_no_memory(error);
    FL_TRY(fl_reduce_run(&(fl_reduce){.context = g, .tasks = BINS, .workers = g->workers, .work = sum_bin},
                         error));
    reset(g, g->batch);
    g->batch_bytes = 0;
    return FITLINE_OK;
}

static fitline_status commit(void *context, void *argument, fitline_error *error) {
    grouping *g = context;
    const binned_rows *part = argument;
    fl_grouped_moments *out = g->out;
    out->count = fl_levels_count(g->schema->keys[g->key].levels);
    out->shared->sums.incomplete += part->ungrouped;
    FL_TRY(fl_group_records_add(&out->shared->arena, &out->records, out->count, &part->packed,
                                g->reading.kernels, error));
    if (part->incomplete.size && !FL_RESERVE(&out->shared->arena, out->sums, out->capacity, out->count))
        return fl_no_memory(error);
    const uint32_t *codes = (const void *)part->incomplete.bytes;
    for (size_t i = 0; i < part->incomplete.size / sizeof *codes; i++)
        (codes[i] == FL_NO_LEVEL ? &out->shared->sums : &out->sums[codes[i]])->incomplete++;
    for (size_t bin = 0; bin < BINS; bin++) {
        fl_text_add_bytes(&g->batch->bins[bin], part->bins[bin].bytes, part->bins[bin].size);
        g->batch_bytes += part->bins[bin].size;
        if (g->batch->bins[bin].failed)
            return fl_no_memory(error);
    }
    return g->batch_bytes < BATCH_BYTES ? FITLINE_OK : sum_batch(g, error);
}

/* For the groups that have extreme values among ordinary ones. */
static fitline_status move_records_to_sums(const grouping *g, fl_arena *scratch, fitline_error *error) {
    fl_grouped_moments *out = g->out;
    for (uint32_t code = 0; code < fl_min(out->count, out->capacity); code++) {
        if (out->sums[code].rows == 0 || fl_group_records_rows(&out->records, code) == 0)
            continue;
        fl_sums expanded;
        FL_TRY(fl_group_records_expand(scratch, &out->records, code, &expanded, error));
        FL_TRY(fl_sums_absorb(&out->sums[code], &expanded, g->reading.kernels, error));
        fl_record_of(&out->records.records, code).hi[0] = 0;
    }
    return FITLINE_OK;
}

static bin_worker *create_bin_worker(const grouping *g, fl_arena *arena) {
    bin_worker *s = FL_NEW(arena, bin_worker, 1);
    fl_block *block = FL_NEW(arena, fl_block, 1);
    if (arena->failed)
        return NULL;
    block->prefetch = FL_NEW(arena, fl_prefetch, 1);
    fl_text_attach(&s->columns, arena);
    fl_text_attach(&s->starts, arena);
    s->accumulator = fl_accumulator_create(arena, &g->out->shared->basis, g->reading.kernels, RUN_ROWS);
    s->run = (fl_rows){.block = block,
                       .variables = FL_NEW(arena, const double *, g->schema->variable_count),
                       .largest = FL_NEW(arena, double, g->schema->variable_count),
                       .factors = FL_NEW(arena, const uint32_t *, g->schema->factor_count)};
    s->codes = FL_NEW(arena, uint32_t, g->schema->factor_count * RUN_ROWS);
    return s;
}

static fitline_status read_all(fl_arena *scratch, grouping *g, fl_moments_request *request,
                               fitline_error *error) {
    fl_bound_moments *shared = g->out->shared;
    const fl_schema *schema = g->schema = &shared->schema;
    FL_TRY(fl_moments_clear(schema, shared, error));
    FL_TRY(fl_reading_create(scratch, schema, request->data, FL_FOR_FITTING,
                             request->wanted->column_count > 0, request->run, &g->reading, error));
    g->key = fl_grouping_key(schema);
    g->reading.coded_keys = 1u << g->key;
    g->counts_only |= fl_has_several_groupings(schema) || schema->is_unlearnt;
    g->width =
        g->counts_only ? 1 : 1 + schema->variable_count + schema->factor_count + shared->basis.is_weighted;
    if (!g->counts_only)
        fl_group_records_init(&g->out->records, &shared->basis);
    g->workers = fl_worker_count(request->run, BINS);
    g->batch = create_part(g, scratch);
    g->bin_workers = FL_NEW(scratch, bin_worker *, g->workers);
    g->bin_arenas = FL_NEW(&shared->arena, fl_arena, BINS);
    for (size_t i = 0; i < g->workers && g->bin_workers; i++)
        g->bin_workers[i] = create_bin_worker(g, scratch);
    for (size_t bin = 0; bin < BINS && g->bin_arenas; bin++)
        fl_arena_attach(&g->bin_arenas[bin], &shared->arena);
    if (scratch->failed || shared->arena.failed)
        return fl_no_memory(error);
    fl_pass pass = fl_reading_pass(&g->reading, request->run);
    pass.warnings = &shared->warnings;
    pass.consumer = (fl_consumer){g, create_scratch, create_part, reset, add, commit, 0, g->width};
    FL_TRY(request->data->pass(request->data, &pass, error));
    request->was_retyped = pass.was_retyped;
    if (pass.was_retyped)
        return FITLINE_OK;
    FL_TRY(sum_batch(g, error));
    FL_TRY(move_records_to_sums(g, scratch, error));
    return fl_merge_spellings(schema, (fl_sums_list){g->out->sums, fl_min(g->out->count, g->out->capacity)},
                              (fl_sums_list){0}, &shared->warnings, error);
}

static fitline_status fill(fl_moments_request *request, fl_bound_moments *shared, fitline_error *error) {
    grouping g = *(const grouping *)request->context;
    *g.out = (fl_grouped_moments){.arena = g.out->arena, .shared = shared};
    fl_arena scratch = {0};
    fitline_status status = read_all(&scratch, &g, request, error);
    fl_arena_free(&scratch);
    return status;
}

fitline_status fl_sums_of_group(fl_arena *arena, const fl_grouped_moments *moments, uint32_t code,
                                fl_sums *sums, fitline_error *error) {
    *sums = code < moments->capacity ? moments->sums[code] : (fl_sums){0};
    if (fl_group_records_rows(&moments->records, code) > 0)
        FL_TRY(fl_group_records_expand(arena, &moments->records, code, sums, error));
    sums->incomplete = fl_incomplete_of_group(moments, code);
    return FITLINE_OK;
}

fitline_status fl_gather_groups(const fl_spec *wanted, fitline_data *data, const fitline_run *run,
                                bool counts_only, fl_grouped_moments **out, fitline_error *error) {
    *out = NULL;
    grouping g = {.out = fl_owner_create(sizeof *g.out), .counts_only = counts_only};
    if (!g.out)
        return fl_no_memory(error);
    fl_moments_request request = {.wanted = wanted, .data = data, .run = run, .fill = fill, .context = &g};
    fl_bound_moments *shared;
    fitline_status status = fl_moments_read(&request, &shared, error);
    fl_arena_defer(&g.out->arena, fl_owner_destroy, shared);
    if (status == FITLINE_OK)
        status = fl_arena_status(&g.out->arena, error);
    return fl_owner_hand_over(status, g.out, out);
}
