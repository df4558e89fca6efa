/* Reads a file's variables and value labels. Stata's labels come after its rows, so this is a parse of its
 * own. */
#include <math.h>
#include <stdlib.h>

#include "base/digits.h"
#include "base/unicode.h"
#include "data/formats/readstat/readstat_file.h"

typedef struct {
    const char *name;
    uint32_t label_set; /* or FL_NO_NAME */
    fl_stored_variable variable;
} listed_variable;

/* All but `scratch` lives as long as the table. */
typedef struct {
    fl_readstat_file *source;
    fl_arena *arena, scratch;
    listed_variable *variables;
    size_t variable_count, variable_capacity;
    fl_names sets;
    fl_value_label *labels;
    size_t label_count, label_capacity;
} dictionary;

static int verdict(const dictionary *d) {
    return d->arena->failed || d->scratch.failed || d->variable_count > FL_MAX_COLUMNS
               ? READSTAT_HANDLER_ABORT
               : READSTAT_HANDLER_OK;
}

static fl_array_type type_of(const readstat_variable_t *variable, fl_time_scale scale) {
    if (variable->type == READSTAT_TYPE_STRING || variable->type == READSTAT_TYPE_STRING_REF)
        return (fl_array_type){.encoding = FL_OFFSET_STRINGS, .size = sizeof(int64_t)};
    if (scale.kind != FL_NOT_A_TIME)
        return (fl_array_type){.encoding = FL_SIGNED,
                               .size = sizeof(int64_t),
                               .unit = FL_TICKS_PER_DAY,
                               .is_date = scale.kind != FL_DURATION};
    return (fl_array_type){.encoding = FL_REALS,
                           .size = variable->type == READSTAT_TYPE_FLOAT ? sizeof(float) : sizeof(double)};
}

static int add_variable(int index, readstat_variable_t *variable, const char *set, void *context) {
    (void)index;
    dictionary *d = context;
    if (!FL_RESERVE(&d->scratch, d->variables, d->variable_capacity, d->variable_count + 1))
        return READSTAT_HANDLER_ABORT;
    fl_time_scale scale = fl_time_scale_of(d->source->file.format, variable->format);
    const char *name = variable->name;
    d->variables[d->variable_count++] = (listed_variable){
        .name = fl_is_utf8(name, strlen(name)) ? fl_normalize(d->arena, name, FL_COMPOSED)
                                               : fl_arena_string(d->arena, name),
        .label_set =
            set && scale.kind == FL_NOT_A_TIME ? fl_names_add(&d->sets, set, strlen(set)) : FL_NO_NAME,
        .variable = {.type = type_of(variable, scale), .time_scale = scale}};
    return verdict(d);
}

static int add_label(const char *set, readstat_value_t value, const char *label, void *context) {
    dictionary *d = context;
    bool is_text = value.type == READSTAT_TYPE_STRING;
    double code = is_text ? 0 : d->source->readstat.readstat_double_value(value);
    if (value.is_system_missing || value.is_tagged_missing || isnan(code) || !set || !label || !*label)
        return READSTAT_HANDLER_OK;
    if (!FL_RESERVE(d->arena, d->labels, d->label_capacity, d->label_count + 1))
        return READSTAT_HANDLER_ABORT;
    const char *text_code = value.v.string_value;
    d->labels[d->label_count++] =
        (fl_value_label){.set = fl_names_add(&d->sets, set, strlen(set)),
                         .code = code,
                         .text_code = is_text ? fl_arena_string(d->arena, text_code ? text_code : "") : NULL,
                         .label = fl_arena_string(d->arena, label),
                         .label_size = strlen(label)};
    return verdict(d);
}

static int compare_codes(const fl_value_label *a, const fl_value_label *b) {
    if (a->text_code && b->text_code)
        return strcmp(a->text_code, b->text_code);
    if (a->text_code || b->text_code)
        return a->text_code ? 1 : -1;
    return (a->code > b->code) - (a->code < b->code);
}

