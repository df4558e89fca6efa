#include "formula/design_rows.h"

#include <string.h>

#include "base/unicode.h"

struct fl_design_reader {
    const fl_design_reading *reading;
    const fl_kernels *kernels;
    fl_row_reader *row_reader;
    fl_design_rows rows;
    fl_entry *entries;
    size_t stride, padded;
    uint32_t *places;  /* a column for each factor */
    uint32_t *columns; /* and for each entry */
    fl_dd_array values;
    fl_dd_array ones, base, factor, product;
    fl_curve_reader curve;
};

/* Whether a condition, which must see each spelling, reads the factor's text too. */
static bool is_compared(const fl_reading *reading, const fl_factor *factor) {
    return factor->text_input != FL_NONE &&
           (reading->schema->inputs[factor->text_input].uses & reading->uses & FL_FILTERS);
}

fitline_status fl_design_reading_create(fl_arena *arena, const fl_design *design, const fl_reading *reading,
                                        fl_design_reading *out, fitline_error *error) {
    const fl_schema *schema = design->schema;
    if (schema->is_unlearnt)
        return fl_fail(error, FITLINE_BAD_DATA, "the model lacks what its formula learnt; fit it again");
    *out = (fl_design_reading){.design = design,
                               .reading = reading,
                               .places = FL_NEW(arena, uint32_t *, fl_count_factors(design)),
                               .code_counts = FL_NEW(arena, size_t, fl_count_factors(design))};
    for (size_t f = 0; f < fl_count_factors(design) && !arena->failed; f++) {
        if (f >= schema->factor_count && design->absorbed_codes) {
            out->places[f] = design->absorbed_codes[f - schema->factor_count].levels;
            out->code_counts[f] = design->absorbed_codes[f - schema->factor_count].count;
            continue;
        }
        const fl_level_list *list = fl_levels_at(design, f);
        size_t first =
            f < schema->factor_count ? 0 : fl_first_level(&design->coding, f - schema->factor_count);
        fl_levels *levels = fl_factor_at(schema, f)->levels;
        out->code_counts[f] = fl_levels_count(levels) + list->count;
        if (!(out->places[f] = FL_NEW(arena, uint32_t, out->code_counts[f])))
            break;
        memset(out->places[f], 0xff, out->code_counts[f] * sizeof(uint32_t));
        for (uint32_t place = 0; place < list->count; place++) {
            uint32_t code;
            FL_TRY(fl_levels_add(levels, list->names[place], strlen(list->names[place]), &code, error));
            out->places[f][code] = (uint32_t)first + place;
        }
        if (is_compared(reading, fl_factor_at(schema, f)))
            continue;
        fl_accept_any_truths(fl_factor_at(schema, f));
        if (fl_merges_spellings(fl_factor_at(schema, f)))
            FL_TRY(fl_levels_accept_spellings(levels, list->names, list->count, error));
    }
    return fl_arena_status(arena, error);
}

/* With `at_most`, for any levels: a factor that has only its baseline gives no entry. */
static size_t entries_of(const fl_design *design, const fl_term *term, bool at_most) {
    size_t count = 1;
    for (size_t place = 0; place < term->count; place++) {
        size_t width = fl_design_width(design, term, place);
        count *=
            fl_term_part(design->schema, term, place)->kind == FL_CONTRASTS ? at_most || width > 0 : width;
    }
    return count;
}

size_t fl_count_entries(const fl_design *design, const fl_term *term) {
    return entries_of(design, term, false);
}

static void add_curve(fl_arena *arena, fl_design_reader *reader) {
    size_t count = reader->reading->design->column_count;
    reader->curve = fl_curve_reader_create(arena, reader->reading->reading, reader->stride);
    reader->entries = FL_NEW(arena, fl_entry, count);
    for (size_t j = 0; j < count && !arena->failed; j++)
        reader->entries[j] =
            (fl_entry){.values.hi = reader->curve.jacobian + j * reader->stride, .column = j};
    reader->rows = (fl_design_rows){.entries = reader->entries,
                                    .entry_count = count,
                                    .curve = &reader->curve,
                                    .curve_values = reader->product.hi};
}

