/* Binds what lags go by: the panel's units and times, or else the groups, in the order of their rows. */
#include "base/unicode.h"
#include "formula/binding.h"
#include "formula/crossing.h"

_Static_assert(FL_MAX_CROSSED + 1 <= (int)FL_MAX_PANEL_COLUMNS, "a panel has room for any groups");

static const char AROUND_NAMES[] = " `";

static fitline_status add_column(fl_binding *b, const char *text, size_t size, size_t place) {
    size_t lead = fl_min(strspn(text, AROUND_NAMES), size);
    while (size > lead && strchr(AROUND_NAMES, text[size - 1]))
        size--;
    fl_text composed = {0};
    fl_text_add_normal(&composed, text + lead, size - lead, FL_COMPOSED);
    const char *name = fl_text_finish(&composed, b->arena);
    FL_TRY(fl_arena_status(b->arena, b->error));
    size_t column;
    FL_TRY(fl_data_require(b->data, name, &column, b->error));
    b->is_mentioned[column] = true;
    b->schema->panel_names[place] = fl_arena_string(b->arena, b->data->columns[column].name);
    return fl_arena_status(b->arena, b->error);
}

/* The length of the first name: up to a comma that is not in backquotes. */
static size_t name_length(const char *text) {
    size_t size = 0;
    for (bool is_quoted = false; text[size] && (is_quoted || text[size] != ','); size++)
        is_quoted ^= text[size] == '`';
    return size;
}

static fitline_status bind_named_columns(fl_binding *b, const char *text) {
    if (!fl_is_utf8(text, strlen(text)))
        return fl_fail(b->error, FITLINE_BAD_CALL, "the panel is not UTF-8: %s", fl_show(text).text);
    size_t count = 0;
    do {
        size_t size = name_length(text);
        if (size == 0 || count == FL_MAX_PANEL_COLUMNS)
            return fl_fail(b->error, FITLINE_BAD_CALL,
                           "a panel is up to %d columns of units and then one of times, as in firm,year",
                           FL_MAX_PANEL_COLUMNS - 1);
        FL_TRY(add_column(b, text, size, count++));
        text += size;
    } while (*text++);
    b->schema->panel = (fl_panel_keys){.unit_count = count - 1, .has_time = true};
    return FITLINE_OK;
}

static bool is_in_panel(const fl_schema *schema, const char *name) {
    for (size_t i = 0; i < schema->panel.unit_count + schema->panel.has_time; i++)
        if (strcmp(schema->panel_names[i], name) == 0)
            return true;
    return false;
}

/* No lag reaches into another group's rows, unless the panel names units of its own. */
static void make_groups_units(fl_schema *schema) {
    for (const fl_input *input = schema->inputs; input && input < schema->inputs + schema->input_count;
         input++)
        if ((input->uses & FL_GROUPS) && !is_in_panel(schema, input->name)) {
            size_t place = schema->panel.unit_count++;
            schema->panel_names[place + 1] = schema->panel_names[place];
            schema->panel_names[place] = input->name;
        }
}

fitline_status fl_bind_panel(fl_binding *b) {
    fl_schema *schema = b->schema;
    if (schema->spec.panel && !schema->has_lags && !b->is_saved)
        return fl_fail(b->error, FITLINE_BAD_CALL,
                       "a panel says what lag() and diff() go by, and there is neither; for fixed effects, "
                       "write y ~ x | unit + time");
    if (schema->spec.panel)
        FL_TRY(bind_named_columns(b, schema->spec.panel));
    if (schema->panel.unit_count == 0)
        make_groups_units(schema);
    return FITLINE_OK;
}
