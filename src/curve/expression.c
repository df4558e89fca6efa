/* Splits a curve's formula into what the data gives and what the parameters move. */
#include "optimize/objectives/expression.h"
#include "base/unicode.h"
#include "curve/curve.h"
#include "table/table.h"

enum { MOST_PARAMETERS = 200 };

typedef struct {
    fl_arena *arena;
    fl_curve *curve;
    const fitline_data *data;
    fl_names columns; /* by their text */
    bool *is_used;
    size_t found_parameters, found_columns;
    fitline_error *error;
} splitter;

static size_t parameter_of(const fl_curve *curve, const fl_node *node) {
    return node->kind == FL_NODE_NAME ? fl_names_find(&curve->parameters, node->text, strlen(node->text))
                                      : FL_NO_NAME;
}

static fitline_status note_name(void *context, fl_node *name) {
    splitter *s = context;
    size_t parameter = parameter_of(s->curve, name);
    if (parameter != FL_NO_NAME) {
        s->is_used[parameter] = true;
        s->found_parameters++;
    } else if (fl_data_find(s->data, name->text) != FL_NO_COLUMN) {
        s->found_columns++;
    } else if (!fl_is_named_constant(name, NULL)) {
        return fl_syntax_fail(
            &s->curve->syntax, name->offset, s->error, FITLINE_BAD_CALL,
            "'%s' is neither a column nor a parameter; if it is a parameter, give it a value in --start",
            fl_show(name->text).text);
    }
    return FITLINE_OK;
}

static fitline_status count_names(splitter *s, const fl_node *node) {
    s->found_parameters = s->found_columns = 0;
    return fl_each_name(node, note_name, s);
}

/* Turns each largest part with columns and no parameter into a leaf that holds its column's number. */
static fitline_status hoist(splitter *s, fl_node *node) {
    for (; node; node = node->left) {
        FL_TRY(count_names(s, node));
        if (s->found_parameters == 0 && s->found_columns > 0 && node->kind != FL_NODE_ARGUMENT) {
            fl_text text = {0};
            fl_text_add_node(&text, node);
            uint32_t column = fl_names_add(&s->columns, text.bytes, text.size);
            s->arena->failed |= text.failed;
            fl_text_free(&text);
            *node = (fl_node){.kind = FL_NODE_NAME,
                              .text = "",
                              .number = column,
                              .next = node->next,
                              .parent = node->parent};
            return fl_arena_status(s->arena, s->error);
        }
        for (fl_node *operand = node->right; operand; operand = operand->next)
            FL_TRY(hoist(s, operand));
    }
    return FITLINE_OK;
}

static fitline_status bind(void *context, const fl_node *node, const fl_node *other, fl_instruction *step,
                           fitline_error *error) {
    (void)other, (void)error;
    const fl_curve *curve = context;
    size_t input = fl_node_is(node, FL_NODE_NAME, "") ? curve->parameters.count + (size_t)node->number
                                                      : parameter_of(curve, node);
    if (input != FL_NO_NAME) {
        step->op = FL_OP_INPUT;
        step->input = input;
    }
    return FITLINE_OK;
}

static fitline_status add_unknown(void *context, fl_node *name) {
    splitter *s = context;
    size_t column = fl_data_find(s->data, name->text);
    if (column == FL_NO_COLUMN && !fl_is_named_constant(name, NULL))
        fl_names_add(&s->curve->parameters, name->text, strlen(name->text));
    return fl_arena_status(s->arena, s->error);
}

/* The parameters are those that the start names, or else the names that are no columns. */
static fitline_status read_start(splitter *s, const char *start) {
    fl_curve *curve = s->curve;
    fl_names *names = &curve->parameters;
    if (start && strchr(start, '='))
        FL_TRY(fl_point_names(start, names, s->error));
    else
        FL_TRY(fl_each_name(curve->syntax.root->right, add_unknown, s));
    if (names->count == 0 || names->count > MOST_PARAMETERS)
        return fl_fail(s->error, FITLINE_BAD_CALL,
                       "a curve needs from 1 to %d parameters, as in y ~ a * exp(b * x)", MOST_PARAMETERS);
    const char **list = FL_NEW(s->arena, const char *, names->count);
    curve->start = fl_vector(s->arena, names->count);
    s->is_used = FL_NEW(s->arena, bool, names->count);
    FL_TRY(fl_arena_status(s->arena, s->error));
    for (size_t i = 0; i < names->count; i++) {
        list[i] = names->entries[i].text;
        curve->start[i] = 1;
    }
    fitline_objective named = {.names = list, .size = names->count};
    return start ? fitline_objective_read_point(&named, start, curve->start, s->error) : FITLINE_OK;
}

