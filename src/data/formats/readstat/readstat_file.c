/* Reads the rows of a Stata, SPSS or SAS file. ReadStat hands over a value at a time, and when the values
 * fill a window, the pass takes it from within that call.
 *
 * A variable with value labels is taken for a factor until a value without a label shows that it is not. */
#include "data/formats/readstat/readstat_file.h"

#include <math.h>

#include "base/digits.h"
#include "base/unicode.h"
#include "data/formats/formats.h"

static const fl_array_type label_type = {
    .encoding = FL_OFFSET_STRINGS, .size = sizeof(int64_t), .holds_categories = true};

typedef struct {
    fl_readstat_file *source;
    fl_window *window;
    fl_column_buffer *buffers; /* NULL between windows */
    size_t rows;               /* in the window, with the one that is being filled */
    size_t last_column;        /* of the value before */
    size_t values;             /* in the window */
    fitline_status status;
    fitline_error *error;
} scan;

static bool is_factor(const fl_stored_variable *variable) {
    return variable->label_count > 0 && !variable->has_unlabelled_value;
}

/* Where text is needed, the values that have labels get them even if others have none. */
static void choose_types(fl_typed_file *file, const fl_pass *pass) {
    const fl_stored_variable *variables = ((fl_readstat_file *)file)->variables;
    for (size_t column = 0; column < file->stored_columns; column++)
        file->table.types[column] = is_factor(&variables[column]) ? label_type : variables[column].type;
    for (size_t f = 0; pass && f < pass->field_count; f++) {
        size_t column = pass->fields[f].column;
        const fl_stored_variable *variable = &variables[column];
        if (pass->fields[f].kind == FL_NUMBER)
            file->table.types[column] = variable->type;
        else if (variable->label_count > 0 && !fl_holds_strings(&variable->type))
            file->table.types[column] = label_type;
    }
}

static void add_label(fl_stored_variable *variable, double number, const char *text,
                      fl_column_buffer *buffer) {
    const fl_value_label *label = fl_find_value_label(variable, number, text);
    if (label) {
        fl_buffer_add_string(buffer, label->label, label->label_size);
        return;
    }
    variable->has_unlabelled_value = true;
    fl_number_text digits = fl_show_number(number, 0);
    text = text ? text : digits.text;
    fl_buffer_add_string(buffer, text, strlen(text));
}

static void add_number(const scan *s, const fl_stored_variable *variable, double number,
                       fl_column_buffer *buffer) {
    size_t row = s->rows - 1;
    if (variable->time_scale.kind != FL_NOT_A_TIME) {
        ((int64_t *)buffer->values)[row] = fl_time_ticks(&variable->time_scale, number);
        if (isnan(number))
            fl_buffer_set_null(buffer, row, (size_t)s->window->rows);
    } else if (variable->type.size == sizeof(float)) {
        ((float *)buffer->values)[row] = (float)number;
    } else {
        ((double *)buffer->values)[row] = number;
    }
}

static void add_value(const scan *s, readstat_variable_t *described, readstat_value_t value,
                      fl_column_buffer *buffer) {
    const fl_readstat *readstat = &s->source->readstat;
    fl_stored_variable *variable = &s->source->variables[described->index];
    bool is_missing = value.is_system_missing || value.is_tagged_missing ||
                      (described->missingness.missing_ranges_count > 0 &&
                       readstat->readstat_value_is_defined_missing(value, described));
    bool is_string = fl_holds_strings(&variable->type);
    const char *text =
        is_string && !is_missing && value.type == READSTAT_TYPE_STRING ? value.v.string_value : NULL;
    double number = is_string || is_missing ? NAN : readstat->readstat_double_value(value);
    const fl_array_type *type = &s->source->file.table.types[described->index];
    if (!fl_holds_strings(type))
        add_number(s, variable, number, buffer);
    else if (text ? !*text : isnan(number))
        fl_buffer_add_string(buffer, "", 0);
    else if (text && !type->holds_categories)
        fl_buffer_add_string(buffer, text, strlen(text));
    else
        add_label(variable, text ? 0 : number, text, buffer);
}

static fitline_status deliver(scan *s) {
    const fl_typed_file *file = &s->source->file;
    if (s->values != s->rows * s->window->column_count)
        return fl_fail_damaged(s->error, file->input.name, file->format, "a row lacks some of its values");
    fl_window_shorten(s->window, (int64_t)s->rows);
    s->buffers = NULL;
    s->rows = s->values = 0;
    return fl_window_deliver(s->window, s->error);
}

/* Returns whether to go on. */
static bool begin_row(scan *s) {
    if (s->rows == (size_t)s->window->rows) {
        s->status = deliver(s);
        if (s->status != FITLINE_OK || s->window->is_first_only)
            return false;
    }
    if (s->rows++ == 0 && !(s->buffers = fl_window_add_batch(s->window, s->window->rows)))
        s->status = fl_no_memory(s->error);
    return s->status == FITLINE_OK;
}

