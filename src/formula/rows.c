#include "formula/rows.h"

#include <string.h>

#include "base/digits.h"
#include "base/narrow.h"
#include "base/spelling.h"
#include "base/unicode.h"
#include "base/vectors.h"
#include "formula/compared_texts.h"
#include "formula/crossing.h"

enum { KEPT, INCOMPLETE, ABSENT };

struct fl_row_reader {
    const fl_reading *reading;
    fl_arena *arena;
    fl_rows rows;
    size_t stride;
    /* For each of the schema's inputs. Text that expressions compare has numbers too: its codes. */
    const double **numbers, **local_times;
    const uint32_t **codes;
    double *largest;
    double *own_numbers, **own_local_times;
    const double **decimals; /* the numbers as a condition sees them */
    double *own_decimals;
    uint32_t *own_codes;
    fl_aliases *aliases;
    bool compares_text;
    uint8_t *states;
    const bool *is_absent; /* may be NULL */
    uint32_t *origins;
    double *computed, *values, *weights, *program_scratch;
    uint32_t *factor_codes;

    uint32_t *key_codes[FL_KEY_COUNT], *incomplete_groups;
};

static void note_program(fl_row_reader *reader, const fl_program *program, size_t *depth) {
    const fl_input *inputs = reader->reading->schema->inputs;
    *depth = fl_max(*depth, program->depth);
    for (const fl_instruction *step = program->steps; step && step < program->steps + program->count; step++)
        reader->compares_text |= step->op == FL_OP_INPUT && inputs[step->input].field.kind == FL_TEXT;
}

/* Returns the depth of the deepest. */
static size_t note_programs(fl_row_reader *reader) {
    const fl_schema *schema = reader->reading->schema;
    size_t depth = 0;
    note_program(reader, &schema->where, &depth);
    note_program(reader, &schema->weights, &depth);
    for (size_t v = 0; v < schema->variable_count; v++)
        note_program(reader, &schema->variables[v].program, &depth);
    for (size_t f = 0; f < schema->factor_count; f++)
        note_program(reader, &schema->factors[f].program, &depth);
    for (size_t s = 0; s < schema->statistic_count; s++)
        note_program(reader, &schema->statistics[s].program, &depth);
    return depth;
}

static bool is_coded(const fl_row_reader *reader, size_t key) {
    const fl_reading *reading = reader->reading;
    bool is_wanted = reading->coded_keys >> key & 1 || (key >= FL_ABSORBED_KEY && reading->omitted);
    return is_wanted && reading->schema->keys[key].label;
}

fl_row_reader *fl_row_reader_create(fl_arena *arena, const fl_reading *reading, size_t block_rows) {
    const fl_schema *schema = reading->schema;
    fl_row_reader *reader = FL_NEW(arena, fl_row_reader, 1);
    if (!reader)
        return NULL;
    size_t stride = block_rows + FL_MAX_LANES, inputs = schema->input_count;
    *reader =
        (fl_row_reader){.reading = reading,
                        .arena = arena,
                        .rows = {.variables = FL_NEW(arena, const double *, schema->variable_count),
                                 .largest = FL_NEW(arena, double, schema->variable_count),
                                 .factors = FL_NEW(arena, const uint32_t *, schema->factor_count)},
                        .stride = stride,
                        .numbers = FL_NEW(arena, const double *, inputs),
                        .local_times = FL_NEW(arena, const double *, inputs),
                        .own_local_times = FL_NEW(arena, double *, inputs),
                        .codes = FL_NEW(arena, const uint32_t *, inputs),
                        .largest = FL_NEW(arena, double, inputs),
                        .own_numbers = fl_arena_scratch(arena, inputs * stride, sizeof(double)),
                        .own_codes = fl_arena_scratch(arena, inputs * stride, sizeof(uint32_t)),
                        .aliases = FL_NEW(arena, fl_aliases, inputs),
                        .states = FL_NEW(arena, uint8_t, stride),
                        .origins = FL_NEW(arena, uint32_t, stride),
                        .computed = fl_arena_scratch(arena, schema->variable_count * stride, sizeof(double)),
                        .values = FL_NEW(arena, double, stride),
                        .factor_codes = FL_NEW(arena, uint32_t, schema->factor_count * stride)};
    for (size_t i = 0; i < inputs && !arena->failed; i++)
        if (schema->inputs[i].field.wants_local_times)
            reader->own_local_times[i] = FL_NEW(arena, double, stride);
    if (reading->narrow_bits) {
        reader->decimals = FL_NEW(arena, const double *, inputs);
        reader->own_decimals = fl_arena_scratch(arena, inputs * stride, sizeof(double));
    }
    reader->rows.inputs = reader->numbers;
    reader->rows.local_times = reader->local_times;
    reader->weights = fl_is_weighted(schema) ? fl_vector(arena, stride) : NULL;
    for (size_t key = 0; key < FL_KEY_COUNT; key++)
        if (is_coded(reader, key))
            reader->rows.keys[key] = reader->key_codes[key] = FL_NEW(arena, uint32_t, stride);
    if (is_coded(reader, FL_GROUP_KEY))
        reader->rows.incomplete_groups = reader->incomplete_groups = FL_NEW(arena, uint32_t, stride);
    reader->program_scratch = fl_vector(arena, note_programs(reader) * stride);
    return reader;
}

