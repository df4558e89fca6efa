#include "formula/compared_texts.h"

#include "base/quoting.h"
#include "base/unicode.h"
#include "data/spellings.h"

struct fl_alias {
    uint32_t code, text_code;
};

static bool has_declared_levels(const fl_input *input) {
    size_t count;
    fl_levels_declared(input->field.levels, &count);
    return count > 0;
}

/* The first text of the condition that a level is another spelling of; NULL if the level is itself one. */
static const fl_compared_text *find_text(const fl_input *input, uint32_t code, const char *name,
                                         bool *has_failed) {
    const fl_compared_text *found = NULL;
    for (const fl_compared_text *text = input->texts; text < input->texts + input->text_count; text++) {
        if (text->code == code)
            return NULL;
        if (!found && text->key && fl_has_spelling_key(name, text->key, has_failed))
            found = text;
    }
    return found;
}

static bool is_alias(const fl_compared_text *text, const char *name, fl_spelling_rule rule) {
    bool is_merged = rule == FL_SPELLINGS_GUESSED ? fl_is_word_long(text->key) : rule == FL_SPELLINGS_MERGED;
    return is_merged && fl_has_plain_case(name);
}

void fl_find_aliases(fl_arena *arena, const fl_input *input, fl_spelling_rule rule, fl_aliases *aliases) {
    size_t count = has_declared_levels(input) ? 0 : fl_levels_count(input->field.levels);
    for (; aliases->levels_seen < count; aliases->levels_seen++) {
        uint32_t code = (uint32_t)aliases->levels_seen;
        const char *name = fl_levels_name(input->field.levels, code);
        const fl_compared_text *text = find_text(input, code, name, &arena->failed);
        if (text && is_alias(text, name, rule) &&
            FL_RESERVE(arena, aliases->items, aliases->capacity, aliases->count + 1))
            aliases->items[aliases->count++] = (struct fl_alias){code, text->code};
    }
}

void fl_resolve_aliases(const fl_aliases *aliases, double *codes, size_t count) {
    for (size_t i = 0; i < aliases->count; i++) {
        double code = aliases->items[i].code, text_code = aliases->items[i].text_code;
        for (size_t row = 0; row < count; row++)
            codes[row] = codes[row] == code ? text_code : codes[row];
    }
}

static fl_column *column_of(const fl_input *input, const fitline_data *data) {
    size_t column = fl_data_find(data, input->source ? input->source : input->name);
    return column < FL_SEVERAL_COLUMNS ? &data->columns[column] : NULL;
}

fl_spelling_rule fl_spelling_rule_of(const fl_input *input, const fitline_data *data) {
    const fl_column *column = column_of(input, data);
    return column && column->spelling_rule != FL_SPELLINGS_GUESSED ? column->spelling_rule
                                                                   : input->spelling_rule;
}

/* What the levels of one input show of the spellings of the condition's texts. */
typedef struct {
    bool has_word, case_matters, has_failed;
    size_t spellings, aliases; /* how many there are, and how many the pass took for the text */
    const char *first, *text;  /* the first in order, since codes depend on the threads */
} findings;

static findings look_over(const fl_input *input, fl_spelling_rule rule) {
    const fl_name *names = fl_levels_names(input->field.levels);
    size_t count = has_declared_levels(input) ? 0 : fl_levels_count(input->field.levels);
    findings found = {0};
    for (uint32_t code = 0; code < count; code++) {
        const char *name = names[code].text;
        const fl_compared_text *text = find_text(input, code, name, &found.has_failed);
        found.has_word = found.has_word || fl_is_word_long(name);
        if (!text)
            continue;
        found.case_matters |= !fl_has_plain_case(name);
        found.spellings++;
        found.aliases += is_alias(text, name, rule);
        if (!found.first || strcmp(name, found.first) < 0) {
            found.first = name;
            found.text = names[text->code].text;
        }
    }
    return found;
}

static void warn(const fl_input *input, const findings *found, fl_warnings *warnings) {
    fl_shown label = fl_show_name(input->name);
    if (found->aliases == 0)
        fl_warn(
            warnings,
            "the condition tells \"%s\" from \"%s\", since letter case seems to have a meaning in %s; if it "
            "has none, compare tolower(%s)",
            fl_show(found->first).text, fl_show(found->text).text, label.text, label.text);
    else
        fl_warn(
            warnings,
            "in the condition, \"%s\"%s read as \"%s\", which differs only in letter case, width or a final "
            "full stop; to keep spellings apart, compare factor(%s)",
            fl_show(found->first).text, found->aliases > 1 ? " and other spellings were" : " was",
            fl_show(found->text).text, label.text);
}

fitline_status fl_review_aliases(const fl_schema *schema, fitline_data *data, fl_warnings *warnings,
                                 bool *was_retyped, fitline_error *error) {
    for (const fl_input *input = schema->inputs; input && input < schema->inputs + schema->input_count;
         input++) {
        if (input->text_count == 0)
            continue;
        fl_spelling_rule rule = fl_spelling_rule_of(input, data);
        findings found = look_over(input, rule);
        if (found.has_failed)
            return fl_no_memory(error);
        bool is_merged = found.has_word && !found.case_matters;
        fl_column *column = column_of(input, data);
        if (column && rule == FL_SPELLINGS_GUESSED && found.aliases != (is_merged ? found.spellings : 0)) {
            column->spelling_rule = is_merged ? FL_SPELLINGS_MERGED : FL_SPELLINGS_APART;
            *was_retyped = true;
        } else if (found.spellings > 0 && warnings) {
            warn(input, &found, warnings);
        }
    }
    return warnings ? fl_arena_status(warnings->arena, error) : FITLINE_OK;
}