fl_design_reader *fl_design_reader_create(fl_arena *arena, const fl_design_reading *reading,
                                          size_t block_rows) {
    const fl_schema *schema = reading->design->schema;
    fl_design_reader *reader = FL_NEW(arena, fl_design_reader, 1);
    if (!reader)
        return NULL;
    size_t count = 1, stride = block_rows + FL_MAX_LANES; /* one is spare, for a derivative */
    for (size_t t = 0; t < schema->term_count; t++)
        count += entries_of(reading->design, &schema->terms[t], true);
    *reader =
        (fl_design_reader){.reading = reading,
                           .kernels = reading->reading->kernels,
                           .row_reader = fl_row_reader_create(arena, reading->reading, block_rows),
                           .entries = FL_NEW(arena, fl_entry, count),
                           .stride = stride,
                           .places = FL_NEW(arena, uint32_t, fl_count_factors(reading->design) * stride),
                           .columns = fl_arena_scratch(arena, count * stride, sizeof(uint32_t)),
                           .values = fl_dd_scratch_create(arena, count * stride),
                           .ones = {FL_NEW(arena, double, stride), NULL},
                           .base = fl_dd_array_create(arena, stride),
                           .factor = fl_dd_array_create(arena, stride),
                           .product = fl_dd_array_create(arena, stride)};
    reader->rows = (fl_design_rows){.entries = reader->entries};
    if (schema->spec.parameter_count > 0)
        add_curve(arena, reader);
    reader->rows.absorbed_count = fl_count_factors(reading->design) - schema->factor_count;
    reader->rows.absorbed_stride = stride;
    if (reader->rows.absorbed_count > 0 && reader->places)
        reader->rows.absorbed = reader->places + schema->factor_count * stride;
    if (schema->class_part != FL_NONE && reader->places)
        reader->rows.classes = reader->places + schema->parts[schema->class_part].index * stride;
    for (size_t row = 0; row < stride && reader->ones.hi; row++)
        reader->ones.hi[row] = 1;
    return reader;
}

void fl_design_reader_leave_out(fl_design_reader *reader, const bool *is_absent) {
    fl_row_reader_leave_out(reader->row_reader, is_absent);
}

void fl_design_reader_switch(fl_design_reader *reader, const fl_design_reading *reading) {
    reader->reading = reading;
    fl_row_reader_switch(reader->row_reader, reading->reading);
}

fitline_status fl_fail_unseen_level(const fl_factor *factor, uint32_t code, const fl_level_list *known,
                                    const fl_block *block, size_t row, fitline_error *error) {
    const char *name = fl_levels_name(factor->levels, code);
    const char *nearest = fl_nearest_name(name, known->names, known->count);
    return fl_block_fail(block, row, error, "%s is \"%s\", a level that the model has not seen; %s \"%s\"",
                         fl_show(factor->label).text, fl_show(name).text,
                         nearest ? "the nearest is" : "its first is",
                         fl_show(nearest ? nearest : known->names[0]).text);
}

/* Returns the first row whose code has no place, or `count`. */
static size_t look_up(const uint32_t *place_of, size_t known, const uint32_t *codes, size_t count,
                      uint32_t *places) {
    size_t row = 0;
#pragma GCC unroll 4
    for (; row < count; row++)
        if (codes[row] >= known || (places[row] = place_of[codes[row]]) == FL_NO_LEVEL)
            break;
    return row;
}

static fitline_status find_places(fl_design_reader *reader, size_t factor, fitline_error *error) {
    const fl_rows *rows = reader->rows.rows;
    const uint32_t *place_of = reader->reading->places[factor];
    uint32_t *places = reader->places + factor * reader->stride;
    const fl_design *design = reader->reading->design;
    size_t own = design->schema->factor_count, known = reader->reading->code_counts[factor];
    const uint32_t *codes = factor < own ? rows->factors[factor] : rows->keys[FL_ABSORBED_KEY + factor - own];
    size_t row = look_up(place_of, known, codes, rows->count, places);
    if (row == rows->count)
        return FITLINE_OK;
    if (factor >= own && design->absorbed_codes)
        return fl_fail_rows_changed(error);
    return fl_fail_unseen_level(fl_factor_at(design->schema, factor), codes[row],
                                fl_levels_at(design, factor), rows->block, fl_rows_origin(rows, row), error);
}

static void clear(const fl_design_reader *reader, fl_dd_array values) {
    memset(values.hi, 0, reader->padded * sizeof(double));
    memset(values.lo, 0, reader->padded * sizeof(double));
}

