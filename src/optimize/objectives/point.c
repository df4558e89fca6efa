/* Points and axes, from the text that users type. */
#include "base/unicode.h"
#include "base/vectors.h"
#include "optimize/objectives/expression.h"

enum { LISTED_NAMES = 8 };

typedef struct {
    fl_arena arena;
    const fitline_objective *objective;
    fl_names names;
    fitline_error *error;
} reader;

static fitline_status bind_nothing(void *context, const fl_node *node, const fl_node *other,
                                   fl_instruction *step, fitline_error *error) {
    (void)context, (void)node, (void)other, (void)step, (void)error;
    return FITLINE_OK;
}

/* A number, or arithmetic such as pi/2. */
static fitline_status read_value(fl_arena *arena, const char *text, double *value, fitline_error *error) {
    fl_syntax syntax;
    fl_program program;
    const fl_binder binder = {.bind = bind_nothing};
    bool is_read = fl_parse(arena, text, "number", &syntax, NULL) == FITLINE_OK &&
                   fl_compile(arena, &syntax, syntax.root, &binder, &program, NULL) == FITLINE_OK;
    double *values = is_read ? fl_vector(arena, program.count) : NULL;
    FL_TRY(fl_arena_status(arena, error));
    *value = is_read ? fl_program_values(&program, NULL, values) : NAN;
    if (!isfinite(*value))
        return fl_fail(error, FITLINE_BAD_CALL, "'%s' is not a finite number", fl_show(text).text);
    return FITLINE_OK;
}

/* Ends `text` at its first `mark` outside brackets, and returns what follows; NULL if there is none. */
static char *cut_at(char *text, char mark) {
    int depth = 0;
    bool is_quoted = false;
    for (; *text; text++) {
        is_quoted ^= *text == '`';
        if (is_quoted)
            continue;
        depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
        if (*text == mark && depth <= 0) {
            *text = '\0';
            return text + 1;
        }
    }
    return NULL;
}

static const char *listed_names(reader *r) {
    fl_text text = {0};
    for (size_t i = 0; i < fl_min(r->objective->size, LISTED_NAMES); i++)
        fl_text_format(&text, "%s%s", i ? ", " : "", fl_show(r->objective->names[i]).text);
    fl_text_add(&text, r->objective->size > LISTED_NAMES ? ", ..." : "");
    const char *list = fl_text_finish(&text, &r->arena);
    return list ? list : "";
}

/* A name as it is compared: without spaces or backquotes and, if `is_loose`, brackets or letter case. */
static const char *key_of(fl_arena *arena, const char *name, bool is_loose) {
    char *key = fl_normalize(arena, name, is_loose ? FL_CASELESS : FL_COMPOSED);
    if (!key)
        return "";
    char *end = key;
    for (const char *at = key; *at; at++)
        if (!strchr(is_loose ? " `()" : " `", *at))
            *end++ = *at;
    *end = '\0';
    return key;
}

static size_t count_matches(reader *r, const char *name, bool is_loose, size_t *index) {
    const char *wanted = key_of(&r->arena, name, is_loose);
    size_t matches = 0;
    for (size_t i = 0; i < r->objective->size; i++) {
        fl_arena arena = {0};
        if (strcmp(key_of(&arena, r->objective->names[i], is_loose), wanted) == 0) {
            *index = i;
            matches++;
        }
        fl_arena_free(&arena);
    }
    return matches;
}

static fitline_status find_variable(reader *r, const char *name, size_t *index) {
    *index = fl_names_find(&r->names, name, strlen(name));
    if (*index < r->objective->size || count_matches(r, name, false, index) == 1 ||
        count_matches(r, name, true, index) == 1)
        return FITLINE_OK;
    return fl_fail(r->error, FITLINE_BAD_CALL, "the point names '%s', but the variables are %s",
                   fl_show(name).text, listed_names(r));
}

