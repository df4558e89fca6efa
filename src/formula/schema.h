/* A formula bound to named columns: what to read, what to compute from it, and the terms.
 *
 * A term such as log(x):g is a product of parts. A part is a power or polynomial of a variable (an
 * expression that gives numbers), or the contrasts of a factor. */
#ifndef FL_SCHEMA_H
#define FL_SCHEMA_H

#include "base/limits.h"
#include "data/table.h"
#include "expr/program.h"

#define FL_NONE SIZE_MAX

/* What a field or a variable is needed for. */
enum {
    FL_PREDICTS = 1,
    FL_RESPONDS = 2,
    FL_WEIGHS = 4,
    FL_FILTERS = 8,
    FL_DIVIDES = 16,
    FL_GROUPS = 32,
    FL_INSTRUMENTS = 64,
    FL_LEARNS = 128 /* a statistic is taken of it */
};

/* A key is a column, or a crossing of columns, that divides the rows into sets, and gives no column of the
 * design. */
enum {
    FL_GROUP_KEY,
    FL_CLUSTER_KEY,
    FL_SECOND_CLUSTER_KEY,
    FL_FOLD_KEY,
    FL_ABSORBED_KEY, /* the first of them */
    FL_KEY_COUNT = FL_ABSORBED_KEY + FL_MAX_ABSORBED
};

/* As sets of bits. */
enum {
    FL_CLUSTER_KEYS = 1 << FL_CLUSTER_KEY | 1 << FL_SECOND_CLUSTER_KEY,
    FL_ABSORBED_KEYS = (1 << FL_KEY_COUNT) - (1 << FL_ABSORBED_KEY)
};

/* A statistic of the rows that a model was fitted to. */
typedef struct {
    const char *label;
    const double *values;
    size_t count;
} fl_learnt_values;

typedef struct {
    const fl_learnt_values *items;
    size_t count;
} fl_learnt;

/* What the left side of a formula may be. */
typedef enum {
    FL_LINEAR_RESPONSE, /* numbers, or several in cbind(), from which any offset is taken away */
    FL_LINKED_RESPONSE, /* one column of numbers as they are, since the offset is on the scale of a link */
    FL_BINARY_RESPONSE, /* the same, or a factor, or cbind(successes, failures) */
    FL_CLASS_RESPONSE   /* a factor, even of numbers */
} fl_response_form;

/* All that is needed to bind the same schema again. */
typedef struct {
    const char *formula;
    const char *weights, *where; /* may be NULL; the weights are a column's name or else an expression */
    const fl_column *columns;    /* those that the above refer to */
    size_t column_count;
    const char *by, *folds, *clusters[2]; /* may be NULL */
    const char **parameters; /* if there are any, the right side is a curve in them, and has no terms */
    size_t parameter_count;
    const char *panel; /* UNIT,TIME; may be NULL */
    fl_learnt learnt;
    fl_response_form response_form;
} fl_spec;

typedef struct {
    uint32_t code;
    const char *key; /* that its other spellings share; NULL if only its own will do */
} fl_compared_text;

typedef struct {
    const char *name;   /* the column's, or one such as lag(x, 2) */
    const char *source; /* NULL, or the column that it is made from, where a table has none of its own name */
    fl_field field;
    unsigned uses;
    size_t readers;          /* how many factors, keys and expressions read it */
    fl_compared_text *texts; /* that the condition compares it with */
    size_t text_count, text_capacity;
    fl_spelling_rule spelling_rule;
} fl_input;

typedef struct {
    const char *label;
    fl_program program; /* its inputs are the schema's */
    unsigned uses;
    int orthogonal_degree; /* the highest that poly() asks of it, or 0 */
} fl_variable;

typedef struct {
    const char *label;
    size_t text_input; /* FL_NONE if its levels are the values of `program` */
    fl_program program;
    bool is_declared;                /* with factor(), so that it is never taken for an identifier */
    bool keeps_spellings;            /* with factor() or as a key, so that Seoul and seoul stay apart */
    bool is_instrument, is_response; /* and nothing else, so that predictions do not read it */
    fl_levels *levels;
    const uint32_t *interval_codes; /* of cut(): the level of each value of `program`, from 1 */
    struct fl_crossing *crossing;   /* of a key such as a:b, which has neither an input nor a program */
} fl_factor;

static inline bool fl_merges_spellings(const fl_factor *factor) {
    if (factor->text_input == FL_NONE || factor->keeps_spellings)
        return false;
    size_t declared;
    fl_levels_declared(factor->levels, &declared);
    return declared == 0;
}

typedef enum { FL_POWER, FL_RAW_POLYNOMIAL, FL_ORTHOGONAL_POLYNOMIAL, FL_SPLINE, FL_CONTRASTS } fl_part_kind;

/* Whether a factor's baseline has a column. */
typedef enum { FL_AS_MARGINS_NEED, FL_WITHOUT_BASELINE, FL_WITH_BASELINE } fl_baseline_rule;

typedef struct {
    const char *label;
    fl_part_kind kind;
    fl_baseline_rule baseline_rule;
    bool is_period;      /* the first argument of i() */
    const fl_node *base; /* the expression of its variable or factor */
    bool is_declared, keeps_spellings;
    int degree;            /* 1 for a spline */
    size_t width;          /* of a spline, which has a variable for each column, from `index` on */
    const char *reference; /* the baseline that relevel() asks for */
    size_t index;          /* of its variable or factor */
} fl_part;

