#include "data/levels.h"

#include <string.h>

#include "base/digits.h"
#include "base/limits.h"
#include "base/unicode.h"
#include "data/cell.h"
#include "data/spellings.h"
#include "platform/lock.h"

struct fl_levels {
    fl_arena arena;
    fl_lock lock;
    fl_names names;
    const char *truths[2]; /* the spellings of false and true, once they are unified */
    bool is_lower_case;
    uint32_t *merged;
    size_t merged_count;
    const char *const *accepted; /* levels whose other spellings are accepted */
    size_t accepted_count;
    fl_names keys;           /* of those, once a text needs them */
    const char **key_levels; /* for each key, its level; NULL if it has several */
    fl_names declared;
    const char **order; /* the declared names */
    uint32_t *ranks;    /* for each of `declared`, its place in `order` */
    size_t order_capacity, rank_capacity;
};

fl_levels *fl_levels_create(fl_arena *arena) {
    fl_levels *levels = fl_owner_create(sizeof *levels);
    if (!levels) {
        arena->failed = true;
        return NULL;
    }
    levels->lock = (fl_lock)FL_LOCK;
    levels->names.arena = levels->keys.arena = levels->declared.arena = &levels->arena;
    fl_arena_defer(arena, fl_owner_destroy, levels);
    return arena->failed ? NULL : levels;
}

static fitline_status check_code(uint32_t code, fitline_error *error) {
    if (code == FL_NO_NAME)
        return fl_no_memory(error);
    if (code >= FL_MAX_DISTINCT_TEXTS)
        return fl_fail(error, FITLINE_BAD_DATA, "there are more distinct texts than the limit of %d",
                       FL_MAX_DISTINCT_TEXTS);
    return FITLINE_OK;
}

static void index_accepted(fl_levels *levels) {
    bool has_word = false;
    levels->key_levels = FL_NEW(&levels->arena, const char *, levels->accepted_count);
    for (size_t i = 0; i < levels->accepted_count && !has_word; i++)
        has_word = fl_is_word_long(levels->accepted[i]);
    for (size_t i = 0; i < levels->accepted_count && has_word && !levels->arena.failed; i++) {
        const char *name = levels->accepted[i], *key = fl_spelling_key(&levels->arena, name);
        size_t known = levels->keys.count;
        uint32_t index = key ? fl_names_add(&levels->keys, key, strlen(key)) : FL_NO_NAME;
        if (index != FL_NO_NAME)
            levels->key_levels[index] = index == known && fl_has_plain_case(name) ? name : NULL;
    }
}

/* The level that a new text is another spelling of, or NULL. Called with the lock held. */
static const char *find_accepted(fl_levels *levels, const char *bytes, size_t size, bool *has_failed) {
    if (!levels->key_levels)
        index_accepted(levels);
    fl_arena scratch = {0};
    const char *text = fl_arena_copy(&scratch, bytes, size);
    const char *key = text && fl_has_plain_case(text) ? fl_spelling_key(&scratch, text) : NULL;
    *has_failed |= scratch.failed || levels->arena.failed;
    uint32_t index = key && !*has_failed ? fl_names_find(&levels->keys, key, strlen(key)) : FL_NO_NAME;
    fl_arena_free(&scratch);
    return index == FL_NO_NAME ? NULL : levels->key_levels[index];
}

