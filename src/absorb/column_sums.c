/* Threads copy their blocks' columns, and the commit adds them to the levels, so that there is one copy of
 * the sums however many threads there are. */
#include "absorb/column_sums.h"

#include "absorb/records.h"
#include "base/vectors.h"
#include "moments/accumulate.h"

enum { MOST_TASK_BYTES = 1 << 20, CLUSTER_WAYS = 2 };

/* Starts a block's record. The weights follow, then the words of each plain column, then the levels of each
 * factor and the clusters of each way, then the entries of the other columns. */
typedef struct {
    size_t padded, words, entry_count;
    double least_weight;
} block_head;

typedef struct {
    fl_column_sums *sums;
    const fl_kernels *kernels;
    size_t factors, ways, plain; /* the last is of the columns that rows have */
    fl_arena scratch;
    const double **hi, **lo;
    fl_sums start;                    /* the origin of the moments */
    uint32_t *next_cells;             /* for each group of the graph */
    uint32_t *clusters[CLUSTER_WAYS]; /* for each level, 1 + the code of the cluster that it was last in */
    unsigned nested[CLUSTER_WAYS];
    int64_t rows;
} summing;

typedef struct {
    fl_design_reader *reader;
    void *of_reweighting;
    fl_working_values working;
    fl_rows working_rows;
    fl_accumulator *accumulator;
} scratch_space;

typedef struct {
    fl_text *records;
    fl_sums moments;
} task_part;

static double *weights_of(block_head *head) {
    return (double *)(head + 1);
}

/* The intercept's slot has ones. Its low words, if there are any, are zeros. */
static double *words_of(block_head *head, size_t slot) {
    return weights_of(head) + (1 + slot * head->words) * head->padded;
}

static uint32_t *codes_of(const summing *s, block_head *head, size_t index) {
    return (uint32_t *)words_of(head, s->plain) + index * head->padded;
}

static fl_level_entry *entries_of(const summing *s, block_head *head) {
    return (fl_level_entry *)codes_of(s, head, s->factors + s->ways);
}

static size_t bytes_of(const summing *s, const block_head *head) {
    size_t row_bytes =
        (1 + s->plain * head->words) * sizeof(double) + (s->factors + s->ways) * sizeof(uint32_t);
    return sizeof *head + head->padded * row_bytes + head->entry_count * sizeof(fl_level_entry);
}

static void *create_scratch(void *context, fl_arena *arena, size_t block_rows) {
    const summing *s = context;
    const fl_design_reweighting *reweighting = s->sums->reweighting;
    scratch_space *scratch = FL_NEW(arena, scratch_space, 1);
    if (!scratch)
        return NULL;
    scratch->reader = fl_design_reader_create(arena, s->sums->reading, block_rows);
    if (!reweighting)
        return scratch;
    size_t variables = s->start.basis->variable_count;
    scratch->of_reweighting = reweighting->create_scratch(reweighting->context, arena, block_rows);
    scratch->working = (fl_working_values){.weights = fl_vector(arena, block_rows + FL_MAX_LANES),
                                           .response = fl_vector(arena, block_rows + FL_MAX_LANES)};
    scratch->working_rows = (fl_rows){.variables = FL_NEW(arena, const double *, variables),
                                      .largest = fl_vector(arena, variables)};
    scratch->accumulator = fl_accumulator_create(arena, s->start.basis, s->kernels, block_rows);
    return scratch;
}

static void *create_part(void *context, fl_arena *arena) {
    const summing *s = context;
    task_part *part = FL_NEW(arena, task_part, 1);
    if (part)
        part->records = fl_create_block_records(NULL, arena);
    if (part && s->sums->reweighting)
        fl_sums_init(&part->moments, arena, s->start.basis, true);
    return part;
}

static void reset(void *context, void *argument) {
    const summing *s = context;
    task_part *part = argument;
    part->records->size = 0;
    if (s->sums->reweighting)
        fl_sums_reset(&part->moments, &s->start);
}