/* Column `choice`, from 1, of a numeric part is of this variable and this degree. */
static inline size_t fl_part_variable(const fl_part *part, size_t choice) {
    return part->kind == FL_SPLINE ? part->index + choice - 1 : part->index;
}

static inline size_t fl_part_degree(const fl_part *part, size_t choice) {
    return part->kind == FL_SPLINE ? 1 : choice;
}

enum { FL_LEARNT_MEAN, FL_LEARNT_SD, FL_LEARNT_ROWS, FL_LEARNT_MOMENTS };

/* Some quantiles of an expression or, if it has no probabilities, its moments. */
typedef struct {
    const char *label, *of;
    fl_program program;
    const double *probabilities;
    size_t count;
    double low, high; /* other values do not count */
    bool is_due;      /* it has yet to be learnt, and all that it rests on is known */
} fl_statistic;

/* A row lacks a value if the argument of a cut() is outside its breaks. */
typedef struct {
    fl_program program; /* gives 1 if so */
    unsigned uses;
} fl_bounds;

/* The intercept is the term of no parts. */
typedef struct {
    uint32_t count;
    uint32_t parts[FL_MAX_INTERACTION]; /* in order of first appearance in the formula */
    uint32_t every_level;               /* a bit for each of them that keeps its baseline */
} fl_term;

typedef struct {
    const char *label;
    size_t variable; /* the response less the offset */
} fl_response;

/* A part of a curve with no parameter that may be infinite, such as log(dose). */
typedef struct {
    const char *label;
    fl_program program; /* its inputs are numbered as the curve's */
} fl_derived_column;

/* The parts of a curve that hold no parameter are its columns, which are computed once. */
typedef struct {
    fl_program program; /* its inputs are the parameters, the columns that are read, and those derived */
    size_t *variables;  /* for each column that is read */
    fl_derived_column *derived;
    size_t read_count, derived_count;
} fl_curve_form;

static inline size_t fl_curve_column_count(const fl_curve_form *curve) {
    return curve->read_count + curve->derived_count;
}

/* Variables and factors are sorted by label, so that the same model in other words has the same moments. */
typedef struct {
    fl_spec spec;
    fl_input *inputs;
    fl_variable *variables;
    fl_factor *factors;
    fl_part *parts;
    fl_term *terms;
    fl_response *responses;
    size_t input_count, variable_count, factor_count, part_count, term_count, response_count;
    bool has_intercept;
    size_t absorbed_count;
    /* The instrumented terms follow the intercept. The instruments lie past the last term, and count among
     * the terms only after fl_schema_join_instruments. */
    size_t instrumented_count, instrument_count;
    bool has_joined_instruments;
    size_t offset;                /* a variable, or FL_NONE */
    size_t failures;              /* likewise, of cbind(successes, failures) */
    size_t class_part;            /* of a response that is a factor, whose variable is then 0; or FL_NONE */
    fl_program weights, where;    /* each has no steps if there is none */
    fl_factor keys[FL_KEY_COUNT]; /* the label is NULL for one that there is not */
    fl_curve_form curve;          /* if the specification has parameters */
    fl_statistic *statistics;
    fl_bounds *bounds;
    size_t statistic_count, bounds_count;
    /* Some statistic is not in the specification. Rows can then be chosen, but have no variables or factors.
     */
    bool is_unlearnt, has_unlearnt_weights;
    bool has_lags;
    const char *panel_names[FL_MAX_PANEL_COLUMNS];
    fl_panel_keys panel; /* its columns are found by those names, for each table */
} fl_schema;

/* Binds the formula and options of `wanted` to the columns of `data`, or to its own if `data` is NULL.
 * A NULL formula fits the last column on the others. */
fitline_status fl_schema_create(fl_arena *arena, const fl_spec *wanted, const fitline_data *data,
                                fl_schema *schema, fitline_error *error);

/* Makes the instruments terms too, as the joint moments of both stages need. */
static inline void fl_schema_join_instruments(fl_schema *schema) {
    schema->term_count += schema->has_joined_instruments ? 0 : schema->instrument_count;
    schema->has_joined_instruments = true;
}

/* Binds the specification of one group, with what it learnt, to read the same cells as `shared` does. */
fitline_status fl_schema_create_beside(fl_arena *arena, const fl_spec *spec, const fl_schema *shared,
                                       fl_schema *schema, fitline_error *error);

static inline void fl_schema_part_instruments(fl_schema *schema) {
    schema->term_count -= schema->has_joined_instruments ? schema->instrument_count : 0;
    schema->has_joined_instruments = false;
}

/* Checks all that can be checked without columns. */
fitline_status fl_spec_check(const fl_spec *spec, fitline_error *error);
fl_spec fl_spec_copy(fl_arena *arena, const fl_spec *spec);

/* A copy with only the `leading` terms and those whose columns depend on the data, through levels or
 * orthogonal polynomials, and with a response that is a factor as one more. NULL when memory runs out. */
fl_schema *fl_coded_terms(fl_arena *arena, const fl_schema *schema, size_t leading);

static inline bool fl_is_weighted(const fl_schema *schema) {
    return schema->weights.count > 0;
}

static inline const fl_part *fl_term_part(const fl_schema *schema, const fl_term *term, size_t place) {
    return &schema->parts[term->parts[place]];
}

/* The input that a program merely passes on, or FL_NONE. */
static inline size_t fl_bare_input(const fl_program *program) {
    return program->count == 1 && program->steps[0].op == FL_OP_INPUT ? program->steps[0].input : FL_NONE;
}

#endif
