#include "data/layout/profile.h"

#include <string.h>

#include "data/quantities.h"

/* A column holds quantities if more than one in this many of its cells are, as titles may be among them. */
enum { CELLS_PER_QUANTITY = 5 };

fl_family fl_family_of(const fl_shape *shape, fl_cell cell) {
    double value;
    if (fl_is_declared_missing(&shape->notation, cell))
        return FL_GAPS;
    switch (fl_classify_loosely(cell, &value)) {
    case FL_CELL_MISSING:
        return FL_GAPS;
    case FL_CELL_NUMBER:
    case FL_CELL_BAD_NUMBER:
        return FL_NUMBERS;
    case FL_CELL_DATE:
    case FL_CELL_AMBIGUOUS_DATE:
    case FL_CELL_BAD_DATE:
        return FL_DATES;
    case FL_CELL_MONEY:
        return FL_MONEY;
    case FL_CELL_MEASURE:
    case FL_CELL_CLOCK_TIME:
        return FL_MEASURES;
    default:
        return FL_WORDS;
    }
}

/* A plain number may stand among any quantities, but 100m or 5% above plain numbers is a name. */
static bool belongs(fl_family cell, fl_family column) {
    return cell == column || (cell == FL_NUMBERS && column != FL_DATES);
}

static bool starts_with_hash(const fl_grid *grid, size_t row) {
    fl_cell first = fl_grid_cell(grid, row, 0);
    return grid->delimiter && first.size > 0 && first.bytes[0] == '#' && !first.was_quoted;
}

bool fl_is_comment(const fl_grid *grid, size_t row, const fl_shape *shape) {
    if (!starts_with_hash(grid, row))
        return false;
    if (fl_grid_field_count(grid, row) != shape->fields ||
        (grid->delimiter == ' ' && fl_grid_cell(grid, row, 0).size == 1))
        return true;
    size_t values = 0, strays = 0, filled = 0;
    for (size_t field = 0; field < fl_min(shape->fields, FL_JUDGED_FIELDS); field++) {
        fl_cell cell = fl_grid_cell(grid, row, field);
        filled += cell.size > 0;
        if (shape->families[field] <= FL_WORDS)
            continue;
        fl_family family = fl_family_of(shape, cell);
        if (field == 0 && family == FL_WORDS)
            return true; /* a row that was commented out */
        values += family > FL_WORDS;
        strays += family == FL_WORDS;
    }
    fl_cell first = fl_grid_cell(grid, row, 0);
    bool is_padded_remark = filled == 1 && first.size > 1 && first.bytes[1] == ' ';
    return is_padded_remark || (values == 0 && strays > 0);
}

static fl_family find_family(const fl_body *body, size_t field) {
    size_t counts[FL_FAMILIES] = {0};
    bool is_used = false;
    for (size_t i = 0; i < body->row_count; i++) {
        fl_cell cell = fl_grid_cell(body->grid, body->rows[i], field);
        counts[fl_family_of(&body->shape, cell)]++;
        is_used |= cell.size > 0;
    }
    size_t present = body->row_count - counts[FL_GAPS];
    if (present == 0)
        return is_used ? FL_NUMBERS : FL_GAPS;
    if (CELLS_PER_QUANTITY * (present - counts[FL_WORDS]) <= present)
        return FL_WORDS;
    fl_family commonest = FL_NUMBERS;
    for (fl_family family = FL_NUMBERS; family < FL_FAMILIES; family++)
        commonest = counts[family] > counts[commonest] ? family : commonest;
    return commonest;
}

static bool is_remark(const fl_grid *grid, size_t row) {
    fl_cell first = fl_grid_cell(grid, row, 0);
    return starts_with_hash(grid, row) && (first.size == 1 || first.bytes[1] == ' ' || first.bytes[1] == '#');
}

fl_body fl_study_body(const fl_grid *grid, size_t fields, const fitline_csv_options *options) {
    fl_body body = {.grid = grid, .shape = {.fields = fields}, .ends_in_a_gap = true};
    body.shape.notation =
        (fl_notation){.decimal = '.', .missing = options->missing, .missing_count = options->missing_count};
    for (size_t row = fl_min(grid->row_count, FL_LAYOUT_ROWS); row-- > 0 && body.row_count < FL_BODY_ROWS;) {
        if (fl_grid_field_count(grid, row) != fields || fl_grid_row_is_blank(grid, row) ||
            is_remark(grid, row))
            continue;
        body.rows[body.row_count++] = row;
        body.ends_in_a_gap &= fl_grid_cell(grid, row, fields - 1).size == 0;
    }
    for (size_t field = fl_min(fields, FL_JUDGED_FIELDS); field-- > 0;) {
        fl_family family = body.shape.families[field] = find_family(&body, field);
        body.used += family != FL_GAPS;
        body.quantities += family > FL_WORDS;
        body.first_used = family != FL_GAPS ? field : body.first_used;
    }
    return body;
}

