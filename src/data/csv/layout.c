/* Finds the table within a file's first rows: how wide it is, and which row names its columns. */
#include "data/csv/dialect.h"

enum { JUDGED_FIELDS = 64, JUDGED_ROWS = 20 };

#define NO_ROW SIZE_MAX

static bool is_amount(fl_cell cell) {
    double value;
    fl_cell_class class = fl_classify_loosely(cell, &value);
    return class != FL_CELL_MISSING && class <= FL_CELL_MONEY;
}

static size_t layout_rows(const fl_chunk *chunk) {
    return fl_min(chunk->scan.row_count, FL_LAYOUT_ROWS);
}

static double share_of_numbers(const fl_chunk *chunk, const size_t *counts, size_t fields) {
    size_t numbers = 0, cells = 0;
    for (size_t row = layout_rows(chunk), judged = 0; row-- > 0 && judged < JUDGED_ROWS / 4;) {
        if (counts[row] != fields)
            continue;
        judged++;
        for (size_t field = 0; field < fl_min(fields, JUDGED_FIELDS); field++, cells++) {
            double value;
            numbers += fl_has_value(fl_classify_loosely(fl_chunk_cell(chunk, row, field), &value));
        }
    }
    return (double)numbers / (double)cells;
}

fl_split fl_judge_split(const fl_chunk *chunk) {
    size_t counts[FL_LAYOUT_ROWS];
    size_t rows = layout_rows(chunk), filled_rows = 0;
    for (size_t row = 0; row < rows; row++) {
        counts[row] = fl_chunk_row_is_blank(chunk, row) ? 0 : fl_chunk_field_count(chunk, row);
        filled_rows += counts[row] > 0;
    }
    fl_split split = {.delimiter = chunk->scan.delimiter, .fields = 1};
    size_t most = 0;
    for (size_t first = 0; first < rows && most < rows - first; first++) {
        size_t alike = 0, from_here = 0;
        for (size_t row = first; row < rows && counts[first] > 1; row++) {
            alike += counts[row] == counts[first];
            from_here += counts[row] > 0;
        }
        bool starts_file = from_here == filled_rows;
        if (alike > most && (starts_file || (alike > 1 && 2 * alike >= from_here))) {
            most = alike;
            split.fields = counts[first];
        }
    }
    if (most > 0) {
        split.fit = (double)most / (double)filled_rows;
        split.numbers = share_of_numbers(chunk, counts, split.fields);
    }
    return split;
}

typedef struct {
    const fl_chunk *chunk;
    size_t fields, judged;
    bool is_numeric[JUDGED_FIELDS];
    size_t used;        /* judged columns that hold anything */
    bool ends_in_a_gap; /* every row ends with a delimiter */
    bool has_row_names; /* every row starts with a quoted cell */
    size_t body_rows;
} table_body;

/* The last rows of the sample are the least likely to be titles. */
static table_body study_body(const fl_chunk *chunk, size_t fields) {
    table_body body = {.chunk = chunk, .fields = fields, .judged = fl_min(fields, JUDGED_FIELDS)};
    body.ends_in_a_gap = body.has_row_names = true;
    int balance[JUDGED_FIELDS] = {0};
    bool is_used[JUDGED_FIELDS] = {0};
    for (size_t row = layout_rows(chunk); row-- > 0 && body.body_rows < JUDGED_ROWS;) {
        if (fl_chunk_field_count(chunk, row) != fields || fl_chunk_row_is_blank(chunk, row))
            continue;
        body.body_rows++;
        body.ends_in_a_gap &= fl_chunk_cell(chunk, row, fields - 1).size == 0;
        body.has_row_names &= fl_chunk_cell(chunk, row, 0).was_quoted;
        for (size_t field = 0; field < body.judged; field++) {
            fl_cell cell = fl_chunk_cell(chunk, row, field);
            is_used[field] |= cell.size > 0;
            balance[field] += is_amount(cell) ? 4 : -(cell.size > 0);
        }
    }
    for (size_t field = 0; field < body.judged; field++) {
        body.is_numeric[field] = balance[field] > 0;
        body.used += is_used[field];
    }
    return body;
}

typedef struct {
    bool fits;
    size_t unnamed_first, filled;
    size_t amounts, words; /* in numeric columns */
} row_profile;

static row_profile profile(const table_body *body, size_t row) {
    const fl_chunk *chunk = body->chunk;
    size_t count = fl_chunk_field_count(chunk, row);
    size_t trimmed = count;
    while (trimmed > body->fields && fl_chunk_cell(chunk, row, trimmed - 1).size == 0)
        trimmed--;
    row_profile p = {.fits = trimmed == body->fields};
    if (count + 1 == body->fields) {
        bool is_from_r = body->has_row_names && fl_chunk_cell(chunk, row, 0).was_quoted;
        p.fits = body->ends_in_a_gap || is_from_r;
        p.unnamed_first = is_from_r && !body->ends_in_a_gap;
    }
    for (size_t field = 0; field < count && field + p.unnamed_first < body->judged; field++) {
        fl_cell cell = fl_chunk_cell(chunk, row, field);
        double value;
        p.filled += cell.size > 0 || field == 0; /* row names have no name */
        if (body->is_numeric[field + p.unnamed_first] && fl_classify_loosely(cell, &value) != FL_CELL_MISSING)
            *(is_amount(cell) ? &p.amounts : &p.words) += 1;
    }
    p.filled += p.unnamed_first;
    return p;
}