void fl_row_reader_switch(fl_row_reader *reader, const fl_reading *reading) {
    reader->reading = reading;
}

static double *codes_as_numbers(const fl_row_reader *reader, size_t input, size_t count) {
    const uint32_t *codes = reader->codes[input];
    double *numbers = reader->own_numbers + input * reader->stride;
    for (size_t row = 0; row < count; row++)
        numbers[row] = codes[row] == FL_NO_LEVEL ? NAN : (double)(int32_t)codes[row];
    return numbers;
}

static void take_cells(fl_row_reader *reader, const fl_block *block) {
    const fl_reading *reading = reader->reading;
    for (size_t f = 0; f < reading->field_count; f++) {
        size_t input = reading->inputs[f];
        reader->codes[input] = block->cells[f].codes;
        reader->numbers[input] = block->cells[f].numbers;
        reader->local_times[input] = fl_local_times(&block->cells[f]);
        if (reader->codes[input] && reader->compares_text)
            reader->numbers[input] = codes_as_numbers(reader, input, block->rows);
    }
}

static bool compares(const fl_program *program) {
    for (const fl_instruction *step = program->steps; step < program->steps + program->count; step++)
        if ((step->op >= FL_OP_LESS && step->op <= FL_OP_NOT_EQUAL) ||
            (step->piecewise && step->piecewise->order == 1))
            return true;
    return false;
}

/* The float 0.2 is a little more than the double, but must meet `dose <= 0.2`. */
static const double *const *as_decimals(const fl_row_reader *reader, const fl_program *program,
                                        size_t count) {
    memcpy(reader->decimals, reader->numbers, reader->reading->schema->input_count * sizeof *reader->numbers);
    for (const fl_instruction *step = program->steps; step < program->steps + program->count; step++) {
        int bits = step->op == FL_OP_INPUT ? reader->reading->narrow_bits[step->input] : 0;
        if (bits == 0 || reader->decimals[step->input] != reader->numbers[step->input])
            continue;
        double *own = reader->own_decimals + step->input * reader->stride;
        reader->decimals[step->input] = memcpy(own, reader->numbers[step->input], count * sizeof *own);
        fl_restore_decimals(bits, count, own);
    }
    return reader->decimals;
}

static void run(const fl_row_reader *reader, const fl_program *program, size_t count, double *out) {
    bool needs_decimals = reader->decimals && compares(program);
    fl_program_run_zoned(program, needs_decimals ? as_decimals(reader, program, count) : reader->numbers,
                         reader->local_times, count, reader->program_scratch, out);
}

static bool lacks_a_code(const uint32_t *codes, size_t count) {
    uint32_t all = 0;
    for (size_t row = 0; row < count; row++)
        all |= codes[row];
    return all == FL_NO_LEVEL;
}

/* These four return, or set, whether they left any row out. */
static bool mark_incomplete(fl_row_reader *reader, size_t count) {
    const fl_reading *reading = reader->reading;
    uint8_t *restrict states = reader->states;
    bool has_gaps = false;
    for (size_t f = 0; f < reading->field_count; f++) {
        size_t input = reading->inputs[f];
        const uint32_t *restrict codes = reader->codes[input];
        const double *numbers = reader->numbers[input];
        if (fl_may_be_missing(&reading->schema->inputs[input]))
            continue;
        if (codes && lacks_a_code(codes, count)) {
            has_gaps = true;
            for (size_t row = 0; row < count; row++)
                states[row] |= codes[row] == FL_NO_LEVEL;
        } else if (!codes && isnan(reader->largest[input] = reading->kernels->largest(numbers, count))) {
            has_gaps = true;
            reading->kernels->mark_missing(numbers, count, states);
        }
    }
    return has_gaps;
}

