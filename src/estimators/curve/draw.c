/* Dimensional analysis by sampling. A formula says how large its parts must be: the terms of a sum are of
 * like size or cancel somewhere, the argument of exp is of order one, and the whole is near the response. The
 * walk carries such a target down from the result, through operands whose values it knows on a few rows, to
 * each parameter. So in k * (year - mid), mid falls among the years and k near the reciprocal of their range.
 *
 * The odds below only steer the effort: every choice is drawn often, and the caller keeps what fits. */
#include "estimators/curve/draw.h"

#include "base/random.h"

/* The probe rows: the ends of one column's range, a high and a low response, and the rest at random. */
enum { PROBE_LEAST, PROBE_GREATEST, PROBE_PEAK, PROBE_TROUGH, PROBES = 8 };
/* A peak is the highest of this many rows, and so is found even if it covers a small part of the range. */
enum { PEAK_CONTEST = 24 };
/* The walk recurses once for each step. In a longer formula the parameters are merely of order one. */
enum { MOST_WALKED_STEPS = 2048 };

typedef struct {
    double value;  /* NaN if any will do */
    bool is_angle; /* then `value` is how far the part turns over the rows */
} target;

static const target FREE = {NAN, false};

typedef struct {
    bool has_column, has_linear, has_unset;
    double values[PROBES];
} part;

struct fl_draw {
    const fl_curve_rows *rows;
    const fl_instruction *steps;
    const bool *is_linear;
    fl_random random;
    size_t (*ends)[2]; /* each column's rows of the least and the greatest finite value */
    size_t probes[PROBES];
    part *parts; /* one for each step */
    double *point;
};

static bool chance(fl_draw *d, double probability) {
    return fl_random_share(&d->random) < probability;
}

static double log_uniform(fl_draw *d, double low, double high) {
    return low * pow(high / low, fl_random_share(&d->random));
}

/* Now and then far from one, as the exponent of a narrow peak or of a slow decay is. */
static double order_one(fl_draw *d) {
    return chance(d, 0.75) ? log_uniform(d, 0.1, 20) : log_uniform(d, 1e-3, 1e4);
}

static double either_sign(fl_draw *d, double value) {
    return chance(d, 0.5) ? value : -value;
}

/* People write formulas so that most parameters are positive. */
static double usual_sign(fl_draw *d, double value) {
    return chance(d, 0.75) ? value : -value;
}

static double value_or_order_one(fl_draw *d, target wanted) {
    return isfinite(wanted.value) ? wanted.value : usual_sign(d, order_one(d));
}

/* The value on some probe row where it is finite and not 0. */
static double typical(fl_draw *d, const double *values) {
    size_t first = fl_random_below(&d->random, PROBES);
    for (size_t i = 0; i < PROBES; i++)
        if (isnormal(values[(first + i) % PROBES]))
            return values[(first + i) % PROBES];
    return 1;
}

static double range_of(const double *values) {
    double least = INFINITY, greatest = -INFINITY;
    for (size_t i = 0; i < PROBES; i++)
        if (isfinite(values[i])) {
            least = fl_smaller(values[i], least);
            greatest = fl_larger(values[i], greatest);
        }
    return greatest > least ? greatest - least : 0;
}

/* The factor that brings either the values or their range to the target. For calendar years only the range
 * means anything, and for doses over many decades only the values. */
static double factor_for(fl_draw *d, const double *values, target wanted) {
    double size = typical(d, values), range = range_of(values);
    if (range > 0 && (wanted.is_angle || chance(d, 0.4)))
        size = copysign(range, size);
    return value_or_order_one(d, wanted) / size;
}

static void walk(fl_draw *d, size_t step, target wanted);

/* Which operand to settle first: one with nothing to draw, else one with no linear parameter (which can take
 * up any scale), else one with data. */
static bool settles_b_first(fl_draw *d, const fl_instruction *step) {
    const part *a = &d->parts[step->a], *b = &d->parts[step->b];
    if (a->has_unset != b->has_unset)
        return a->has_unset;
    if (a->has_linear != b->has_linear)
        return a->has_linear;
    if (a->has_column != b->has_column)
        return b->has_column;
    return chance(d, 0.5);
}

/* A term to add to `known`: it completes the target, cancels `known` near some row, or is of its size. */
static double other_term(fl_draw *d, const double *known, target wanted) {
    double value = typical(d, known), range = range_of(known);
    if (wanted.is_angle)
        return M_PI * fl_random_signed(&d->random);
    if (isfinite(wanted.value) && chance(d, 0.6))
        return wanted.value - value;
    if (range > 0 && chance(d, 0.6))
        return either_sign(d, range * log_uniform(d, 1e-3, 2)) - value;
    return usual_sign(d, value * (chance(d, 0.5) ? order_one(d) : 1 / order_one(d)));
}

