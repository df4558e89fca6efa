#include "moments/fold_bins.h"

#include "base/vectors.h"
#include "moments/memory.h"

enum { BIN_STRIDE = FL_BIN_ROWS + FL_MAX_LANES, MOST_MOVED_ROWS = 256 };

/* Rows whose bins are known, to be copied there a column at a time. */
typedef struct {
    size_t count;
    double *numbers[MOST_MOVED_ROWS];
    uint32_t *codes[MOST_MOVED_ROWS];
} destinations;

fl_fold_bins *fl_fold_bins_create(fl_arena *arena, const fl_fold_plan *plan, const fl_sums *start) {
    fl_fold_bins *bins = FL_NEW(arena, fl_fold_bins, 1);
    if (!bins)
        return NULL;
    bins->arena = arena;
    bins->plan = plan;
    bins->start = start;
    bins->largest = fl_vector(arena, start->basis->variable_count);
    return bins;
}

void fl_fold_bins_reset(fl_fold_bins *bins) {
    bins->known.count = 0;
    bins->incomplete = 0;
    bins->objective = fl_dd_of(0);
    fl_fold_assignment_start(&bins->assignment, bins->plan);
    fl_clear(bins->largest, bins->start->basis->variable_count);
}

static fl_bin *create_bin(const fl_fold_bins *bins) {
    fl_arena *arena = bins->arena;
    const fl_basis *basis = bins->start->basis;
    size_t variables = basis->variable_count, factors = basis->schema->factor_count;
    fl_bin *bin = FL_NEW(arena, fl_bin, 1);
    if (!bin)
        return NULL;
    fl_sums_init(&bin->sums, arena, basis, bins->start->is_exact);
    bin->numbers = fl_arena_scratch(arena, (variables + 1) * BIN_STRIDE, sizeof(double));
    bin->codes = FL_NEW(arena, uint32_t, (factors + 1) * BIN_STRIDE);
    bin->waiting = (fl_rows){.variables = FL_NEW(arena, const double *, variables),
                             .factors = FL_NEW(arena, const uint32_t *, factors),
                             .largest = bins->largest};
    if (arena->failed)
        return NULL;
    for (size_t v = 0; v < variables; v++)
        bin->waiting.variables[v] = bin->numbers + v * BIN_STRIDE;
    for (size_t f = 0; f < factors; f++)
        bin->waiting.factors[f] = bin->codes + f * BIN_STRIDE;
    bin->waiting.weights = basis->is_weighted ? bin->numbers + variables * BIN_STRIDE : NULL;
    return bin;
}

static fitline_status find_bin(fl_fold_bins *bins, const fl_rows *rows, size_t row, fl_bin **out,
                               fitline_error *error) {
    double key = bins->plan->count ? (double)fl_next_fold(&bins->assignment) : 0;
    if (bins->plan->column)
        FL_TRY(fl_fold_key(bins->plan, rows, row, &key, error));
    size_t place, known = bins->known.count;
    FL_TRY(fl_fold_number(&bins->known, key, &place, error));
    if (!bins->bins[place]) {
        FL_TRY(fl_check_found_folds(bins->plan, bins->start->basis, place + 1, error));
        bins->bins[place] = create_bin(bins);
        FL_TRY(fl_arena_status(bins->arena, error));
    }
    *out = bins->bins[place];
    if (place == known) {
        fl_sums_reset(&(*out)->sums, bins->start);
        (*out)->waiting.count = 0;
    }
    return FITLINE_OK;
}

fitline_status fl_bin_flush(fl_bin *bin, fl_accumulator *accumulator, fl_prefetch *prefetch,
                            fitline_error *error) {
    fl_rows rows = bin->waiting;
    rows.block = &(fl_block){.prefetch = prefetch};
    bin->waiting.count = 0;
    return fl_accumulate(accumulator, &rows, &bin->sums, error);
}

/* Those that come just before row `end`. */
static void move_rows(const fl_schema *schema, const fl_rows *rows, size_t end, destinations *to) {
    size_t count = to->count, first = end - count;
    for (size_t v = 0; v <= schema->variable_count; v++) {
        const double *values = v < schema->variable_count ? rows->variables[v] : rows->weights;
        for (size_t i = 0; values && i < count; i++)
            to->numbers[i][v * BIN_STRIDE] = values[first + i];
    }
    for (size_t f = 0; f < schema->factor_count; f++)
        for (size_t i = 0; i < count; i++)
            to->codes[i][f * BIN_STRIDE] = rows->factors[f][first + i];
    to->count = 0;
}

fitline_status fl_fold_bins_add(fl_fold_bins *bins, fl_accumulator *accumulator, const fl_rows *rows,
                                fitline_error *error) {
    const fl_schema *schema = bins->start->basis->schema;
    bins->incomplete += (int64_t)rows->incomplete;
    for (size_t v = 0; v < schema->variable_count; v++)
        bins->largest[v] = fl_larger(bins->largest[v], rows->largest[v]);
    destinations to = {0};
    for (size_t row = 0; row < rows->count; row++) {
        fl_bin *bin;
        FL_TRY(find_bin(bins, rows, row, &bin, error));
        to.numbers[to.count] = bin->numbers + bin->waiting.count;
        to.codes[to.count++] = bin->codes + bin->waiting.count;
        bool is_full = ++bin->waiting.count == FL_BIN_ROWS;
        if (is_full || to.count == MOST_MOVED_ROWS || row + 1 == rows->count)
            move_rows(schema, rows, row + 1, &to);
        if (is_full)
            FL_TRY(fl_bin_flush(bin, accumulator, rows->block->prefetch, error));
    }
    return FITLINE_OK;
}
