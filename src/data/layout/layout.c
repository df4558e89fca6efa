/* The table is the first run of rows that are like the last ones in width and in the types of their cells.
 * Its header is the nearest row above that has names where they have quantities. */
#include "data/layout/layout.h"

#include <string.h>

#include "base/limits.h"
#include "base/spelling.h"
#include "base/unicode.h"
#include "data/layout/profile.h"

#define NO_ROW SIZE_MAX

typedef struct {
    fl_body body;
    size_t rows; /* that are looked at */
    bool allows_titles;
} search;

static bool is_void(fl_profile row) {
    return row.is_blank || row.is_comment;
}

static bool is_data(const search *s, fl_profile row) {
    bool is_steady = row.fits && row.name_shift == 0 && !row.is_comment && row.values > 0 && row.strays == 0;
    return is_steady && (!s->allows_titles || (!row.is_caption && 2 * row.filled > s->body.used));
}

/* With words in place of all its quantities, unless it has none. */
static bool has_only_names(const search *s, fl_profile row) {
    bool is_title = row.filled < fl_min(2, s->body.used);
    return row.fits && !is_title && row.values == 0 && (row.strays > 0 || s->body.quantities == 0);
}

static bool names_every_column(const search *s, fl_profile row) {
    return has_only_names(s, row) && row.filled == s->body.used;
}

static size_t next_row(const search *s, size_t row, bool (*is_wanted)(const search *, fl_profile)) {
    for (; row < s->rows; row++)
        if (is_wanted(s, fl_profile_row(&s->body, row)))
            return row;
    return NO_ROW;
}

static bool has_cells(const search *s, fl_profile row) {
    (void)s;
    return !is_void(row);
}

static bool breaks_run(const search *s, fl_profile row) {
    return !is_void(row) && !is_data(s, row);
}

/* The nearest row above that is not blank. */
static size_t row_above(const search *s, size_t row) {
    while (row-- > 0)
        if (!fl_grid_row_is_blank(s->body.grid, row))
            return row;
    return NO_ROW;
}

static bool ends_a_sentence(const fl_grid *grid, size_t row) {
    fl_cell last = fl_grid_cell(grid, row, fl_grid_field_count(grid, row) - 1);
    return last.size > 0 && !last.was_quoted && strchr(".:!?", last.bytes[last.size - 1]);
}

/* Of a row that lacks the table's width: whether it is prose, rather than a header or a row that is wrong. */
static bool is_prose(const search *s, size_t row, size_t row_below) {
    const fl_grid *grid = s->body.grid;
    fl_cell first = fl_grid_cell(grid, row, 0);
    size_t count = fl_grid_field_count(grid, row), fields = s->body.shape.fields, quantities = 0;
    for (size_t field = 0; field < count; field++)
        quantities += fl_family_of(&s->body.shape, fl_grid_cell(grid, row, field)) > FL_WORDS;
    bool starts_as_data = fl_family_of(&s->body.shape, first) > FL_WORDS;
    if (!s->allows_titles || 2 * quantities > count || (starts_as_data && grid->delimiter != ' '))
        return false;
    if (row + 1 < row_below || ends_a_sentence(grid, row))
        return true;
    if (grid->delimiter == ' ')
        return count == 1 || count > fields + 1;
    /* One word above pairs of numbers may name a column that has decimal commas. */
    return count == 1 && (fields > 2 || grid->delimiter != ',' || memchr(first.bytes, ' ', first.size));
}

/* Climbs from the first row of data to the nearest row that names every column. Failing one, the header is
 * the fullest row with any name, or else the last comment. Prose ends the climb. */
static size_t find_header(const search *s, size_t first_data) {
    const fl_grid *grid = s->body.grid;
    size_t best = NO_ROW, fullest = 0, comment = NO_ROW;
    for (size_t below = first_data, row; (row = row_above(s, below)) != NO_ROW; below = row) {
        fl_profile profile = fl_profile_row(&s->body, row);
        if (profile.is_comment) {
            bool is_header = below == first_data && profile.fits && profile.strays > 0;
            comment = is_header && profile.filled == s->body.used ? row : comment;
            continue;
        }
        bool is_set_apart = row + 1 < below;
        if (!profile.fits && is_prose(s, row, below) && (is_set_apart || grid->delimiter == ' '))
            break;
        if (grid->delimiter == ' ' && is_set_apart && s->allows_titles && ends_a_sentence(grid, row))
            break;
        if (names_every_column(s, profile) && !fl_repeats_a_level(&s->body, row))
            return row;
        if (is_set_apart && fullest == s->body.used)
            break;
        bool is_title = profile.filled < fl_min(2, s->body.used) || (profile.is_caption && profile.values);
        if (profile.fits && profile.strays > 0 && !is_title && profile.filled >= fullest) {
            best = row;
            fullest = profile.filled;
        }
    }
    return comment != NO_ROW && (best == NO_ROW || best < comment) ? comment : best;
}