static bool mark_out_of_bounds(fl_row_reader *reader, size_t count) {
    const fl_schema *schema = reader->reading->schema;
    const double *values = reader->values;
    uint8_t any = KEPT;
    for (size_t i = 0; i < schema->bounds_count; i++) {
        const fl_bounds *bounds = &schema->bounds[i];
        if (!(bounds->uses & reader->reading->uses))
            continue;
        run(reader, &bounds->program, count, reader->values);
        for (size_t row = 0; row < count; row++)
            any |= reader->states[row] |= values[row] == 1 ? INCOMPLETE : KEPT;
    }
    return any != KEPT;
}

static bool mark_absent(fl_row_reader *reader, size_t count) {
    const bool *is_absent = reader->is_absent;
    for (size_t row = 0; is_absent && row < count; row++)
        reader->states[row] = is_absent[row] ? ABSENT : reader->states[row];
    return is_absent != NULL;
}

void fl_row_reader_leave_out(fl_row_reader *reader, const bool *is_absent) {
    reader->is_absent = is_absent;
}

/* Only the condition goes by aliases, so the codes are put back after it. */
static void run_condition(const fl_row_reader *reader, size_t count) {
    const fl_schema *schema = reader->reading->schema;
    for (size_t i = 0; i < schema->input_count; i++) {
        if (schema->inputs[i].text_count == 0)
            continue;
        fl_find_aliases(reader->arena, &schema->inputs[i], reader->reading->spelling_rules[i],
                        &reader->aliases[i]);
        fl_resolve_aliases(&reader->aliases[i], reader->own_numbers + i * reader->stride, count);
    }
    run(reader, &schema->where, count, reader->values);
    for (size_t i = 0; i < schema->input_count; i++)
        if (reader->aliases[i].count > 0)
            codes_as_numbers(reader, i, count);
}

static bool mark_unwanted(fl_row_reader *reader, size_t count) {
    const fl_program *where = &reader->reading->schema->where;
    if (where->count == 0 || !(reader->reading->uses & FL_FILTERS))
        return false;
    run_condition(reader, count);
    for (size_t row = 0; row < count; row++)
        reader->states[row] = reader->values[row] == 1 ? reader->states[row] : ABSENT;
    return true;
}

static const double *find_weights(const fl_row_reader *reader, size_t count) {
    const fl_program *program = &reader->reading->schema->weights;
    if (fl_bare_input(program) != FL_NONE)
        return reader->numbers[fl_bare_input(program)];
    run(reader, program, count, reader->weights);
    return reader->weights;
}

static fitline_status fail_weight(const fl_row_reader *reader, size_t row, fitline_error *error) {
    const fl_schema *schema = reader->reading->schema;
    return fl_block_fail(
        reader->rows.block, row, error, "the weight %s'%s' is %s; it must be finite, and 0 or more",
        fl_bare_input(&schema->weights) == FL_NONE ? "" : "in column ", fl_show(schema->spec.weights).text,
        fl_show_number(reader->rows.weights[row], 0).text);
}

static fitline_status mark_weightless(fl_row_reader *reader, const fl_block *block, bool *has_gaps,
                                      fitline_error *error) {
    const double *weights = reader->rows.weights;
    for (size_t row = 0; row < block->rows; row++) {
        if ((weights[row] > 0 && weights[row] < INFINITY) || reader->states[row] == ABSENT ||
            (isnan(weights[row]) && reader->states[row] == INCOMPLETE))
            continue;
        if (weights[row] != 0)
            return fail_weight(reader, row, error);
        if (reader->reading->uses & FL_RESPONDS) {
            reader->states[row] = ABSENT;
            *has_gaps = true;
        }
    }
    return FITLINE_OK;
}

/* Points *values at a copy in `to` of those that are kept. */
static void keep_numbers(const fl_rows *rows, const double **values, double *to) {
    const double *from = *values;
    for (size_t row = 0; row < rows->count; row++)
        to[row] = from[rows->origins[row]];
    *values = to;
}

