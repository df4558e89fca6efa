/* A sheet of a workbook as a table. The sheet is written once as text and read as any text is, so that the
 * same rules find its table and read its cells, and no later pass pays for the XML again. */
#include <inttypes.h>

#include "base/spelling.h"
#include "base/unicode.h"
#include "data/csv/csv.h"
#include "data/formats/formats.h"
#include "data/formats/whole_file.h"
#include "data/formats/xlsx/sheet.h"

/* A cover sheet may have one row with a date or a version. */
enum { FEWEST_VALUE_ROWS = 2 };

static fitline_status find_named_sheet(const fl_workbook *book, const char *name, const fl_sheet **out,
                                       fitline_error *error) {
    fl_arena arena = {0};
    fl_text listed = {0};
    const char *wanted = fl_is_utf8(name, strlen(name)) ? fl_normalize(&arena, name, FL_CASELESS) : "";
    *out = NULL;
    for (const fl_sheet *sheet = book->sheets; sheet < book->sheets + book->sheet_count && !*out; sheet++) {
        const char *own = fl_normalize(&arena, sheet->name, FL_CASELESS);
        *out = own && wanted && strcmp(own, wanted) == 0 ? sheet : NULL;
        fl_text_format(&listed, "%s'%s'", listed.size ? ", " : "", fl_show(sheet->name).text);
    }
    fitline_status status = listed.failed ? fl_no_memory(error) : fl_arena_status(&arena, error);
    if (status == FITLINE_OK && !*out)
        status = fl_fail(error, FITLINE_BAD_DATA, "%s has no sheet '%s'; its sheets are %s",
                         fl_show_path(book->name).text, fl_show(name).text, fl_text_string(&listed));
    fl_text_free(&listed);
    fl_arena_free(&arena);
    return status;
}

/* A table is rows with numbers or dates. Next best is a hidden one, and then any cells at all. */
static fitline_status find_first_table(const fl_workbook *book, const fl_sheet **out, size_t *width,
                                       fitline_error *error) {
    enum { EMPTY, CELLS, HIDDEN_TABLE, TABLE } best = EMPTY;
    *out = book->sheets;
    for (const fl_sheet *sheet = book->sheets; sheet < book->sheets + book->sheet_count && best < TABLE;
         sheet++) {
        fl_sheet_sample sample;
        FL_TRY(fl_sample_sheet(book, sheet, &sample, error));
        unsigned found = sample.value_rows < FEWEST_VALUE_ROWS ? (sample.width > 0 ? CELLS : EMPTY)
                                                               : (sheet->is_hidden ? HIDDEN_TABLE : TABLE);
        if (found > best) {
            best = found;
            *out = sheet;
            *width = sample.width;
        }
    }
    return FITLINE_OK;
}

static fitline_status choose_sheet(const fl_workbook *book, const char *name, const fl_sheet **out,
                                   size_t *width, fitline_error *error) {
    if (!name)
        return find_first_table(book, out, width, error);
    fl_sheet_sample sample;
    FL_TRY(find_named_sheet(book, name, out, error));
    FL_TRY(fl_sample_sheet(book, *out, &sample, error));
    *width = sample.width;
    return FITLINE_OK;
}

static fitline_status fail_in_bad_cell(const fl_csv_table *table, const fl_bad_cell *cell,
                                       fitline_error *error) {
    fl_shown column = fl_show(table->data.columns[cell->column].name);
    if (cell->error[0])
        fl_explain(error, "column '%s' holds the error %s; correct it, or declare it missing with %s",
                   column.text, fl_show(cell->error).text, FL_OPTION(table->data.spelling, "na"));
    else
        fl_explain(error,
                   "column '%s' holds a formula with no stored result; open the workbook in a spreadsheet "
                   "program and save it",
                   column.text);
    fl_locate_cell(&table->files->source, cell->line, cell->column, error);
    return FITLINE_BAD_DATA;
}

static fitline_status pass_over_sheet(fitline_data *data, fl_pass *pass, fitline_error *error) {
    const fl_csv_table *table = (fl_csv_table *)data;
    const fl_sheet_text *text = table->origin;
    int64_t first_row = table->files->dialect.data_line;
    for (size_t f = 0; f < pass->field_count; f++) {
        const fl_bad_cells *bad = &text->bad_cells[fl_min(pass->fields[f].column, text->width)];
        if (bad->last.line >= first_row)
            return fail_in_bad_cell(table, bad->first.line >= first_row ? &bad->first : &bad->last, error);
    }
    return fl_csv_pass(data, pass, error);
}

/* The marks that the user gives are for numbers that are stored as text, so the others are written with them.
 */
static char decimal_mark(const fitline_csv_options *options) {
    bool groups_with_points = options->thousands && options->thousands[0] == '.';
    return (char)(options->decimal ? options->decimal : groups_with_points ? ',' : '.');
}

static fitline_status write_text(fl_arena *arena, fl_workbook *book, const fitline_csv_options *options,
                                 fl_sheet_text *text, fitline_error *error) {
    const fl_sheet *sheet;
    FL_TRY(fl_workbook_open(book, error));
    FL_TRY(choose_sheet(book, options->sheet, &sheet, &text->width, error));
    text->spill = fl_input_copy_create(arena, fl_arena_format(arena, "%s[%s]", book->name, sheet->name));
    FL_TRY(fl_arena_status(arena, error));
    fl_notation notation = {.decimal = decimal_mark(options),
                            .missing = options->missing,
                            .missing_count = options->missing_count};
    return fl_write_sheet(arena, book, sheet, &notation, &options->run, text, error);
}

static fitline_status read_workbook(fl_arena *arena, fl_found_file *found, const fitline_csv_options *options,
                                    fl_sheet_text *text, fitline_error *error) {
    fl_raw_input input;
    fl_workbook book = {.input = &input};
    fl_progress progress;
    fl_progress_start(&progress, &options->run);
    fitline_status status = fl_take_whole_file(&book.arena, found, &options->run, &input, error);
    book.name = input.name;
    input.progress = &progress;
    if (status == FITLINE_OK)
        status = write_text(arena, &book, options, text, error);
    fl_arena_free(&book.arena);
    return status;
}

typedef struct {
    fl_arena arena;
    fl_sheet_text text;
} owned_text;

fitline_status fl_open_xlsx(fl_found_file *found, const fitline_csv_options *options, fitline_data **out,
                            fitline_error *error) {
    owned_text *owner = fl_owner_create(sizeof *owner);
    if (!owner)
        return fl_no_memory(error);
    fitline_status status = read_workbook(&owner->arena, found, options, &owner->text, error);
    fl_raw_input input;
    if (status == FITLINE_OK)
        status = fl_spill_lend(owner->text.spill, &input, error);
    if (status == FITLINE_OK) {
        fitline_csv_options reading = *options;
        reading.delimiter = '\t';
        reading.encoding = NULL;
        reading.decimal = (char)(owner->text.has_fractions ? decimal_mark(options) : options->decimal);
        input.is_sheet = true;
        input.spelling = options->run.spelling;
        status = fl_csv_open(&(fl_raw_input *){&input}, 1, &reading, out, error);
    }
    if (status != FITLINE_OK) {
        fl_owner_destroy(owner);
        return status;
    }
    fl_csv_table *table = (fl_csv_table *)*out;
    table->origin = &owner->text;
    table->data.pass = pass_over_sheet;
    fl_arena_defer(&table->data.arena, fl_owner_destroy, owner);
    *out = NULL;
    return fl_owner_hand_over(fl_arena_status(&table->data.arena, error), table, out);
}