/* Names that are numbers: years in a row above other values, or 0, 1, 2 above fractions. */
static bool is_numbered_header(const table_body *body, size_t row) {
    const fl_chunk *chunk = body->chunk;
    if (row + 1 >= chunk->scan.row_count || fl_chunk_field_count(chunk, row + 1) != body->fields ||
        fl_chunk_field_count(chunk, row) != body->fields)
        return false;
    double first = NAN, count = 0;
    bool years_below = false, all_fractions_below = true;
    for (size_t field = 0; field < body->judged; field++) {
        double name, below;
        if (fl_classify_loosely(fl_chunk_cell(chunk, row, field), &name) != FL_CELL_NUMBER)
            continue;
        first = count == 0 ? name : first;
        if (name != first + count++)
            return false;
        fl_classify_loosely(fl_chunk_cell(chunk, row + 1, field), &below);
        years_below |= below >= 1900 && below <= 2100 && below == floor(below);
        all_fractions_below &= below != floor(below);
    }
    if (first == 0)
        return all_fractions_below && (count >= 3 || fl_chunk_cell(chunk, row, 0).size == 0);
    return count >= 2 && first >= 1900 && first <= 2100 && first == floor(first) && !years_below;
}

/* Such as "Year:,2024". */
static bool is_caption(const fl_chunk *chunk, size_t row) {
    fl_cell first = fl_chunk_cell(chunk, row, 0);
    return first.size > 0 && first.bytes[first.size - 1] == ':';
}

static size_t next_filled_row(const fl_chunk *chunk, size_t row) {
    while (row < chunk->scan.row_count && fl_chunk_row_is_blank(chunk, row))
        row++;
    return row;
}

typedef struct {
    size_t header, first_data;
    size_t stray; /* the last row before the data that does not fit */
} landmarks;

/* The header is the fullest row of words above the data. Of equals it is the first, unless a later one is
 * set apart: by a blank row, or by being all words where the first is like "Sales, 2024". */
static landmarks find_landmarks(const table_body *body, bool allows_titles) {
    const fl_chunk *chunk = body->chunk;
    landmarks found = {NO_ROW, NO_ROW, NO_ROW};
    size_t fullest = 0, previous = NO_ROW;
    bool header_has_amounts = false;
    for (size_t row = next_filled_row(chunk, 0); row < layout_rows(chunk);
         row = next_filled_row(chunk, row + 1)) {
        row_profile p = profile(body, row);
        bool outdoes_numbers = header_has_amounts && p.amounts == 0 && p.words > 1;
        bool is_set_apart = (row != previous + 1 && p.words > 0) || outdoes_numbers;
        bool is_data = p.fits && p.amounts > 0 && p.words == 0 && !(allows_titles && is_caption(chunk, row));
        previous = row;
        if (is_data && found.first_data == NO_ROW && fullest < body->used && is_numbered_header(body, row))
            return (landmarks){row, NO_ROW, NO_ROW};
        if (is_data && found.first_data == NO_ROW)
            found.first_data = row;
        if ((is_data && (2 * p.filled > body->used || !allows_titles)) ||
            (fullest >= body->used && !is_set_apart))
            break;
        bool is_title =
            allows_titles && ((p.filled == 1 && body->used > 1) || (p.amounts && is_caption(chunk, row)));
        if (!p.fits) {
            found.stray = row;
        } else if (!is_data && !is_title && (p.filled > fullest || (p.filled == fullest && is_set_apart))) {
            found.header = row;
            fullest = p.filled;
            header_has_amounts = p.amounts > 0;
        }
        if (!allows_titles)
            break;
    }
    return found;
}

/* Just above data with no header, a row of another width is more likely a header that does not match. */
static bool is_surely_a_title(const table_body *body, landmarks found, bool allows_titles) {
    const fl_chunk *chunk = body->chunk;
    fl_cell first = fl_chunk_cell(chunk, found.stray, 0);
    if (!allows_titles || found.first_data == NO_ROW || is_amount(first))
        return false;
    if ((first.size && first.bytes[0] == '#') || found.stray + 1 < found.first_data)
        return true;
    return fl_chunk_field_count(chunk, found.stray) == 1 && body->fields > 2;
}

fl_layout fl_find_layout(const fl_chunk *chunk, size_t fields, const fitline_csv_options *options) {
    table_body body = study_body(chunk, fields);
    bool allows_titles = !options->fixed_skip;
    landmarks found = find_landmarks(&body, allows_titles);
    size_t first = found.header != NO_ROW ? found.header : found.first_data;
    bool has_header = found.header != NO_ROW;
    if (!has_header && found.stray != NO_ROW && !is_surely_a_title(&body, found, allows_titles)) {
        first = found.stray;
        fields = fl_chunk_field_count(chunk, first);
        has_header = !is_amount(fl_chunk_cell(chunk, first, 0));
    } else if (first == NO_ROW) {
        first = next_filled_row(chunk, 0);
        has_header = true;
    }
    fl_row_role role = FL_DATA_ROW;
    if (!has_header && options->header == FITLINE_HEADER_DETECT)
        role = fl_judge_first_row(chunk, first, fields);
    has_header |= role == FL_HEADER_ROW;
    if (options->header != FITLINE_HEADER_DETECT)
        has_header = options->header == FITLINE_HEADER_PRESENT;
    return (fl_layout){.fields = fields,
                       .has_header = has_header,
                       .may_have_header = role == FL_AMBIGUOUS_ROW,
                       .header_row = first,
                       .data_row = first + has_header,
                       .unnamed_first = first == found.header ? profile(&body, first).unnamed_first : 0};
}