static void close_gaps(fl_row_reader *reader, size_t block_rows) {
    const fl_reading *reading = reader->reading;
    uint32_t *origins = reader->origins;
    size_t count = 0, incomplete = 0;
    for (size_t row = 0; row < block_rows; row++) {
        origins[count] = (uint32_t)row;
        count += reader->states[row] == KEPT;
        incomplete += reader->states[row] == INCOMPLETE;
    }
    reader->rows.count = count;
    reader->rows.incomplete = incomplete;
    reader->rows.origins = origins;
    for (size_t f = 0; f < reading->field_count; f++) {
        size_t input = reading->inputs[f];
        if (reader->numbers[input]) {
            keep_numbers(&reader->rows, &reader->numbers[input],
                         reader->own_numbers + input * reader->stride);
            reader->largest[input] = reading->kernels->largest(reader->numbers[input], count);
        }
        if (reader->own_local_times[input])
            keep_numbers(&reader->rows, &reader->local_times[input], reader->own_local_times[input]);
        if (reader->codes[input]) {
            const uint32_t *from = reader->codes[input];
            uint32_t *to = reader->own_codes + input * reader->stride;
            for (size_t row = 0; row < count; row++)
                to[row] = from[origins[row]];
            reader->codes[input] = to;
        }
    }
}

static fitline_status fail_not_finite(const fl_row_reader *reader, const char *label,
                                      const fl_program *program, size_t row, fitline_error *error) {
    fl_text causes = {0};
    for (const fl_instruction *step = program->steps; step < program->steps + program->count; step++)
        if (step->op == FL_OP_INPUT && !reader->codes[step->input] && causes.size < 200)
            fl_text_format(&causes, "%s column '%s' is %s", causes.size ? " and" : " where",
                           fl_show(reader->reading->schema->inputs[step->input].name).text,
                           fl_show_number(reader->numbers[step->input][row], 0).text);
    fitline_status status = fl_block_fail(
        reader->rows.block, fl_rows_origin(&reader->rows, row), error,
        "%s has no finite value%s; correct the row, or leave it out with %s", fl_show(label).text,
        fl_text_string(&causes), FL_OPTION(reader->rows.block->spelling, "where"));
    fl_text_free(&causes);
    return status;
}

/* The result is an input, or is put in `scratch`. */
static fitline_status evaluate(fl_row_reader *reader, const char *label, const fl_program *program,
                               double *scratch, const double **values, double *largest,
                               fitline_error *error) {
    size_t input = fl_bare_input(program), count = reader->rows.count;
    if (input == FL_NONE)
        run(reader, program, count, scratch);
    *values = input == FL_NONE ? scratch : reader->numbers[input];
    *largest = input == FL_NONE ? reader->reading->kernels->largest(scratch, count) : reader->largest[input];
    if (isfinite(*largest))
        return FITLINE_OK;
    size_t row = 0;
    while (isfinite((*values)[row]))
        row++;
    return fail_not_finite(reader, label, program, row, error);
}

fitline_status fl_evaluate_statistic(fl_row_reader *reader, const fl_statistic *statistic, double *out,
                                     fitline_error *error) {
    size_t count = reader->rows.count;
    run(reader, &statistic->program, count, out);
    if (isfinite(reader->reading->kernels->largest(out, count)))
        return FITLINE_OK;
    for (size_t row = 0; row < count; row++)
        if (isinf(out[row]))
            return fail_not_finite(reader, statistic->of, &statistic->program, row, error);
    return FITLINE_OK;
}

static void take_levels(fl_row_reader *reader, size_t index) {
    const fl_factor *factor = &reader->reading->schema->factors[index];
    const uint32_t *codes = reader->codes[factor->text_input];
    uint32_t *room = reader->factor_codes + index * reader->stride;
    reader->rows.factors[index] =
        factor->keeps_spellings || !codes
            ? codes
            : fl_levels_merged_codes(factor->levels, codes, reader->rows.count, room);
}

static fitline_status code_factor(fl_row_reader *reader, size_t index, fitline_error *error) {
    const fl_factor *factor = &reader->reading->schema->factors[index];
    uint32_t *codes = reader->factor_codes + index * reader->stride;
    const double *values;
    double largest;
    FL_TRY(evaluate(reader, factor->label, &factor->program, reader->values, &values, &largest, error));
    reader->rows.factors[index] = codes;
    if (factor->interval_codes) {
        for (size_t row = 0; row < reader->rows.count; row++)
            codes[row] = factor->interval_codes[(size_t)values[row] - 1];
        return FITLINE_OK;
    }
    return fl_code_numbers(reader->reading->factor_numbers[index], reader->reading->kernels, values,
                           reader->rows.count, codes, error);
}

