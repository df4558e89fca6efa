/* Matches levels that come from different tables. */
#include "data/cell.h"
#include "formula/design.h"

typedef struct {
    bool has_others;   /* than TRUE and FALSE */
    bool is_ambiguous; /* one of them has two spellings */
} truth_spellings;

static truth_spellings find_spellings(fl_levels *levels) {
    size_t counts[2] = {0}, count = fl_levels_count(levels);
    for (size_t code = 0; code < count; code++) {
        const fl_name *name = &fl_levels_names(levels)[code];
        bool truth;
        if (fl_read_truth((fl_cell){name->text, name->size, false}, &truth))
            counts[truth]++;
    }
    return (truth_spellings){.has_others = counts[false] + counts[true] != count,
                             .is_ambiguous = counts[false] > 1 || counts[true] > 1};
}

void fl_accept_any_truths(const fl_factor *factor) {
    if (factor->text_input == FL_NONE || fl_levels_count(factor->levels) > 2)
        return;
    truth_spellings found = find_spellings(factor->levels);
    if (!found.has_others && !found.is_ambiguous)
        fl_levels_unify_truths(factor->levels);
}

fitline_status fl_reconcile_levels(const fl_factor *into, const fl_factor *from, fitline_error *error) {
    truth_spellings ours = find_spellings(into->levels), theirs = find_spellings(from->levels);
    bool is_ambiguous = ours.is_ambiguous || theirs.is_ambiguous;
    bool is_logical = fl_levels_unifies_truths(into->levels) || fl_levels_unifies_truths(from->levels);
    if (is_logical && is_ambiguous)
        return fl_fail(
            error, FITLINE_BAD_DATA,
            "%s is logical in some moments, and in others has TRUE or FALSE in several letter cases as "
            "different levels; spell them alike, and make those again",
            fl_show(into->label).text);
    if (is_logical || !(is_ambiguous || ours.has_others || theirs.has_others))
        fl_levels_unify_truths(into->levels);
    return fl_levels_copy_order(into->levels, from->levels, error);
}