static bool holds_units(const search *s, size_t row) {
    fl_profile profile = fl_profile_row(&s->body, row);
    return profile.fits && profile.values == 0 && profile.units > 0 && 2 * profile.units >= profile.strays &&
           !fl_repeats_a_level(&s->body, row);
}

/* Such as "Spring test, second batch", above a row that has no space after its commas. */
static bool is_split_sentence(const fl_grid *grid, size_t row) {
    if (grid->delimiter != ',' || fl_grid_field_count(grid, row) < 2 ||
        fl_grid_field_count(grid, row + 1) < 2)
        return false;
    return fl_grid_cell(grid, row, 1).bytes[-1] == ' ' && fl_grid_cell(grid, row + 1, 1).bytes[-1] != ' ';
}

/* A row of units looks like a header, so the true one is the row just above. */
static size_t header_above_units(const search *s, size_t header) {
    if (header == 0 || !holds_units(s, header) || is_split_sentence(s->body.grid, header - 1))
        return header;
    fl_profile above = fl_profile_row(&s->body, header - 1);
    return above.fits && above.strays > 0 && above.filled == s->body.used ? header - 1 : header;
}

/* A title may look like data, as "Sales, 2024" does. It is then the first row, or a blank one follows it, and
 * below it is a header over more rows. Returns the first row of those, or else `first_data`. */
static size_t pass_titles_like_data(const search *s, size_t first_data) {
    size_t end = next_row(s, first_data, breaks_run);
    size_t resumed = end == NO_ROW ? NO_ROW : next_row(s, end, is_data);
    size_t header = resumed == NO_ROW ? NO_ROW : find_header(s, resumed);
    if (header == NO_ROW || header < end || !names_every_column(s, fl_profile_row(&s->body, header)))
        return first_data;
    size_t last = row_above(s, header);
    bool is_set_apart = last == first_data || last + 1 < header;
    size_t stop = fl_min(next_row(s, resumed, breaks_run), s->rows);
    return is_set_apart && stop - resumed > last - first_data + 1 ? resumed : first_data;
}

/* With no header, the table starts at its first row that is not a title. If that lacks the table's width, it
 * is a header or a row that does not match, and it sets the width so that reading names the mismatch. */
static void start_without_header(const search *s, size_t first_data, fl_layout *layout) {
    const fl_grid *grid = s->body.grid;
    layout->header_row = first_data;
    for (size_t below = first_data, row; (row = row_above(s, below)) != NO_ROW; below = row) {
        fl_profile profile = fl_profile_row(&s->body, row);
        if (profile.is_comment)
            continue;
        if (!profile.fits && !is_prose(s, row, below)) {
            layout->header_row = row;
            layout->has_header = profile.values == 0;
            if (layout->has_header)
                layout->shape.fields = fl_grid_field_count(grid, row);
        }
        bool is_title = profile.is_caption || (profile.values == 0 && profile.filled < 2);
        if (!profile.fits || profile.strays > 0 || (is_title && s->allows_titles))
            return;
        layout->header_row = row;
    }
}

/* A table with no quantities, or no rows, starts with its header. */
static size_t first_header(const search *s) {
    size_t row = s->allows_titles ? next_row(s, 0, names_every_column) : NO_ROW;
    for (; row != NO_ROW && fl_profile_row(&s->body, row).is_comment;)
        row = next_row(s, row + 1, names_every_column);
    if (row != NO_ROW && s->body.quantities > 0)
        return row;
    size_t partial = s->allows_titles ? next_row(s, 0, has_only_names) : NO_ROW;
    if (partial != NO_ROW && !fl_profile_row(&s->body, partial).is_comment)
        row = partial;
    row = row != NO_ROW ? row : next_row(s, 0, has_cells);
    return row != NO_ROW ? row : 0;
}