/* Adds the working rows to the moments, and leaves them in the scratch space. */
static fitline_status reweight(const summing *s, scratch_space *scratch, const fl_design_rows *design,
                               fl_sums *moments, fitline_error *error) {
    const fl_design_reweighting *reweighting = s->sums->reweighting;
    size_t variables = s->start.basis->variable_count, response = s->start.basis->schema->responses->variable;
    FL_TRY(reweighting->compute(reweighting->context, scratch->of_reweighting, design, &scratch->working,
                                error));
    moments->objective = fl_dd_add(moments->objective, fl_dd_of(scratch->working.objective));
    fl_rows *rows = &scratch->working_rows, own = *design->rows;
    own.variables = memcpy(rows->variables, own.variables, variables * sizeof *own.variables);
    own.largest = memcpy(rows->largest, own.largest, variables * sizeof *own.largest);
    own.weights = scratch->working.weights;
    own.variables[response] = scratch->working.response;
    own.largest[response] = s->kernels->largest(scratch->working.response, own.count);
    *rows = own;
    return fl_accumulate(scratch->accumulator, rows, moments, error);
}

static void copy_values(const summing *s, block_head *head, fl_dd_array values, size_t count, size_t column) {
    double *words = words_of(head, s->sums->table.slots[column]);
    fl_copy(words, values.hi, count);
    fl_clear(words + count, head->words * head->padded - count);
    if (values.lo)
        fl_copy(words + head->padded, values.lo, count);
}

static void list_entries(const summing *s, block_head *head, const fl_entry *entry, size_t count) {
    const double *weights = weights_of(head);
    fl_level_entry *entries = entries_of(s, head);
    for (size_t row = 0; row < count; row++) {
        fl_level_entry own = fl_entry_in_row(entry, row, 0);
        own.value = fl_dd_multiply(own.value, fl_dd_of(weights[row]));
        for (size_t f = 0; f < s->factors && own.column < s->sums->reading->design->column_count; f++) {
            own.level = codes_of(s, head, f)[row];
            entries[head->entry_count++] = own;
        }
    }
}

/* Of the rows that have cells. As bits, weights keep their order, and FL_WEIGHT_OF_NO_CELL comes last. */
static double least_weight(const double *weights, size_t count) {
    union {
        double value;
        uint64_t bits;
    } least = {INFINITY}, own;
    for (size_t row = 0; row < count; row++) {
        own.value = weights[row];
        least.bits = own.bits < least.bits ? own.bits : least.bits;
    }
    return least.value;
}

static void fill_record(const summing *s, const fl_design_rows *design, const fl_rows *rows,
                        block_head *head) {
    const fl_design *columns = s->sums->reading->design;
    const double *weights = rows->weights ? rows->weights : design->entries[0].values.hi;
    s->kernels->shift(weights, rows->count, ldexp(1, s->sums->weight_exponent), 0, weights_of(head), NULL);
    for (size_t row = 0; s->sums->reweighting && row < rows->count; row++)
        weights_of(head)[row] = copysign(weights_of(head)[row], weights[row]);
    head->least_weight = s->sums->reweighting ? least_weight(weights, rows->count) : 0;
    for (size_t r = 0; r < columns->schema->response_count; r++) {
        const double *response = rows->variables[columns->schema->responses[r].variable];
        copy_values(s, head, (fl_dd_array){(double *)response, NULL}, rows->count, columns->column_count + r);
    }
    for (size_t f = 0; f < s->factors; f++)
        memcpy(codes_of(s, head, f), fl_absorbed_levels(design, f), rows->count * sizeof(uint32_t));
    for (size_t way = 0; way < s->ways; way++)
        memcpy(codes_of(s, head, s->factors + way), rows->keys[FL_CLUSTER_KEY + way],
               rows->count * sizeof(uint32_t));
    for (const fl_entry *entry = design->entries; entry < design->entries + design->entry_count; entry++)
        if (entry->columns)
            list_entries(s, head, entry, rows->count);
        else
            copy_values(s, head, entry->values, rows->count, entry->column);
}