/* Of a + sign b. */
static void walk_sum(fl_draw *d, const fl_instruction *step, double sign, target wanted) {
    bool is_b_first = settles_b_first(d, step);
    size_t first = is_b_first ? step->b : step->a, second = is_b_first ? step->a : step->b;
    double first_sign = is_b_first ? sign : 1, second_sign = is_b_first ? 1 : sign;
    if (wanted.is_angle && !d->parts[first].has_column && d->parts[second].has_column) {
        walk(d, first, FREE);
        walk(d, second, wanted);
        return;
    }
    target share = wanted;
    if (!wanted.is_angle)
        share.value *= first_sign * usual_sign(d, log_uniform(d, 0.1, 2));
    walk(d, first, share);
    double known[PROBES];
    for (size_t i = 0; i < PROBES; i++)
        known[i] = first_sign * d->parts[first].values[i];
    walk(d, second, (target){second_sign * other_term(d, known, wanted), false});
}

static void walk_product(fl_draw *d, const fl_instruction *step, target wanted) {
    bool is_b_first = settles_b_first(d, step), is_ratio = step->op == FL_OP_DIVIDE;
    size_t first = is_b_first ? step->b : step->a, second = is_b_first ? step->a : step->b;
    walk(d, first, FREE);
    double known[PROBES];
    for (size_t i = 0; i < PROBES; i++)
        known[i] = is_ratio && is_b_first ? 1 / d->parts[first].values[i] : d->parts[first].values[i];
    if (!isfinite(wanted.value) && d->parts[second].has_column) {
        walk(d, second, FREE);
        return;
    }
    double factor = factor_for(d, known, wanted);
    walk(d, second,
         (target){is_ratio && !is_b_first ? 1 / factor : factor,
                  wanted.is_angle && !d->parts[first].has_column});
}

/* The exponent of e^exponent: the target's logarithm, or of order one if it varies over the rows. */
static double natural_exponent(fl_draw *d, size_t exponent, target wanted) {
    if (isnormal(wanted.value) && (!d->parts[exponent].has_column || chance(d, 0.3)))
        return log(fabs(wanted.value));
    return either_sign(d, order_one(d));
}

static void walk_power(fl_draw *d, const fl_instruction *step, target wanted) {
    const part *base = &d->parts[step->a], *exponent = &d->parts[step->b];
    if (!base->has_unset && !base->has_column) {
        walk(d, step->a, FREE);
        walk(d, step->b, (target){natural_exponent(d, step->b, wanted) / log(base->values[0]), false});
        return;
    }
    walk(d, step->b, (target){usual_sign(d, log_uniform(d, 0.2, 8)), false});
    if (exponent->has_column)
        wanted.value = exp(factor_for(d, exponent->values, (target){either_sign(d, order_one(d)), false}));
    else
        wanted.value = pow(fabs(wanted.value), 1 / exponent->values[0]);
    walk(d, step->a, (target){wanted.value, false});
}

/* What a function's argument should be. */
static target argument_for(fl_draw *d, const fl_instruction *step, target wanted) {
    switch (step->op) {
    case FL_OP_NEGATE:
        return (target){-wanted.value, wanted.is_angle};
    case FL_OP_EXP:
    case FL_OP_EXPM1:
        return (target){natural_exponent(d, step->a, wanted), false};
    case FL_OP_LOG:
        return (target){exp(wanted.value), false};
    case FL_OP_LOG2:
        return (target){exp2(wanted.value), false};
    case FL_OP_LOG10:
        return (target){pow(10, wanted.value), false};
    case FL_OP_LOG1P:
        return (target){expm1(wanted.value), false};
    case FL_OP_SQRT:
        return (target){wanted.value * wanted.value, false};
    case FL_OP_SIN:
    case FL_OP_COS: /* up to half a turn for each row, past which frequencies have aliases */
        return (target){log_uniform(d, 1, M_PI * (double)d->rows->rows.rows), true};
    case FL_OP_TAN:
    case FL_OP_ATAN:
    case FL_OP_TANH:
        return (target){either_sign(d, order_one(d)), false};
    default:
        return wanted;
    }
}

static void walk_operands(fl_draw *d, const fl_instruction *step, target wanted) {
    bool is_choice = step->op == FL_OP_MIN || step->op == FL_OP_MAX;
    const part *a = &d->parts[step->a], *b = &d->parts[step->b];
    if (fl_operations[step->op].operands == 1) {
        walk(d, step->a, argument_for(d, step, wanted));
    } else if (step->op == FL_OP_ADD || step->op == FL_OP_SUBTRACT) {
        walk_sum(d, step, step->op == FL_OP_ADD ? 1 : -1, wanted);
    } else if (step->op == FL_OP_MULTIPLY || step->op == FL_OP_DIVIDE) {
        walk_product(d, step, wanted);
    } else if (step->op == FL_OP_POWER) {
        walk_power(d, step, wanted);
    } else if (step->op >= FL_OP_LESS ||
               (is_choice && ((a->has_column && !a->has_unset) || (b->has_column && !b->has_unset)))) {
        walk_sum(d, step, -1, FREE); /* a threshold matters where the two sides cross */
    } else {
        walk(d, step->a, wanted);
        walk(d, step->b, wanted);
    }
}