static void find_first_row(const search *s, const fitline_csv_options *options, fl_layout *layout) {
    size_t first_data = next_row(s, 0, is_data);
    size_t header = first_data == NO_ROW ? first_header(s) : find_header(s, first_data);
    if (header == NO_ROW && s->allows_titles) {
        first_data = pass_titles_like_data(s, first_data);
        header = find_header(s, first_data);
    }
    if (header != NO_ROW) {
        size_t top = next_row(s, 0, has_cells);
        layout->header_row = s->allows_titles ? header_above_units(s, header) : fl_min(header, top);
        layout->has_header = true;
        return;
    }
    start_without_header(s, first_data, layout);
    if (layout->has_header || options->header != FITLINE_HEADER_DETECT)
        return;
    fl_row_role role = fl_judge_first_row(s->body.grid, layout->header_row, layout->shape.fields);
    layout->has_header = role == FL_HEADER_ROW;
    layout->may_have_header = role == FL_AMBIGUOUS_ROW;
}

fl_layout fl_find_layout(const fl_grid *grid, size_t fields, const fitline_csv_options *options) {
    search s = {.body = fl_study_body(grid, fields, options),
                .rows = fl_min(grid->row_count, FL_LAYOUT_ROWS),
                .allows_titles = !options->fixed_skip};
    fl_layout layout = {.shape = s.body.shape};
    find_first_row(&s, options, &layout);
    if (options->header != FITLINE_HEADER_DETECT)
        layout.has_header = options->header == FITLINE_HEADER_PRESENT;
    layout.data_row = layout.header_row + layout.has_header;
    if (!layout.has_header)
        return layout;
    fl_profile header = fl_profile_row(&s.body, layout.header_row);
    layout.is_commented = header.is_comment;
    if (layout.shape.fields == fields && header.fits)
        layout.name_shift = header.name_shift;
    size_t next = next_row(&s, layout.data_row, has_cells);
    layout.has_units = next != NO_ROW && holds_units(&s, next);
    layout.data_row = layout.has_units ? next + 1 : layout.data_row;
    return layout;
}

/* A # alone, or "# of", is part of a name. */
static fl_cell without_hash(fl_cell cell) {
    size_t hashes = 0;
    while (hashes < cell.size && cell.bytes[hashes] == '#')
        hashes++;
    fl_cell rest = fl_cell_of(cell.bytes + hashes, cell.size - hashes);
    return rest.size == 0 || (rest.size > 3 && memcmp(rest.bytes, "of ", 3) == 0) ? cell : rest;
}

static const char *read_name(fl_arena *arena, fl_cell cell) {
    fl_text text = {0};
    fl_text_add_cell(&text, cell);
    const char *name = fl_text_finish(&text, arena);
    return name && fl_is_utf8(name, strlen(name)) ? fl_normalize(arena, name, FL_COMPOSED) : name;
}

static bool holds_anything(const fl_grid *grid, const fl_layout *layout, size_t field) {
    for (size_t row = layout->data_row; row < fl_min(grid->row_count, layout->data_row + FL_LAYOUT_ROWS);
         row++)
        if (fl_grid_field_count(grid, row) == layout->shape.fields && fl_grid_cell(grid, row, field).size > 0)
            return true;
    return false;
}

fitline_status fl_name_columns(fl_arena *arena, const fl_grid *grid, const fl_layout *layout,
                               fl_column *columns, fitline_error *error) {
    size_t names = layout->has_header ? fl_grid_field_count(grid, layout->header_row) : 0;
    for (size_t field = 0; field < layout->shape.fields && !arena->failed; field++) {
        size_t place = field + (size_t)layout->name_shift;
        fl_cell cell = place < names ? fl_grid_cell(grid, layout->header_row, place) : (fl_cell){0};
        if (cell.size > FL_MAX_LABEL_BYTES)
            return fl_fail(error, FITLINE_BAD_DATA,
                           "the name of column %zu is longer than the limit of %d bytes", field + 1,
                           FL_MAX_LABEL_BYTES);
        if (cell.size > 0)
            columns[field].name =
                read_name(arena, place == 0 && layout->is_commented ? without_hash(cell) : cell);
        else if (holds_anything(grid, layout, field))
            columns[field].name = fl_arena_format(arena, "c%zu", field + 1);
        columns[field].is_row_names = layout->has_header && field == 0 && cell.size == 0;
    }
    return fl_arena_status(arena, error);
}

void fl_warn_of_layout(const fl_layout *layout, const char *source_name, fitline_spelling spelling,
                       fl_warnings *warnings) {
    if (layout->may_have_header)
        fl_warn(warnings,
                "the first row of %s is unlike the others, and was read as data; say %s if it names "
                "the columns, and else %s",
                fl_show_path(source_name).text, FL_OPTION_ON(spelling, "header"),
                FL_OPTION(spelling, "no-header"));
    if (layout->has_units)
        fl_warn(warnings, "the row under the header of %s holds units, and was passed over",
                fl_show_path(source_name).text);
}