static fitline_status look_up_key(fl_row_reader *reader, size_t key, size_t count, fitline_error *error) {
    const fl_factor *factor = &reader->reading->schema->keys[key];
    uint32_t *codes = reader->key_codes[key];
    if (factor->crossing)
        FL_TRY(fl_code_crossing(factor->crossing, reader->reading->kernels, reader->codes, reader->numbers,
                                count, codes, error));
    else if (factor->text_input != FL_NONE)
        memcpy(codes, reader->codes[factor->text_input], count * sizeof *codes);
    else
        FL_TRY(fl_code_numbers(reader->reading->key_numbers[key], reader->reading->kernels,
                               reader->numbers[fl_bare_input(&factor->program)], count, codes, error));
    return FITLINE_OK;
}

static bool is_hashed(const fl_row_reader *reader, const fl_factor *key) {
    return key->crossing || (key->text_input == FL_NONE &&
                             fl_is_hashed_number(*reader->numbers[fl_bare_input(&key->program)]));
}

/* Before the gaps are closed, since an incomplete row counts against its group. Keys come from the last to
 * the first. A cache keeps the codes of those that take a hash table, in that order. */
static fitline_status code_key(fl_row_reader *reader, size_t key, size_t count, fitline_error *error) {
    const fl_reading *reading = reader->reading;
    fl_derived_codes *derived = reader->rows.block->derived;
    uint32_t *codes = reader->key_codes[key], *kept = NULL;
    size_t shared = fl_shared_key(reading->schema, key);
    if (derived)
        kept = derived->codes + (size_t)__builtin_popcount(derived->names >> shared >> 1) * derived->stride;
    const uint32_t *known = shared > key ? reader->key_codes[shared] : NULL;
    if (derived && reading->has_cached_keys && derived->names >> shared & 1)
        known = kept;
    if (known) {
        memcpy(codes, known, count * sizeof *codes);
        return FITLINE_OK;
    }
    FL_TRY(look_up_key(reader, key, count, error));
    if (derived && derived->is_open && key >= FL_ABSORBED_KEY && count > 0 &&
        is_hashed(reader, &reading->schema->keys[key])) {
        memcpy(kept, codes, count * sizeof *codes);
        derived->names |= 1u << key;
    }
    return FITLINE_OK;
}

/* Without branches, since a third of the rows may be left out at random. */
static bool mark_omitted(fl_row_reader *reader, size_t count) {
    const fl_reading *reading = reader->reading;
    uint8_t *states = reader->states, any = KEPT;
    for (size_t f = 0; reading->omitted && f < reading->schema->absorbed_count; f++) {
        const fl_absorbed_codes levels = reading->omitted[f];
        const uint32_t *codes = reader->key_codes[FL_ABSORBED_KEY + f];
        for (size_t row = 0; levels.is_omitted && row < count; row++) {
            bool is_omitted = codes[row] < levels.count && levels.is_omitted[codes[row]];
            any |= states[row] |= (is_omitted & (states[row] == KEPT)) * ABSENT;
        }
    }
    return any != KEPT;
}

/* After close_gaps. */
static void close_gaps_of_key(fl_row_reader *reader, size_t key, size_t block_rows) {
    uint32_t *codes = reader->key_codes[key];
    const uint32_t *origins = reader->origins;
    for (size_t row = 0, incomplete = 0; key == FL_GROUP_KEY && row < block_rows; row++)
        if (reader->states[row] == INCOMPLETE)
            reader->incomplete_groups[incomplete++] = codes[row];
    for (size_t row = 0, count = reader->rows.count; row < count; row++)
        codes[row] = codes[origins[row]];
}