fitline_status fl_levels_add_locked(fl_levels *levels, const char *bytes, size_t size, size_t known,
                                    uint32_t *code, fitline_error *error) {
    if (size > FL_MAX_LABEL_BYTES)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "\"%s\" is longer than a level may be (%d bytes); leave the column out",
                       fl_show_bytes(bytes, size).text, FL_MAX_LABEL_BYTES);
    bool is_ascii = fl_is_ascii(bytes, size);
    if (!is_ascii && !fl_is_utf8(bytes, size))
        return fl_fail(error, FITLINE_BAD_DATA, "\"%s\" is not UTF-8", fl_show_bytes(bytes, size).text);
    fl_text normal = {0};
    if (!is_ascii) {
        fl_text_add_normal(&normal, bytes, size, FL_COMPOSED);
        bytes = normal.bytes;
        size = normal.size;
    }
    fl_text lowered = {0};
    if (levels->is_lower_case) {
        fl_text_add_lower_case(&lowered, bytes, size);
        bytes = fl_text_string(&lowered);
        size = lowered.failed ? 0 : lowered.size;
    }
    bool truth;
    if (levels->truths[0] && fl_read_truth((fl_cell){bytes, size, false}, &truth) &&
        fl_names_find(&levels->names, bytes, size) == FL_NO_NAME)
        bytes = levels->truths[truth];
    const char *level =
        levels->accepted && !normal.failed && fl_names_find(&levels->names, bytes, size) == FL_NO_NAME
            ? find_accepted(levels, bytes, size, &normal.failed)
            : NULL;
    if (level) {
        bytes = level;
        size = strlen(level);
    }
    bool may_be_respelt = !is_ascii || levels->is_lower_case || levels->truths[0] || levels->accepted;
    bool is_new = levels->names.count == known && !may_be_respelt;
    *code = normal.failed || lowered.failed
                ? FL_NO_NAME
                : (is_new ? fl_names_add_new : fl_names_add)(&levels->names, bytes, size);
    fl_text_free(&normal);
    fl_text_free(&lowered);
    return check_code(*code, error);
}

void fl_levels_lock(fl_levels *levels) {
    fl_lock_acquire_spinning(&levels->lock);
}

void fl_levels_unlock(fl_levels *levels) {
    fl_lock_release(&levels->lock);
}

fitline_status fl_levels_add(fl_levels *levels, const char *bytes, size_t size, uint32_t *code,
                             fitline_error *error) {
    fl_levels_lock(levels);
    fitline_status status = fl_levels_add_locked(levels, bytes, size, 0, code, error);
    fl_levels_unlock(levels);
    return status;
}

void fl_levels_unify_truths(fl_levels *levels) {
    levels->truths[false] = "FALSE";
    levels->truths[true] = "TRUE";
    for (size_t code = 0; code < levels->names.count; code++) {
        const fl_name *name = &levels->names.entries[code];
        bool truth;
        if (fl_read_truth((fl_cell){name->text, name->size, false}, &truth))
            levels->truths[truth] = name->text;
    }
}

bool fl_levels_are_lower_case(const fl_levels *levels) {
    return levels && levels->is_lower_case;
}

void fl_levels_lower_case(fl_levels *levels) {
    levels->is_lower_case = true;
}

bool fl_levels_unifies_truths(const fl_levels *levels) {
    return levels->truths[0] != NULL;
}

fitline_status fl_levels_merge(fl_levels *levels, const uint32_t *merged, fitline_error *error) {
    uint32_t *copy = FL_NEW(&levels->arena, uint32_t, levels->names.count);
    if (!copy)
        return fl_no_memory(error);
    levels->merged = memcpy(copy, merged, levels->names.count * sizeof *copy);
    levels->merged_count = levels->names.count;
    return FITLINE_OK;
}

const uint32_t *fl_levels_merged_codes(const fl_levels *levels, const uint32_t *codes, size_t count,
                                       uint32_t *room) {
    if (!levels->merged)
        return codes;
    for (size_t row = 0; row < count; row++)
        room[row] = codes[row] < levels->merged_count ? levels->merged[codes[row]] : codes[row];
    return room;
}

fitline_status fl_levels_accept_spellings(fl_levels *levels, const char *const *names, size_t count,
                                          fitline_error *error) {
    if (levels->accepted || count == 0)
        return FITLINE_OK;
    const char **own = FL_NEW(&levels->arena, const char *, count);
    for (size_t i = 0; i < count && own; i++) {
        uint32_t code = fl_names_add(&levels->names, names[i], strlen(names[i]));
        own[i] = code == FL_NO_NAME ? NULL : levels->names.entries[code].text;
    }
    FL_TRY(fl_arena_status(&levels->arena, error));
    levels->accepted = own;
    levels->accepted_count = count;
    return FITLINE_OK;
}