static fitline_status add(void *context, void *space, void *argument, const fl_block *block,
                          fitline_error *error) {
    const summing *s = context;
    scratch_space *scratch = space;
    task_part *part = argument;
    const fl_design_rows *design;
    FL_TRY(fl_read_design_rows(scratch->reader, block, &design, error));
    size_t count = design->rows->count;
    if (s->sums->reweighting)
        FL_TRY(reweight(s, scratch, design, &part->moments, error));
    block_head most = {.padded = fl_round_up(count, FL_MAX_LANES), .words = 1};
    for (const fl_entry *entry = design->entries; entry < design->entries + design->entry_count; entry++) {
        most.entry_count += entry->columns ? count * s->factors : 0;
        most.words = !entry->columns && entry->values.lo ? 2 : most.words;
    }
    block_head *head = fl_add_block_record(part->records, count, bytes_of(s, &most));
    if (!head)
        return fl_no_memory(error);
    *head = (block_head){.padded = most.padded, .words = most.words};
    fill_record(s, design, s->sums->reweighting ? &scratch->working_rows : design->rows, head);
    return FITLINE_OK;
}

void fl_add_to_column_sum(fl_column_sums *sums, fl_level_entry entry) {
    size_t slot = sums->table.slots[entry.column];
    if (slot != FL_NONE) {
        fl_dd_array record = fl_level_record(&sums->table, entry.level);
        fl_dd_set(record, slot, fl_dd_add(fl_dd_get(record, slot), entry.value));
        return;
    }
    sums->sparse_keys.arena = sums->arena;
    uint32_t at =
        fl_names_add(&sums->sparse_keys, (uint32_t[]){entry.level, entry.column}, 2 * sizeof(uint32_t));
    if (at < sums->sparse_count)
        sums->sparse[at].value = fl_dd_add(sums->sparse[at].value, entry.value);
    else if (at != FL_NO_NAME && FL_RESERVE(sums->arena, sums->sparse, sums->sparse_capacity, (size_t)at + 1))
        sums->sparse[sums->sparse_count++] = entry;
}

void fl_clear_column_sums(fl_column_sums *sums) {
    fl_clear(sums->table.records, 2 * sums->table.stride * sums->table.level_count);
    for (size_t i = 0; i < sums->sparse_count; i++)
        sums->sparse[i].value = fl_dd_of(0);
}

static void add_to_levels(const summing *s, block_head *head, size_t rows) {
    for (size_t slot = 0; slot < s->plain; slot++) {
        s->hi[slot] = words_of(head, slot);
        s->lo[slot] = s->hi[slot] + head->padded;
    }
    s->kernels->sparse->add_to_levels(
        &(fl_level_rows){.columns = {.count = s->plain, .hi = s->hi, .lo = head->words > 1 ? s->lo : NULL},
                         .weights = weights_of(head),
                         .count = rows,
                         .levels = codes_of(s, head, 0),
                         .factor_count = s->factors,
                         .level_stride = head->padded,
                         .sums = fl_level_panel(&s->sums->table, 0, 0)});
}

static void check_nesting(summing *s, block_head *head, size_t way, size_t rows) {
    const uint32_t *clusters = codes_of(s, head, s->factors + way);
    for (size_t f = 0; f < s->factors; f++) {
        const uint32_t *levels = codes_of(s, head, f);
        bool is_nested = s->nested[way] >> f & 1;
        for (size_t row = 0; row < rows && is_nested; row++) {
            uint32_t *known = &s->clusters[way][levels[row]];
            is_nested = *known == 0 || *known == clusters[row] + 1;
            *known = clusters[row] + 1;
        }
        s->nested[way] &= ~((unsigned)!is_nested << f);
    }
}

/* The rows come in the order in which the cells were grouped. Those that were left out for reasons other than
 * their levels come too, with no weight. */