static fitline_status list_columns(splitter *s, const fl_node *response) {
    fl_text text = {0};
    fl_text_add(&text, "cbind(");
    fl_text_add_node(&text, response);
    for (size_t i = 0; i < s->columns.count; i++)
        fl_text_format(&text, ", %s", s->columns.entries[i].text);
    fl_text_add(&text, ") ~ 1");
    s->curve->columns_formula = fl_text_finish(&text, s->arena);
    s->curve->column_count = s->columns.count + 1;
    return fl_arena_status(s->arena, s->error);
}

fitline_status fl_curve_read(fl_arena *arena, const char *formula, const char *start,
                             const fitline_data *data, fl_curve *curve, fitline_error *error) {
    *curve = (fl_curve){.parameters = {.arena = arena}};
    splitter s = {.arena = arena, .curve = curve, .data = data, .columns = {.arena = arena}, .error = error};
    FL_TRY(fl_parse(arena, formula, "formula", &curve->syntax, error));
    fl_node *root = curve->syntax.root;
    FL_TRY(read_start(&s, start));
    FL_TRY(count_names(&s, root->left));
    if (s.found_parameters || fl_node_is(root->left, FL_NODE_CALL, "cbind"))
        return fl_syntax_fail(&curve->syntax, root->offset, error, FITLINE_BAD_CALL,
                              "the left side must be one expression of columns, with no parameter");
    FL_TRY(hoist(&s, root->right));
    for (size_t i = 0; i < curve->parameters.count; i++)
        if (!s.is_used[i])
            return fl_fail(error, FITLINE_BAD_CALL, "the start gives '%s', which the formula does not have",
                           fl_show(curve->parameters.entries[i].text).text);
    FL_TRY(fl_compile(arena, &curve->syntax, root->right, &(fl_binder){bind, curve}, &curve->program, error));
    return list_columns(&s, root->left);
}

typedef struct {
    fl_arena *arena;
    const fl_curve *curve;
    const double *point;
} substitution;

static fitline_status substitute(void *context, fl_node *name) {
    const substitution *s = context;
    size_t parameter = parameter_of(s->curve, name);
    fl_node *nodes = parameter == FL_NO_NAME ? NULL : FL_NEW(s->arena, fl_node, 2);
    if (!nodes)
        return FITLINE_OK;
    nodes[0] = (fl_node){.kind = FL_NODE_UNARY, .text = "-", .right = &nodes[1]};
    nodes[1] = (fl_node){.kind = FL_NODE_NUMBER, .text = "", .number = fabs(s->point[parameter])};
    *name = (fl_node){.kind = FL_NODE_GROUP,
                      .text = "(",
                      .right = &nodes[s->point[parameter] >= 0],
                      .next = name->next,
                      .parent = name->parent};
    return FITLINE_OK;
}

fitline_status fl_curve_as_offset(fl_arena *arena, const fl_curve *curve, const double *point,
                                  const char **formula, fitline_error *error) {
    fl_syntax syntax;
    FL_TRY(fl_parse(arena, curve->syntax.source, "formula", &syntax, error));
    FL_TRY(fl_each_name(syntax.root->right, substitute, &(substitution){arena, curve, point}));
    fl_text text = {0};
    fl_text_add_node(&text, syntax.root->left);
    fl_text_add(&text, " ~ 1 + offset(");
    fl_text_add_node(&text, syntax.root->right);
    fl_text_add(&text, ")");
    *formula = fl_text_finish(&text, arena);
    return fl_arena_status(arena, error);
}