static int by_code(const void *a, const void *b) {
    return compare_codes(a, b);
}

static int by_set_and_code(const void *a, const void *b) {
    const fl_value_label *first = a, *second = b;
    return first->set != second->set ? (first->set < second->set ? -1 : 1) : compare_codes(first, second);
}

const fl_value_label *fl_find_value_label(const fl_stored_variable *variable, double number,
                                          const char *text) {
    fl_value_label wanted = {.code = number, .text_code = text};
    return bsearch(&wanted, variable->labels, variable->label_count, sizeof wanted, by_code);
}

/* Two counties may share a name, and are still two. Such labels get their codes: "Union (39)". */
static void tell_labels_apart(dictionary *d, fl_value_label *labels, size_t count) {
    fl_names texts = {.arena = &d->scratch};
    size_t *uses = FL_NEW(&d->scratch, size_t, count);
    for (size_t i = 0; i < count && !d->scratch.failed; i++) {
        uint32_t text = fl_names_add(&texts, labels[i].label, labels[i].label_size);
        if (text != FL_NO_NAME)
            uses[text]++;
    }
    for (fl_value_label *l = labels; l < labels + count && !d->scratch.failed; l++) {
        if (uses[fl_names_find(&texts, l->label, l->label_size)] == 1)
            continue;
        l->label = fl_arena_format(d->arena, "%s (%s)", l->label,
                                   l->text_code ? l->text_code : fl_show_number(l->code, 0).text);
        l->label_size = l->label ? strlen(l->label) : 0;
    }
}

/* Gives, for each set and one more, where its labels start. */
static const size_t *sort_labels(dictionary *d) {
    size_t *starts = FL_NEW(&d->scratch, size_t, d->sets.count + 1);
    if (!starts || d->label_count == 0)
        return starts;
    qsort(d->labels, d->label_count, sizeof *d->labels, by_set_and_code);
    for (size_t i = 0; i < d->label_count; i++)
        starts[d->labels[i].set + 1]++;
    for (size_t set = 0; set < d->sets.count; set++) {
        tell_labels_apart(d, d->labels + starts[set], starts[set + 1]);
        starts[set + 1] += starts[set];
    }
    return starts;
}

static fitline_status describe_columns(dictionary *d, fitline_error *error) {
    fl_typed_file *file = &d->source->file;
    FL_TRY(fl_arena_status(&d->scratch, error));
    FL_TRY(fl_typed_file_allocate(file, d->variable_count, NULL, error));
    const size_t *starts = sort_labels(d);
    d->source->variables = FL_NEW(d->arena, fl_stored_variable, d->variable_count);
    if (d->arena->failed || d->scratch.failed)
        return fl_no_memory(error);
    for (size_t column = 0; column < d->variable_count; column++) {
        const listed_variable *listed = &d->variables[column];
        fl_stored_variable *variable = &d->source->variables[column];
        *variable = listed->variable;
        if (listed->label_set != FL_NO_NAME && d->label_count > 0) {
            variable->labels = d->labels + starts[listed->label_set];
            variable->label_count = starts[listed->label_set + 1] - starts[listed->label_set];
        }
        file->table.types[column] = variable->type;
        file->table.data.columns[column] = fl_column_of_type(listed->name, &variable->type);
    }
    return FITLINE_OK;
}

fitline_status fl_readstat_describe(fl_readstat_file *source, const fitline_run *run, fitline_error *error) {
    dictionary d = {.source = source, .arena = &source->file.table.data.arena};
    d.sets.arena = &d.scratch;
    readstat_callbacks_t handlers = {.variable = add_variable, .value_label = add_label};
    fitline_status status = fl_readstat_parse(source, &handlers, &d, run, error);
    if (status == FITLINE_OK)
        status = describe_columns(&d, error);
    fl_arena_free(&d.scratch);
    return status;
}