static fitline_status weigh_cells(summing *s, block_head *head, size_t rows, fitline_error *error) {
    const fl_level_graph *graph = s->sums->graph;
    const uint32_t *levels = codes_of(s, head, graph->largest);
    for (size_t row = 0; row < rows; row++) {
        size_t group = levels[row] - fl_remaining_levels(graph);
        if (signbit(weights_of(head)[row]))
            continue;
        if (s->next_cells[group] == graph->dummies.starts[group + 1])
            return fl_fail_rows_changed(error);
        graph->dummies.weights.hi[s->next_cells[group]++] = weights_of(head)[row];
    }
    return FITLINE_OK;
}

static fitline_status commit(void *context, void *argument, fitline_error *error) {
    summing *s = context;
    task_part *part = argument;
    for (fl_block_record *record = NULL; (record = fl_next_block_record(part->records, record));) {
        block_head *head = (void *)record->bytes;
        add_to_levels(s, head, record->rows);
        for (size_t i = 0; i < head->entry_count; i++)
            fl_add_to_column_sum(s->sums, entries_of(s, head)[i]);
        for (size_t way = 0; way < s->ways; way++)
            check_nesting(s, head, way, record->rows);
        if (s->next_cells)
            FL_TRY(weigh_cells(s, head, record->rows, error));
        s->sums->least_weight = fmin(s->sums->least_weight, head->least_weight);
        s->rows += (int64_t)record->rows;
    }
    if (s->sums->reweighting)
        FL_TRY(fl_sums_absorb(s->sums->moments, &part->moments, s->kernels, error));
    return fl_arena_status(s->sums->arena, error);
}

static fitline_status prepare(summing *s, fitline_error *error) {
    const fl_column_sums *sums = s->sums;
    const fl_reading *reading = sums->reading->reading;
    const fl_level_graph *graph = sums->graph;
    s->plain = sums->table.slots[sums->reading->design->column_count] + reading->schema->response_count;
    s->hi = FL_NEW(&s->scratch, const double *, s->plain);
    s->lo = FL_NEW(&s->scratch, const double *, s->plain);
    while (s->ways < CLUSTER_WAYS && reading->coded_keys & FL_CLUSTER_KEYS &&
           reading->schema->keys[FL_CLUSTER_KEY + s->ways].label) {
        s->clusters[s->ways] = FL_NEW(&s->scratch, uint32_t, graph->level_count);
        s->nested[s->ways++] = (1u << s->factors) - 1;
    }
    if (sums->reweighting)
        fl_sums_init(&s->start, &s->scratch, sums->moments->basis, true);
    if (sums->reweighting && s->factors > 1)
        s->next_cells = FL_NEW(&s->scratch, uint32_t, graph->dummies.group_count);
    FL_TRY(fl_arena_status(&s->scratch, error));
    if (sums->reweighting)
        fl_sums_reset(&s->start, sums->moments);
    if (s->next_cells)
        memcpy(s->next_cells, graph->dummies.starts, graph->dummies.group_count * sizeof(uint32_t));
    return FITLINE_OK;
}

static fitline_status sum_columns(summing *s, fitline_error *error) {
    fl_column_sums *sums = s->sums;
    FL_TRY(prepare(s, error));
    sums->least_weight = INFINITY;
    fl_pass pass = fl_reading_pass(sums->reading->reading, sums->run);
    pass.ignores_order = !sums->reweighting;
    pass.most_task_rows = fl_max(MOST_TASK_BYTES / ((s->plain + s->factors) * sizeof(double)), FL_SUM_ROWS);
    pass.consumer = (fl_consumer){s, create_scratch, create_part, reset, add, commit, 0, s->plain};
    FL_TRY(sums->data->pass(sums->data, &pass, error));
    if (s->ways > 0)
        sums->nested_factors = s->nested[0] | s->nested[1];
    bool has_all_rows = sums->reweighting || s->rows == sums->graph->rows - sums->graph->omitted_rows;
    return has_all_rows ? FITLINE_OK : fl_fail_rows_changed(error);
}

fitline_status fl_sum_columns(fl_column_sums *sums, fitline_error *error) {
    summing s = {
        .sums = sums, .kernels = sums->reading->reading->kernels, .factors = sums->graph->factor_count};
    fitline_status status = sum_columns(&s, error);
    fl_arena_free(&s.scratch);
    return status;
}
