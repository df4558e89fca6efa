/* The one language of expressions, conditions and formulas, as a flat tree. */
#ifndef FL_SYNTAX_H
#define FL_SYNTAX_H

#include "base/quoting.h"

typedef enum {
    FL_NODE_NUMBER,
    FL_NODE_STRING,
    FL_NODE_NAME,
    FL_NODE_GROUP,   /* (right) */
    FL_NODE_UNARY,   /* text right */
    FL_NODE_BINARY,  /* left text right */
    FL_NODE_CALL,    /* text(right, ...): the arguments are chained by `next` */
    FL_NODE_ARGUMENT /* text = right, within a call */
} fl_node_kind;

typedef struct fl_node {
    fl_node_kind kind;
    const char *text; /* the name, string (both in NFC), function or operator; `**` is stored as `^` */
    double number;
    bool is_quoted; /* a name in backquotes */
    size_t offset;  /* of its token in the source */
    struct fl_node *left, *right, *next;
    struct fl_node *parent; /* of a left operand: chains such as a + b + ... are walked without recursion */
} fl_node;

typedef struct {
    const char *source;
    const char *role; /* what messages call it: "formula", "expression", "condition" */
    fl_node *root;
} fl_syntax;

/* The depth of recursion that a walk over the tree needs is bounded by FL_MAX_NESTING, provided that it
 * follows `left` with a loop. */
fitline_status fl_parse(fl_arena *arena, const char *source, const char *role, fl_syntax *syntax,
                        fitline_error *error);

/* The bottom of a chain of left operands; climb back through `parent`. */
fl_node *fl_leftmost(const fl_node *node);
const fl_node *fl_ungrouped(const fl_node *node);
bool fl_node_is(const fl_node *node, fl_node_kind kind, const char *text);
size_t fl_argument_count(const fl_node *call);

/* Calls `visit` on each name, from left to right. */
fitline_status fl_each_name(const fl_node *node, fitline_status (*visit)(void *context, fl_node *name),
                            void *context);

/* Appends the node in one canonical spelling, spaced as R does, that parses back to the same tree. */
void fl_text_add_node(fl_text *text, const fl_node *node);

/* Adds to the message in `error` the source, with a mark under `offset`. */
void fl_point_at(const fl_syntax *syntax, size_t offset, fitline_error *error);
#define fl_syntax_fail(syntax, offset, error, status, ...)                                                   \
    (fl_explain(error, __VA_ARGS__), fl_point_at(syntax, offset, error), (status))

#endif