/* degree x^(degree - 1), where the base holds x. */
static fl_dd_array power_slopes(const fl_design_reader *reader, size_t degree) {
    clear(reader, reader->factor);
    reader->kernels->add_multiple(fl_dd_of((double)degree), reader->ones, reader->padded, reader->factor);
    for (size_t power = 1; power < degree; power++)
        reader->kernels->multiply(reader->factor, (fl_dd_array){reader->base.hi, NULL}, reader->padded,
                                  reader->factor);
    return reader->factor;
}

/* The values of one column of a numeric part, or their derivatives by its variable. */
static fl_dd_array part_values(fl_design_reader *reader, const fl_part *part, size_t choice, bool is_slope) {
    size_t degree = fl_part_degree(part, choice);
    const fl_kernels *kernels = reader->kernels;
    const fl_design *design = reader->reading->design;
    const fl_rows *rows = reader->rows.rows;
    const double *x = rows->variables[fl_part_variable(part, choice)];
    fl_dd_array base = reader->base, result = reader->factor;
    if (part->kind != FL_ORTHOGONAL_POLYNOMIAL) {
        base.lo = NULL;
        kernels->shift(x, rows->count, 1, 0, base.hi, NULL);
        if (is_slope)
            return power_slopes(reader, degree);
        for (size_t power = 2; power <= degree; power++)
            kernels->multiply(power == 2 ? base : result, base, reader->padded, result);
        return degree == 1 ? base : result;
    }
    const fl_polynomials *family = &design->coding.polynomials[part->index];
    size_t first = (degree - 1) * ((size_t)design->schema->variables[part->index].orthogonal_degree + 1);
    double scale = ldexp(1, -family->exponent);
    kernels->shift(x, rows->count, scale, family->shift * scale, base.hi, base.lo);
    clear(reader, result);
    for (size_t power = degree + 1; power-- > is_slope;) {
        fl_dd coefficient = fl_dd_get(family->coefficients, first + power);
        if (is_slope)
            coefficient = fl_dd_multiply(coefficient, fl_dd_of((double)power * scale));
        kernels->multiply(result, base, reader->padded, result);
        kernels->add_multiple(coefficient, reader->ones, reader->padded, result);
    }
    return result;
}

static void multiply_in(fl_design_reader *reader, const fl_part *part, size_t choice, bool is_slope,
                        fl_entry *entry) {
    const fl_rows *rows = reader->rows.rows;
    bool is_plain = fl_part_degree(part, choice) == 1 && !is_slope && part->kind != FL_ORTHOGONAL_POLYNOMIAL;
    fl_dd_array own = fl_dd_from(reader->values, (size_t)(entry - reader->entries) * reader->stride);
    if (is_plain && entry->values.hi == reader->ones.hi) {
        const double *x = rows->variables[fl_part_variable(part, choice)];
        if (rows->count < reader->padded)
            reader->kernels->shift(x, rows->count, 1, 0, own.hi, NULL);
        entry->values.hi = rows->count < reader->padded ? own.hi : (double *)x;
        return;
    }
    reader->kernels->multiply(entry->values, part_values(reader, part, choice, is_slope), reader->padded,
                              own);
    entry->values = own;
}

/* Moves each row's column on by its level, or to the column that stands for zero. */
static void add_levels(fl_design_reader *reader, const fl_term *term, size_t place, size_t step,
                       fl_entry *entry) {
    const fl_design *design = reader->reading->design;
    const uint32_t *places =
        reader->places + fl_term_part(design->schema, term, place)->index * reader->stride;
    uint32_t *columns = reader->columns + (size_t)(entry - reader->entries) * reader->stride;
    uint32_t baseline = (uint32_t)design->baselines[term->parts[place]],
             none = (uint32_t)design->column_count;
    uint32_t skips_baseline = !(term->every_level >> place & 1);
    for (size_t row = 0; row < reader->rows.rows->count; row++) {
        uint32_t rank = fl_rank_of_level(places[row], baseline);
        uint32_t column = entry->columns ? columns[row] : (uint32_t)entry->column;
        columns[row] = rank < skips_baseline || column == none
                           ? none
                           : column + (rank - skips_baseline) * (uint32_t)step;
    }
    entry->columns = columns;
}