/* As numbers if both are, and else by code point. */
static bool sorts_before(const fl_name *a, const fl_name *b) {
    double first, second;
    if (fl_read_number(a->text, a->size, &first) == a->size &&
        fl_read_number(b->text, b->size, &second) == b->size && first != second)
        return first < second;
    return strcmp(a->text, b->text) < 0;
}

/* Rebuilds the order from the `known` names in `old` and the new ones among `numbers`, which are places in
 * `declared`. A new name goes before the next of `numbers` that is known and not yet placed. Names that
 * neither list puts in order are merged by value, so that sorted lists give a sorted one in any sequence. */
static void merge_order(fl_levels *levels, const uint32_t *old, size_t known, const uint32_t *numbers,
                        size_t count) {
    const fl_name *names = levels->declared.entries;
    size_t placed = 0, old_placed = 0, next_new = known, seen = known;
    for (size_t i = 0; i <= count; i++) {
        if (i < count && numbers[i] >= known) {
            seen = fl_max(seen, (size_t)numbers[i] + 1);
            continue;
        }
        size_t rank = i < count ? levels->ranks[numbers[i]] : known;
        while (old_placed < rank || next_new < seen) {
            bool takes_new = old_placed >= rank ||
                             (next_new < seen && sorts_before(&names[next_new], &names[old[old_placed]]));
            levels->order[placed++] = names[takes_new ? next_new++ : old[old_placed++]].text;
        }
        if (old_placed == rank && rank < known)
            levels->order[placed++] = names[old[old_placed++]].text;
    }
    for (uint32_t rank = 0; rank < placed; rank++)
        levels->ranks[fl_names_find(&levels->declared, levels->order[rank], strlen(levels->order[rank]))] =
            rank;
}

fitline_status fl_levels_declare(fl_levels *levels, const char *const *names, size_t count,
                                 fitline_error *error) {
    if (levels->is_lower_case) /* new texts, which have no declared order */
        return FITLINE_OK;
    fl_arena scratch = {0};
    size_t known = levels->declared.count;
    uint32_t *old = FL_NEW(&scratch, uint32_t, known), *numbers = FL_NEW(&scratch, uint32_t, count);
    bool has_room = !scratch.failed &&
                    FL_RESERVE(&levels->arena, levels->order, levels->order_capacity, known + count + 1) &&
                    FL_RESERVE(&levels->arena, levels->ranks, levels->rank_capacity, known + count + 1);
    for (size_t i = 0; i < count && has_room; i++)
        has_room = (numbers[i] = fl_names_add(&levels->declared, names[i], strlen(names[i]))) != FL_NO_NAME;
    if (has_room && levels->declared.count > known) {
        for (uint32_t number = 0; number < known; number++)
            old[levels->ranks[number]] = number;
        merge_order(levels, old, known, numbers, count);
    }
    fl_arena_free(&scratch);
    if (has_room)
        return FITLINE_OK;
    levels->declared = (fl_names){.arena = &levels->arena}; /* half an order is of no use */
    return fl_no_memory(error);
}

const char *const *fl_levels_declared(const fl_levels *levels, size_t *count) {
    *count = levels->declared.count;
    return levels->order;
}

size_t fl_levels_rank(const fl_levels *levels, const char *name) {
    uint32_t number = fl_names_find(&levels->declared, name, strlen(name));
    return number == FL_NO_NAME ? levels->declared.count : levels->ranks[number];
}

fitline_status fl_levels_copy_order(fl_levels *into, const fl_levels *from, fitline_error *error) {
    if (into == from || from->declared.count == 0)
        return FITLINE_OK;
    return fl_levels_declare(into, from->order, from->declared.count, error);
}

const char *fl_levels_name(fl_levels *levels, uint32_t code) {
    fl_levels_lock(levels);
    const char *name = levels->names.entries[code].text;
    fl_levels_unlock(levels);
    return name;
}

size_t fl_levels_count(fl_levels *levels) {
    fl_levels_lock(levels);
    size_t count = levels->names.count;
    fl_levels_unlock(levels);
    return count;
}

const fl_name *fl_levels_names(const fl_levels *levels) {
    return levels->names.entries;
}
