#include "estimators/curve/parameters.h"

#include "base/spelling.h"
#include "base/unicode.h"
#include "optimize/objectives/expression.h"

typedef struct {
    fl_arena *arena;
    const fitline_data *data;
    fl_syntax syntax;
    fl_names parameters;
    const char **spellings; /* for each of the data's columns, the one name that stands for it */
    bool *is_used;
    size_t found_parameters, found_columns;
    fitline_spelling option_spelling;
    fitline_error *error;
} splitter;

static size_t parameter_of(const splitter *s, const fl_node *name) {
    return fl_names_find(&s->parameters, name->text, strlen(name->text));
}

/* A column goes by one spelling: its own if that is used, and else the first that fits it. */
static fitline_status claim_column(void *context, fl_node *name) {
    splitter *s = context;
    size_t column = fl_data_find(s->data, name->text);
    if (column >= s->data->column_count || parameter_of(s, name) != FL_NO_NAME)
        return FITLINE_OK;
    if (strcmp(s->data->columns[column].name, name->text) == 0 ||
        (!s->spellings[column] && !fl_is_named_constant(name, NULL)))
        s->spellings[column] = name->text;
    return FITLINE_OK;
}

static bool is_column(const splitter *s, const fl_node *name) {
    size_t column = fl_data_find(s->data, name->text);
    if (column >= s->data->column_count)
        return column != FL_NO_COLUMN;
    return s->spellings[column] && strcmp(s->spellings[column], name->text) == 0;
}

static fitline_status note_name(void *context, fl_node *name) {
    splitter *s = context;
    size_t parameter = parameter_of(s, name);
    if (parameter != FL_NO_NAME) {
        s->is_used[parameter] = true;
        s->found_parameters++;
    } else if (!is_column(s, name) && !fl_is_named_constant(name, NULL)) {
        return fl_syntax_fail(
            &s->syntax, name->offset, s->error, FITLINE_BAD_CALL,
            "'%s' is neither a column nor a parameter; if it is a parameter, give it a value in %s",
            fl_show(name->text).text, FL_OPTION(s->option_spelling, "start"));
    }
    return FITLINE_OK;
}

static fitline_status add_unknown(void *context, fl_node *name) {
    splitter *s = context;
    if (!is_column(s, name) && !fl_is_named_constant(name, NULL))
        fl_names_add(&s->parameters, name->text, strlen(name->text));
    return fl_arena_status(s->arena, s->error);
}

static fitline_status count_column(void *context, fl_node *name) {
    splitter *s = context;
    s->found_columns += is_column(s, name);
    return FITLINE_OK;
}

/* A column that only the weights or the condition name is in use too, unless the curve would be left with
 * none. A mistake in either is reported when it is applied. */
static fitline_status claim_columns_of(splitter *s, const char *option) {
    fl_syntax syntax;
    if (!option || fl_parse(s->arena, option, "option", &syntax, NULL) != FITLINE_OK)
        return fl_arena_status(s->arena, s->error);
    const char **former = FL_NEW(s->arena, const char *, s->data->column_count);
    FL_TRY(fl_arena_status(s->arena, s->error));
    memcpy((void *)former, (const void *)s->spellings, s->data->column_count * sizeof *former);
    FL_TRY(fl_each_name(syntax.root, claim_column, s));
    s->found_columns = 0;
    FL_TRY(fl_each_name(s->syntax.root->right, count_column, s));
    if (s->found_columns == 0)
        s->spellings = former;
    return FITLINE_OK;
}

static fitline_status find_names(splitter *s, const char *start, const fl_spec *spec) {
    bool is_named = start && strchr(start, '=');
    if (is_named)
        FL_TRY(fl_point_names(start, &s->parameters, s->error));
    s->spellings = FL_NEW(s->arena, const char *, s->data->column_count);
    FL_TRY(fl_arena_status(s->arena, s->error));
    FL_TRY(fl_each_name(s->syntax.root, claim_column, s));
    if (is_named)
        return FITLINE_OK;
    FL_TRY(claim_columns_of(s, spec->weights));
    FL_TRY(claim_columns_of(s, spec->where));
    return fl_each_name(s->syntax.root->right, add_unknown, s);
}

static fitline_status check_names(splitter *s) {
    const fl_node *root = s->syntax.root;
    if (s->parameters.count == 0 || s->parameters.count > FL_MAX_PARAMETERS)
        return fl_fail(s->error, FITLINE_BAD_CALL,
                       "a curve needs from 1 to %d parameters, as in y ~ a * exp(b * x)", FL_MAX_PARAMETERS);
    s->is_used = FL_NEW(s->arena, bool, s->parameters.count);
    FL_TRY(fl_arena_status(s->arena, s->error));
    FL_TRY(fl_each_name(root->left, note_name, s));
    if (s->found_parameters || fl_node_is(root->left, FL_NODE_CALL, "cbind"))
        return fl_syntax_fail(&s->syntax, root->offset, s->error, FITLINE_BAD_CALL,
                              "the left side must be one expression of columns, with no parameter");
    FL_TRY(fl_each_name(root->right, note_name, s));
    for (size_t j = 0; j < s->parameters.count; j++)
        if (!s->is_used[j])
            return fl_fail(s->error, FITLINE_BAD_CALL,
                           "the start gives '%s', which the formula does not have",
                           fl_show(s->parameters.entries[j].text).text);
    return FITLINE_OK;
}

fitline_status fl_name_parameters(fl_arena *arena, const fitline_fit_options *options,
                                  const fitline_data *data, fl_spec *spec, fitline_error *error) {
    if (!spec->formula)
        return fl_fail(error, FITLINE_BAD_CALL, "a curve needs a formula");
    splitter s = {.arena = arena,
                  .data = data,
                  .parameters = {.arena = arena},
                  .option_spelling = options->run.spelling,
                  .error = error};
    FL_TRY(fl_spec_check(spec, error));
    FL_TRY(fl_parse(arena, spec->formula, "formula", &s.syntax, error));
    FL_TRY(find_names(&s, options->method.start, spec));
    FL_TRY(check_names(&s));
    const char **names = FL_NEW(arena, const char *, s.parameters.count);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t j = 0; j < s.parameters.count; j++)
        names[j] = s.parameters.entries[j].text;
    spec->parameters = names;
    spec->parameter_count = s.parameters.count;
    return FITLINE_OK;
}

fitline_status fl_read_starting_values(const fl_spec *spec, const char *start, double *point,
                                       fitline_error *error) {
    for (size_t j = 0; j < spec->parameter_count; j++)
        point[j] = 1;
    fitline_objective named = {.names = spec->parameters, .size = spec->parameter_count};
    return start ? fitline_objective_read_point(&named, start, point, error) : FITLINE_OK;
}