/* Coordinates that have not been read are NaN. */
static fitline_status read_coordinate(reader *r, const char *name, const char *value, size_t index,
                                      double *point) {
    if (name)
        FL_TRY(find_variable(r, name + strspn(name, " "), &index));
    if (!isnan(point[index]))
        return fl_fail(r->error, FITLINE_BAD_CALL, "the point gives %s twice",
                       fl_show(r->objective->names[index]).text);
    return read_value(&r->arena, value, &point[index], r->error);
}

static fitline_status read_point(reader *r, const char *text, double *point) {
    size_t size = r->objective->size;
    char *rest = fl_arena_string(&r->arena, text);
    for (size_t i = 0; i < size; i++) {
        fl_names_add(&r->names, r->objective->names[i], strlen(r->objective->names[i]));
        point[i] = NAN;
    }
    FL_TRY(fl_arena_status(&r->arena, r->error));
    size_t count = 0;
    size_t named = 0;
    for (; rest; count++) {
        char *item = rest;
        rest = cut_at(item, ',');
        const char *value = cut_at(item, '=');
        named += value != NULL;
        if (named != 0 && named != count + 1)
            return fl_fail(r->error, FITLINE_BAD_CALL, "in the point '%s', name every value or none",
                           fl_show(text).text);
        if (value || count < size)
            FL_TRY(read_coordinate(r, value ? item : NULL, value ? value : item, count, point));
    }
    if (count != size)
        return fl_fail(r->error, FITLINE_BAD_CALL, "the point '%s' has %zu coordinate%s, but needs %zu: %s",
                       fl_show(text).text, count, count == 1 ? "" : "s", size, listed_names(r));
    return FITLINE_OK;
}

fitline_status fitline_objective_read_point(const fitline_objective *objective, const char *text,
                                            double *point, fitline_error *error) {
    if (!fl_is_utf8(text, strlen(text)))
        return fl_fail(error, FITLINE_BAD_CALL, "the point is not UTF-8 text: %s", fl_show(text).text);
    reader r = {.objective = objective, .error = error};
    r.names.arena = &r.arena;
    fitline_status status = read_point(&r, text, point);
    fl_arena_free(&r.arena);
    return status;
}

fitline_status fl_point_names(const char *text, fl_names *names, fitline_error *error) {
    for (char *rest = fl_arena_string(names->arena, text); rest;) {
        char *item = rest;
        rest = cut_at(item, ',');
        fl_syntax name;
        bool is_parsed = cut_at(item, '=') && fl_parse(names->arena, item, "name", &name, NULL) == FITLINE_OK;
        FL_TRY(fl_arena_status(names->arena, error));
        if (!is_parsed || name.root->kind != FL_NODE_NAME)
            return fl_fail(error, FITLINE_BAD_CALL, "in the point '%s', write each part as NAME=VALUE",
                           fl_show(text).text);
        fl_names_add(names, name.root->text, strlen(name.root->text));
    }
    return fl_arena_status(names->arena, error);
}

static fitline_status read_axis(fl_arena *arena, const char *text, fitline_axis *axis, fitline_error *error) {
    char *low = fl_arena_string(arena, text);
    if (!low)
        return fl_no_memory(error);
    char *high = cut_at(low, ':');
    char *step = high ? cut_at(high, ':') : NULL;
    if (!step || cut_at(step, ':'))
        return fl_fail(error, FITLINE_BAD_CALL, "a grid is LOW:HIGH:STEP, such as 0:2:0.1, not '%s'",
                       fl_show(text).text);
    FL_TRY(read_value(arena, low, &axis->low, error));
    FL_TRY(read_value(arena, high, &axis->high, error));
    return read_value(arena, step, &axis->step, error);
}

fitline_status fitline_axis_read(const char *text, fitline_axis *axis, fitline_error *error) {
    fl_arena arena = {0};
    fitline_status status = read_axis(&arena, text, axis, error);
    fl_arena_free(&arena);
    return status;
}