fitline_status fl_read_rows(fl_row_reader *reader, const fl_block *block, const fl_rows **out,
                            fitline_error *error) {
    const fl_schema *schema = reader->reading->schema;
    unsigned uses = reader->reading->uses;
    bool is_weighted = fl_is_weighted(schema) && (uses & FL_WEIGHS) && !schema->has_unlearnt_weights;
    fl_rows *rows = &reader->rows;
    *out = rows;
    rows->block = block;
    rows->count = block->rows;
    rows->incomplete = 0;
    rows->origins = NULL;
    take_cells(reader, block);
    memset(reader->states, KEPT, block->rows);
    bool has_gaps = mark_incomplete(reader, block->rows);
    has_gaps |= mark_out_of_bounds(reader, block->rows);
    has_gaps |= mark_unwanted(reader, block->rows);
    FL_TRY(fl_arena_status(reader->arena, error));
    has_gaps |= mark_absent(reader, block->rows);
    rows->weights = is_weighted ? find_weights(reader, block->rows) : NULL;
    if (is_weighted)
        FL_TRY(mark_weightless(reader, block, &has_gaps, error));
    for (size_t key = FL_KEY_COUNT; key-- > 0;)
        if (reader->key_codes[key])
            FL_TRY(code_key(reader, key, block->rows, error));
    has_gaps |= mark_omitted(reader, block->rows);
    if (has_gaps)
        close_gaps(reader, block->rows);
    for (size_t key = 0; key < FL_KEY_COUNT && has_gaps; key++)
        if (reader->key_codes[key])
            close_gaps_of_key(reader, key, block->rows);
    if (has_gaps && is_weighted)
        rows->weights = find_weights(reader, rows->count);
    if (schema->is_unlearnt)
        return FITLINE_OK;
    for (size_t v = 0; v < schema->variable_count; v++) {
        const fl_variable *variable = &schema->variables[v];
        if (variable->uses & uses)
            FL_TRY(evaluate(reader, variable->label, &variable->program,
                            reader->computed + v * reader->stride, &rows->variables[v], &rows->largest[v],
                            error));
    }
    for (size_t f = 0; f < schema->factor_count; f++) {
        size_t input = schema->factors[f].text_input;
        if (!fl_reads_factor(reader->reading, &schema->factors[f]))
            continue;
        if (input == FL_NONE)
            FL_TRY(code_factor(reader, f, error));
        else
            take_levels(reader, f);
    }
    return FITLINE_OK;
}

static const uint32_t *fill_codes(uint32_t *codes, uint32_t code, size_t count) {
    for (size_t row = 0; row < count; row++)
        codes[row] = code;
    return codes;
}

static void suppose_input(fl_row_reader *reader, const fl_supposed_input *supposed) {
    size_t input = supposed->input, count = reader->rows.count;
    bool is_text = reader->codes[input] != NULL;
    double *numbers = reader->own_numbers + input * reader->stride;
    fl_fill(numbers, is_text ? supposed->code : supposed->number, count);
    reader->numbers[input] = reader->local_times[input] = numbers;
    reader->largest[input] = fabs(supposed->number);
    if (is_text)
        reader->codes[input] = fill_codes(reader->own_codes + input * reader->stride, supposed->code, count);
}

static bool is_affected(const fl_program *program, const fl_supposition *supposed) {
    for (size_t i = 0; i < supposed->input_count; i++)
        if (fl_program_reads(program, supposed->inputs[i].input))
            return true;
    return false;
}

fitline_status fl_suppose_rows(fl_row_reader *reader, const fl_supposition *supposed, fitline_error *error) {
    const fl_schema *schema = reader->reading->schema;
    fl_rows *rows = &reader->rows;
    for (size_t i = 0; i < supposed->input_count; i++)
        suppose_input(reader, &supposed->inputs[i]);
    for (size_t v = 0; v < schema->variable_count; v++) {
        const fl_variable *variable = &schema->variables[v];
        if ((variable->uses & FL_PREDICTS) && is_affected(&variable->program, supposed))
            FL_TRY(evaluate(reader, variable->label, &variable->program,
                            reader->computed + v * reader->stride, &rows->variables[v], &rows->largest[v],
                            error));
    }
    for (size_t f = 0; f < schema->factor_count; f++)
        if (f == supposed->factor)
            rows->factors[f] =
                fill_codes(reader->factor_codes + f * reader->stride, supposed->code, rows->count);
        else if (schema->factors[f].text_input != FL_NONE)
            take_levels(reader, f);
        else if (!schema->factors[f].is_instrument && !schema->factors[f].is_response &&
                 is_affected(&schema->factors[f].program, supposed))
            FL_TRY(code_factor(reader, f, error));
    return FITLINE_OK;
}