static size_t place_of(const scan *s, size_t column) {
    const fl_typed_file *file = &s->source->file;
    return column < file->stored_columns ? file->place_in_window[column] : FL_NO_COLUMN;
}

static int take_value(int row, readstat_variable_t *variable, readstat_value_t value, void *context) {
    (void)row; /* which overflows in a long file */
    scan *s = context;
    size_t column = (size_t)variable->index, place = place_of(s, column);
    if (column <= s->last_column && !begin_row(s))
        return READSTAT_HANDLER_ABORT;
    s->last_column = column;
    if (place != FL_NO_COLUMN && s->buffers) {
        add_value(s, variable, value, &s->buffers[place]);
        s->values++;
    }
    return READSTAT_HANDLER_OK;
}

/* With no column in use, the first still counts the rows. */
static int choose_variable(int index, readstat_variable_t *variable, const char *labels, void *context) {
    (void)index, (void)labels;
    const scan *s = context;
    bool is_read = s->window->column_count > 0 ? place_of(s, (size_t)variable->index) != FL_NO_COLUMN
                                               : variable->index == 0;
    return is_read ? READSTAT_HANDLER_OK : READSTAT_HANDLER_SKIP_VARIABLE;
}

/* Of the variables that were read as factors, corrects those that are not. Returns whether there were any. */
static bool correct_kinds(fl_readstat_file *source, const fl_window *window) {
    bool has_changed = false;
    for (size_t i = 0; i < window->column_count; i++) {
        size_t column = window->columns[i];
        fl_stored_variable *variable = &source->variables[column];
        fl_column *listed = &source->file.table.data.columns[column];
        if (!variable->has_unlabelled_value || source->file.declared[column].count == 0)
            continue;
        *listed = fl_column_of_type(listed->name, &variable->type);
        source->file.declared[column] = (fl_names){0};
        has_changed = true;
    }
    return has_changed;
}

static void warn_of_codes(const fl_readstat_file *source, const fl_pass *pass) {
    for (const fl_field *field = pass->fields; field < pass->fields + pass->field_count; field++)
        if (field->kind == FL_NUMBER && is_factor(&source->variables[field->column]))
            fl_warn(pass->warnings,
                    "column '%s' has value labels, but a number is needed, so its codes were used",
                    fl_show(source->file.table.data.columns[field->column].name).text);
}

static fitline_status read_file(fl_typed_file *file, fl_window *window, fl_pass *pass, fitline_error *error) {
    scan s = {.source = (fl_readstat_file *)file, .window = window, .last_column = SIZE_MAX, .error = error};
    readstat_callbacks_t handlers = {.variable = choose_variable, .value = take_value};
    fitline_status status = fl_readstat_parse(s.source, &handlers, &s, window->run, error);
    status = s.status == FITLINE_OK ? status : s.status;
    if (status == FITLINE_OK && s.rows > 0)
        status = deliver(&s);
    if (pass && pass->warnings)
        warn_of_codes(s.source, pass);
    if (correct_kinds(s.source, window) && pass && !pass->keeps_blank_rows) {
        pass->was_retyped = true;
        return status == FITLINE_BAD_DATA ? FITLINE_OK : status; /* such as too many levels */
    }
    return status;
}

static fitline_status open_table(fl_readstat_file *source, fl_found_file *found,
                                 const fitline_csv_options *options, fitline_error *error) {
    static const char *const names[] = {FL_READSTAT_FUNCTIONS(FL_FUNCTION_NAME)};
    static const fl_library library = {"libreadstat.so.1", "install ReadStat (the package libreadstat1)",
                                       names, FL_COUNT(names)};
    fl_typed_file *file = &source->file;
    file->read = read_file;
    file->choose_types = choose_types;
    source->encoding = fl_arena_string(&file->table.data.arena, options->encoding);
    FL_TRY(fl_load_library(&library, &source->readstat, error));
    FL_TRY(fl_typed_file_open(file, found, options, error));
    FL_TRY(fl_readstat_describe(source, &options->run, error));
    choose_types(file, NULL);
    for (size_t column = 0; column < file->stored_columns; column++) {
        const fl_stored_variable *variable = &source->variables[column];
        fl_column *listed = &file->table.data.columns[column];
        *listed = fl_column_of_type(listed->name, &file->table.types[column]);
        for (size_t i = 0; i < variable->label_count; i++)
            fl_typed_file_declare(file, column, variable->labels[i].label, variable->labels[i].label_size);
    }
    return fl_typed_file_finish(file, &options->run, error);
}

fitline_status fl_open_with_readstat(fl_found_file *found, const fitline_csv_options *options,
                                     fitline_data **out, fitline_error *error) {
    fl_readstat_file *source = fl_owner_create(sizeof *source);
    return source ? fl_owner_hand_over(open_table(source, found, options, error), source, out)
                  : fl_no_memory(error);
}