static bool is_whole_number(const fl_shape *shape, fl_cell cell, double *value) {
    return fl_classify(&shape->notation, cell, value) == FL_CELL_NUMBER &&
           !memchr(cell.bytes, '.', cell.size) && !memchr(cell.bytes, ',', cell.size);
}

/* Row names differ from each other. Bare numbers before a comma must also count the rows, since they may be
 * the whole parts of numbers with decimal commas. */
static bool has_row_names(const fl_body *body) {
    const fl_grid *grid = body->grid;
    double previous = NAN;
    for (size_t i = 0; i < body->row_count; i++) {
        fl_cell cell = fl_grid_cell(grid, body->rows[i], 0);
        if (!cell.was_quoted && body->shape.families[0] == FL_NUMBERS) {
            double value;
            if (!is_whole_number(&body->shape, cell, &value) ||
                (grid->delimiter == ',' && i > 0 && value != previous - 1))
                return false;
            previous = value;
        }
        for (size_t other = 0; other < i; other++)
            if (fl_cells_are_equal(cell, fl_grid_cell(grid, body->rows[other], 0)))
                return false;
    }
    return true;
}

/* A header may differ from its rows in its last delimiters, lack a name for row names, or follow a marker
 * that spaces split off: "# x y", "Data: y x". */
static void fit_width(const fl_body *body, size_t row, fl_profile *profile) {
    const fl_grid *grid = body->grid;
    size_t fields = body->shape.fields, count = fl_grid_field_count(grid, row);
    while (count > fields && fl_grid_cell(grid, row, count - 1).size == 0)
        count--;
    fl_cell first = fl_grid_cell(grid, row, 0);
    bool is_bare_hash = profile->is_comment && first.bytes[first.size - 1] == '#';
    if (grid->delimiter == ' ' && (is_bare_hash || (profile->is_caption && count == fields + 1))) {
        profile->name_shift = 1;
        profile->fits = count == fields + 1;
    } else if (count + 1 == fields && body->ends_in_a_gap) {
        profile->fits = true;
    } else if (count + 1 == fields && !profile->is_comment && (count > 1 || first.was_quoted)) {
        profile->fits = has_row_names(body);
        profile->name_shift = profile->fits ? -1 : 0;
    } else {
        profile->fits = count == fields;
    }
}

fl_profile fl_profile_row(const fl_body *body, size_t row) {
    const fl_grid *grid = body->grid;
    if (fl_grid_row_is_blank(grid, row))
        return (fl_profile){.is_blank = true};
    fl_cell first = fl_grid_cell(grid, row, fl_min(body->first_used, fl_grid_field_count(grid, row) - 1));
    fl_profile profile = {.is_comment = fl_is_comment(grid, row, &body->shape),
                          .is_caption = first.size > 0 && first.bytes[first.size - 1] == ':'};
    fit_width(body, row, &profile);
    size_t count = fl_grid_field_count(grid, row);
    for (size_t field = 0; field < fl_min(body->shape.fields, FL_JUDGED_FIELDS); field++) {
        size_t place = field + (size_t)profile.name_shift;
        fl_cell cell = place < count ? fl_grid_cell(grid, row, place) : (fl_cell){0};
        fl_family column = body->shape.families[field];
        profile.filled += column != FL_GAPS && (cell.size > 0 || field == body->first_used);
        fl_family family = column > FL_WORDS && cell.size > 0 ? fl_family_of(&body->shape, cell) : FL_GAPS;
        if (family == FL_GAPS)
            continue;
        *(belongs(family, column) ? &profile.values : &profile.strays) += 1;
        profile.units += !belongs(family, column) && fl_is_unit_name(cell);
    }
    return profile;
}

bool fl_repeats_a_level(const fl_body *body, size_t row) {
    const fl_grid *grid = body->grid;
    if (fl_grid_field_count(grid, row) != body->shape.fields)
        return false;
    for (size_t field = 0; field < fl_min(body->shape.fields, FL_JUDGED_FIELDS); field++) {
        fl_cell cell = fl_grid_cell(grid, row, field);
        if (body->shape.families[field] != FL_WORDS || cell.size == 0)
            continue;
        for (size_t i = 0; i < body->row_count && body->rows[i] > row; i++)
            if (fl_cells_are_equal(cell, fl_grid_cell(grid, body->rows[i], field)))
                return true;
    }
    return false;
}
