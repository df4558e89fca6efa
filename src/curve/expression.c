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
    fl_names columns;       /* by their text */
    const char **spellings; /* for each of the data's columns, the one name that stands for it */
    bool *is_used;
    size_t found_parameters, found_columns, derived_capacity;
    fitline_error *error;
} splitter;

static size_t parameter_of(const fl_curve *curve, const fl_node *node) {
    return node->kind == FL_NODE_NAME ? fl_names_find(&curve->parameters, node->text, strlen(node->text))
                                      : FL_NO_NAME;
}

/* A column goes by one spelling: its own if that is used, and else the first that fits it. */
static fitline_status claim_column(void *context, fl_node *name) {
    splitter *s = context;
    size_t column = fl_data_find(s->data, name->text);
    if (column >= s->data->column_count || parameter_of(s->curve, name) != FL_NO_NAME)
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
    size_t parameter = parameter_of(s->curve, name);
    if (parameter != FL_NO_NAME) {
        s->is_used[parameter] = true;
        s->found_parameters++;
    } else if (is_column(s, name)) {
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

/* The texts of the leaves that stand for a column that is read, and for one that is derived. */
static const char READ[] = "", DERIVED[] = "`";

static void make_leaf(fl_node *node, const char *kind, size_t number) {
    *node = (fl_node){.kind = FL_NODE_NAME,
                      .text = kind,
                      .number = (double)number,
                      .next = node->next,
                      .parent = node->parent};
}

static fitline_status bind(void *context, const fl_node *node, const fl_node *other, fl_instruction *step,
                           fitline_error *error) {
    (void)other, (void)error;
    const fl_curve *curve = context;
    size_t input = parameter_of(curve, node);
    if (node->text == READ || node->text == DERIVED)
        input = curve->parameters.count + (size_t)node->number +
                (node->text == DERIVED ? curve->read_count - 1 : 0);
    if (input != FL_NO_NAME) {
        step->op = FL_OP_INPUT;
        step->input = input;
    }
    return FITLINE_OK;
}

static bool is_number(const fl_node *node) {
    return fl_ungrouped(node)->kind == FL_NODE_NUMBER;
}

/* Whether arithmetic on finite columns can be infinite, as log(dose) and 1/dose are at a dose of 0. */
static bool has_pole(const fl_node *node) {
    for (; node; node = node->left) {
        if (!node->right || node->kind == FL_NODE_ARGUMENT)
            return false;
        fl_op op = fl_find_operation(node->text, 0);
        if (op >= FL_OP_LESS && node->kind != FL_NODE_GROUP && !fl_node_is(node, FL_NODE_CALL, "I"))
            return false;
        if (op == FL_OP_LOG || op == FL_OP_LOG1P || op == FL_OP_LOG2 || op == FL_OP_LOG10)
            return true;
        if ((op == FL_OP_DIVIDE || op == FL_OP_POWER) && !is_number(node->right))
            return true;
        for (const fl_node *operand = node->right; operand; operand = operand->next)
            if (has_pole(operand))
                return true;
    }
    return false;
}

static fitline_status make_read_column(splitter *s, fl_node *node) {
    fl_text text = {0};
    fl_text_add_node(&text, node);
    uint32_t column = fl_names_add(&s->columns, text.bytes, text.size);
    s->arena->failed |= text.failed;
    fl_text_free(&text);
    make_leaf(node, READ, column);
    return fl_arena_status(s->arena, s->error);
}

static fitline_status hoist(splitter *s, fl_node *node, bool is_in_derived);

/* The reader refuses what is infinite, so it gives the operands and the part is computed from them. */
static fitline_status make_derived_column(splitter *s, fl_node *node) {
    fl_curve *curve = s->curve;
    if (!FL_RESERVE(s->arena, curve->derived, s->derived_capacity, curve->derived_count + 1))
        return fl_no_memory(s->error);
    fl_derived_column *derived = &curve->derived[curve->derived_count];
    fl_text text = {0};
    fl_text_add_node(&text, node);
    derived->text = fl_text_finish(&text, s->arena);
    FL_TRY(hoist(s, node, true));
    FL_TRY(
        fl_compile(s->arena, &curve->syntax, node, &(fl_binder){bind, curve}, &derived->program, s->error));
    make_leaf(node, DERIVED, curve->derived_count++);
    return fl_arena_status(s->arena, s->error);
}

/* Turns each largest part with columns and no parameter into a leaf that holds its column's number. */
static fitline_status hoist(splitter *s, fl_node *node, bool is_in_derived) {
    for (; node; node = node->left) {
        FL_TRY(count_names(s, node));
        bool is_data = s->found_parameters == 0 && s->found_columns > 0 && node->kind != FL_NODE_ARGUMENT;
        if (is_data && !has_pole(node))
            return make_read_column(s, node);
        if (is_data && !is_in_derived)
            return make_derived_column(s, node);
        for (fl_node *operand = node->right; operand; operand = operand->next)
            FL_TRY(hoist(s, operand, is_in_derived));
    }
    return FITLINE_OK;
}

static fitline_status add_unknown(void *context, fl_node *name) {
    splitter *s = context;
    if (!is_column(s, name) && !fl_is_named_constant(name, NULL))
        fl_names_add(&s->curve->parameters, name->text, strlen(name->text));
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
    FL_TRY(fl_each_name(s->curve->syntax.root->right, count_column, s));
    if (s->found_columns == 0)
        s->spellings = former;
    return FITLINE_OK;
}

/* The parameters are those that the start names, or else the names that are no columns. */
static fitline_status read_start(splitter *s, const fitline_curve_options *options) {
    const char *start = options->start;
    fl_curve *curve = s->curve;
    fl_names *names = &curve->parameters;
    bool is_named = start && strchr(start, '=');
    if (is_named)
        FL_TRY(fl_point_names(start, names, s->error));
    s->spellings = FL_NEW(s->arena, const char *, s->data->column_count);
    FL_TRY(fl_arena_status(s->arena, s->error));
    FL_TRY(fl_each_name(curve->syntax.root, claim_column, s));
    if (!is_named) {
        FL_TRY(claim_columns_of(s, options->weights));
        FL_TRY(claim_columns_of(s, options->where));
        FL_TRY(fl_each_name(curve->syntax.root->right, add_unknown, s));
    }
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
    return fl_arena_status(s->arena, s->error);
}

fitline_status fl_curve_read(fl_arena *arena, const char *formula, const fitline_curve_options *options,
                             const fitline_data *data, fl_curve *curve, fitline_error *error) {
    *curve = (fl_curve){.parameters = {.arena = arena}};
    splitter s = {.arena = arena, .curve = curve, .data = data, .columns = {.arena = arena}, .error = error};
    FL_TRY(fl_parse(arena, formula, "formula", &curve->syntax, error));
    fl_node *root = curve->syntax.root;
    FL_TRY(read_start(&s, options));
    FL_TRY(count_names(&s, root->left));
    if (s.found_parameters || fl_node_is(root->left, FL_NODE_CALL, "cbind"))
        return fl_syntax_fail(&curve->syntax, root->offset, error, FITLINE_BAD_CALL,
                              "the left side must be one expression of columns, with no parameter");
    FL_TRY(hoist(&s, root->right, false));
    curve->read_count = s.columns.count + 1;
    curve->column_count = curve->read_count + curve->derived_count;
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