static double input_at(fl_draw *d, size_t input, size_t probe, target wanted) {
    size_t size = d->rows->size;
    if (input >= size)
        return fl_matrix_column(&d->rows->rows, 1 + input - size)[d->probes[probe]];
    if (isnan(d->point[input]))
        d->point[input] = value_or_order_one(d, wanted);
    return d->point[input];
}

/* Draws the parameters under the step, and leaves its values on the probe rows. */
static void walk(fl_draw *d, size_t step, target wanted) {
    const fl_instruction *own = &d->steps[step];
    double *values = d->parts[step].values;
    if (fl_operations[own->op].operands == 0) {
        for (size_t i = 0; i < PROBES; i++)
            values[i] = own->op == FL_OP_INPUT ? input_at(d, own->input, i, wanted) : own->constant;
        return;
    }
    walk_operands(d, own, wanted);
    fl_operations[own->op].apply(PROBES, d->parts[own->a].values, d->parts[own->b].values, values);
}

static void classify_parts(fl_draw *d) {
    for (size_t i = 0; i < d->rows->program->count; i++) {
        const fl_instruction *step = &d->steps[i];
        part *own = &d->parts[i];
        const part *a = &d->parts[step->a], *b = &d->parts[step->b];
        if (step->op == FL_OP_INPUT) {
            own->has_column = step->input >= d->rows->size;
            own->has_linear = !own->has_column && d->is_linear[step->input];
            own->has_unset = !own->has_column && isnan(d->point[step->input]);
        } else if (step->op != FL_OP_CONSTANT) {
            own->has_column = a->has_column || b->has_column;
            own->has_linear = a->has_linear || b->has_linear;
            own->has_unset = a->has_unset || b->has_unset;
        }
    }
}

static void choose_probes(fl_draw *d) {
    const fl_matrix *rows = &d->rows->rows;
    const double *response = fl_matrix_column(rows, 0);
    size_t *probes = d->probes, columns = d->rows->column_count;
    for (size_t i = 0; i < PROBES; i++)
        probes[i] = fl_random_below(&d->random, rows->rows);
    for (size_t i = 1; i < PEAK_CONTEST; i++) {
        size_t row = fl_random_below(&d->random, rows->rows);
        probes[PROBE_PEAK] = response[row] > response[probes[PROBE_PEAK]] ? row : probes[PROBE_PEAK];
        probes[PROBE_TROUGH] = response[row] < response[probes[PROBE_TROUGH]] ? row : probes[PROBE_TROUGH];
    }
    size_t column = columns > 1 ? 1 + fl_random_below(&d->random, columns - 1) : 0;
    probes[PROBE_LEAST] = d->ends[column][0];
    probes[PROBE_GREATEST] = d->ends[column][1];
}

void fl_draw_point(fl_draw *d, double *point) {
    size_t steps = d->rows->program->count;
    d->point = point;
    choose_probes(d);
    if (steps <= MOST_WALKED_STEPS) {
        classify_parts(d);
        walk(d, steps - 1, (target){fl_matrix_column(&d->rows->rows, 0)[d->probes[PROBES - 1]], false});
    }
    for (size_t j = 0; j < d->rows->size; j++)
        input_at(d, j, 0, FREE);
}

static void find_ends(const double *values, size_t count, size_t ends[2]) {
    for (size_t row = 0; row < count; row++) {
        if (!isfinite(values[row]))
            continue;
        if (!isfinite(values[ends[0]]) || values[row] < values[ends[0]])
            ends[0] = row;
        if (!isfinite(values[ends[1]]) || values[row] > values[ends[1]])
            ends[1] = row;
    }
}

fitline_status fl_draw_create(fl_arena *arena, const fl_curve_rows *rows, const bool *is_linear,
                              uint64_t stream, fl_draw **out, fitline_error *error) {
    fl_draw *d = *out = FL_NEW(arena, fl_draw, 1);
    if (!d)
        return fl_no_memory(error);
    *d = (fl_draw){.rows = rows,
                   .steps = rows->program->steps,
                   .is_linear = is_linear,
                   .random = {.purpose = FL_FOR_STARTS, .stream = stream},
                   .ends = fl_arena_allocate(arena, rows->column_count, sizeof *d->ends),
                   .parts = FL_NEW(arena, part, rows->program->count)};
    FL_TRY(fl_arena_status(arena, error));
    for (size_t column = 0; column < rows->column_count; column++)
        find_ends(fl_matrix_column(&rows->rows, column), rows->rows.rows, d->ends[column]);
    return FITLINE_OK;
}