/* `differentiated` is the place of a part, or FL_NONE. */
static void fill_entry(fl_design_reader *reader, size_t t, size_t combination, size_t differentiated,
                       fl_entry *entry) {
    const fl_design *design = reader->reading->design;
    const fl_term *term = &design->schema->terms[t];
    *entry = (fl_entry){.values = reader->ones, .column = design->first_columns[t]};
    size_t steps[FL_MAX_INTERACTION + 1] = {1};
    for (size_t place = 0; place < term->count; place++) {
        const fl_part *part = fl_term_part(design->schema, term, place);
        size_t width = fl_design_width(design, term, place);
        steps[place + 1] = steps[place] * width;
        if (part->kind == FL_CONTRASTS)
            continue;
        entry->column += combination % width * steps[place];
        multiply_in(reader, part, part->kind == FL_POWER ? (size_t)part->degree : combination % width + 1,
                    place == differentiated, entry);
        combination /= width;
    }
    for (size_t place = 0; place < term->count; place++)
        if (fl_term_part(design->schema, term, place)->kind == FL_CONTRASTS)
            add_levels(reader, term, place, steps[place], entry);
}

static fitline_status read_curve(const fl_design_reader *reader, fitline_error *error) {
    const fl_design_reading *reading = reader->reading;
    FL_TRY(fl_read_curve_columns(&reader->curve, reader->rows.rows, error));
    if (!reading->point)
        return FITLINE_OK;
    return fl_evaluate_curve(&reader->curve, reader->rows.rows, reading->point, !reading->skips_jacobian,
                             reader->product.hi, error);
}

static fitline_status fill_rows(fl_design_reader *reader, fitline_error *error) {
    const fl_design *design = reader->reading->design;
    const fl_schema *schema = design->schema;
    reader->padded = fl_round_up(reader->rows.rows->count, FL_MAX_LANES);
    if (reader->rows.curve)
        return read_curve(reader, error);
    for (size_t factor = 0; factor < fl_count_factors(design); factor++)
        if (fl_reads_factor(reader->reading->reading, fl_factor_at(schema, factor)))
            FL_TRY(find_places(reader, factor, error));
    fl_entry *entry = reader->entries;
    for (size_t t = 0; t < schema->term_count; t++)
        for (size_t i = 0, count = entries_of(design, &schema->terms[t], false); i < count; i++)
            fill_entry(reader, t, i, FL_NONE, entry++);
    reader->rows.entry_count = (size_t)(entry - reader->entries);
    return FITLINE_OK;
}

fitline_status fl_read_design_rows(fl_design_reader *reader, const fl_block *block,
                                   const fl_design_rows **rows, fitline_error *error) {
    *rows = &reader->rows;
    FL_TRY(fl_read_rows(reader->row_reader, block, &reader->rows.rows, error));
    return fill_rows(reader, error);
}

fitline_status fl_suppose_design_rows(fl_design_reader *reader, const fl_supposition *supposed,
                                      fitline_error *error) {
    FL_TRY(fl_suppose_rows(reader->row_reader, supposed, error));
    return fill_rows(reader, error);
}

size_t fl_entry_variable(const fl_design *design, const fl_term *term, size_t entry, size_t place) {
    for (size_t earlier = 0; earlier < place; earlier++)
        if (fl_term_part(design->schema, term, earlier)->kind != FL_CONTRASTS)
            entry /= fl_design_width(design, term, earlier);
    return fl_part_variable(fl_term_part(design->schema, term, place),
                            entry % fl_design_width(design, term, place) + 1);
}

const fl_entry *fl_differentiate_entry(fl_design_reader *reader, size_t term, size_t entry, size_t place) {
    fl_entry *spare = reader->entries + reader->rows.entry_count;
    fill_entry(reader, term, entry, place, spare);
    return spare;
}

fl_dd_array fl_design_rows_times(fl_design_reader *reader, fl_dd_array coefficients) {
    const fl_kernels *kernels = reader->kernels;
    if (reader->rows.curve)
        return reader->product;
    clear(reader, reader->product);
    for (const fl_entry *entry = reader->entries; entry < reader->entries + reader->rows.entry_count;
         entry++) {
        if (!entry->columns) {
            kernels->add_multiple(fl_dd_get(coefficients, entry->column), entry->values, reader->padded,
                                  reader->product);
            continue;
        }
        for (size_t row = 0; row < reader->rows.rows->count; row++)
            fl_dd_set(reader->factor, row, fl_dd_get(coefficients, entry->columns[row]));
        kernels->multiply(reader->factor, entry->values, reader->padded, reader->factor);
        kernels->add_multiple(fl_dd_of(1), reader->factor, reader->padded, reader->product);
    }
    return reader->product;
}
