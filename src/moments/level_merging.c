#include "moments/level_merging.h"

#include <math.h>
#include <string.h>

#include "base/quoting.h"
#include "base/unicode.h"
#include "data/spellings.h"

enum { MOST_WARNINGS = 10 };

/* The spellings that share a key. */
typedef struct {
    uint32_t commonest, other; /* codes; `other` is the first in order of the rest that occur */
    size_t count;              /* that occur */
    bool case_matters;
} spellings;

typedef struct {
    fl_arena *arena;
    const fl_factor *factor;
    const fl_name *names;
    size_t count;
    double *weights; /* of the rows of each code */
    uint32_t *keys;  /* for each code, its place in `sets` */
    spellings *sets;
} merging;

static void add_weights(const fl_sums *sums, size_t factor, double *weights) {
    const fl_basis *basis = sums->basis;
    for (const fl_group *group = basis->groups; group < basis->groups + basis->group_count; group++)
        for (size_t i = 0; i < group->factors.count; i++) {
            if (group->factors.factors[i] != factor)
                continue;
            const fl_cell_sums *cells = &sums->cells[group->own_cells];
            for (size_t record = 0; record < cells->count; record++)
                weights[fl_cell_sums_key(cells, record)[i]] +=
                    ldexp(fl_cell_sums_record(cells, record).hi[0], sums->weight_exponent);
            return;
        }
}

static bool precedes(const merging *m, uint32_t a, uint32_t b) {
    return m->weights[a] != m->weights[b] ? m->weights[a] > m->weights[b]
                                          : strcmp(m->names[a].text, m->names[b].text) < 0;
}

static void add_spelling(const merging *m, spellings *set, uint32_t code) {
    set->case_matters |= !fl_has_plain_case(m->names[code].text);
    uint32_t loser = code;
    if (set->count == 0 || precedes(m, code, set->commonest)) {
        loser = set->commonest;
        set->commonest = code;
    }
    if (set->count == 1 || (set->count > 1 && precedes(m, loser, set->other)))
        set->other = loser;
    set->count++;
}

/* Returns whether any spellings are to be merged. */
static bool find_sets(const merging *m) {
    fl_names keys = {.arena = m->arena};
    bool has_word = false, has_set = false;
    for (uint32_t code = 0; code < m->count; code++) {
        const char *key = fl_spelling_key(m->arena, m->names[code].text);
        if (!key || (m->keys[code] = fl_names_add(&keys, key, strlen(key))) == FL_NO_NAME)
            return false;
        if (!(m->weights[code] > 0))
            continue;
        has_word = has_word || fl_is_word_long(m->names[code].text);
        add_spelling(m, &m->sets[m->keys[code]], code);
    }
    for (size_t key = 0; key < keys.count; key++)
        has_set |= m->sets[key].count > 1 && !m->sets[key].case_matters;
    return has_word && has_set;
}

/* In the order of the names, since that of the codes depends on the threads. */
static void warn(const merging *m, fl_warnings *warnings) {
    const char *last = "";
    for (size_t warned = 0; warned < MOST_WARNINGS; warned++) {
        const spellings *next = NULL;
        for (const spellings *set = m->sets; set < m->sets + m->count; set++) {
            const char *name = m->names[set->commonest].text;
            if (set->count > 1 && !set->case_matters && strcmp(name, last) > 0 &&
                (!next || strcmp(name, m->names[next->commonest].text) < 0))
                next = set;
        }
        if (!next)
            return;
        last = m->names[next->commonest].text;
        fl_warn(
            warnings,
            "in %s, \"%s\"%s read as \"%s\", which differs only in letter case, width or a final full stop; "
            "factor() keeps spellings apart",
            fl_show(m->factor->label).text, fl_show(m->names[next->other].text).text,
            next->count > 2 ? " and other spellings were" : " was", fl_show(last).text);
    }
}

static fitline_status merge_factor(merging *m, size_t index, fl_sums_list parts, fl_sums_list others,
                                   fl_warnings *warnings, fitline_error *error) {
    m->weights = FL_NEW(m->arena, double, m->count);
    m->keys = FL_NEW(m->arena, uint32_t, m->count);
    m->sets = FL_NEW(m->arena, spellings, m->count);
    FL_TRY(fl_arena_status(m->arena, error));
    for (size_t i = 0; i < parts.count; i++)
        if (parts.items[i].basis)
            add_weights(&parts.items[i], index, m->weights);
    if (!find_sets(m))
        return fl_arena_status(m->arena, error);
    warn(m, warnings);
    uint32_t *merged = m->keys;
    for (uint32_t code = 0; code < m->count; code++) {
        const spellings *set = &m->sets[m->keys[code]];
        merged[code] = set->count > 0 && !set->case_matters && fl_has_plain_case(m->names[code].text)
                           ? set->commonest
                           : code;
    }
    FL_TRY(fl_levels_merge(m->factor->levels, merged, error));
    for (size_t i = 0; i < parts.count + others.count; i++) {
        fl_sums *sums = i < parts.count ? &parts.items[i] : &others.items[i - parts.count];
        if (sums->basis)
            FL_TRY(fl_sums_recode(sums, index, merged, error));
    }
    return fl_arena_status(warnings->arena, error);
}

fitline_status fl_merge_spellings(const fl_schema *schema, fl_sums_list parts, fl_sums_list others,
                                  fl_warnings *warnings, fitline_error *error) {
    for (size_t f = 0; f < schema->factor_count; f++) {
        const fl_factor *factor = &schema->factors[f];
        if (!fl_merges_spellings(factor))
            continue;
        fl_arena arena = {0};
        merging m = {.arena = &arena,
                     .factor = factor,
                     .names = fl_levels_names(factor->levels),
                     .count = fl_levels_count(factor->levels)};
        fitline_status status = merge_factor(&m, f, parts, others, warnings, error);
        fl_arena_free(&arena);
        FL_TRY(status);
    }
    return FITLINE_OK;
}
