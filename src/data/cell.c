#include "data/cell.h"

#include <string.h>

/* No-break, narrow no-break, ideographic and zero-width spaces, and a byte-order mark. */
static const char *const wide_spaces[] = {"\u00a0", "\u202f", "\u3000", "\u200b", "\ufeff"};

/* The length of the space that starts, or ends, the bytes; or 0. Old programs end a file with Ctrl-Z. */
static size_t space_length(const char *bytes, size_t size, bool at_end) {
    unsigned char edge = (unsigned char)bytes[at_end ? size - 1 : 0];
    if (edge < 0x80)
        return edge == ' ' || (edge >= '\t' && edge <= '\r') || edge == 0x1a;
    for (size_t i = 0; i < FL_COUNT(wide_spaces); i++) {
        size_t length = strlen(wide_spaces[i]);
        if (length <= size && memcmp(bytes + (at_end ? size - length : 0), wide_spaces[i], length) == 0)
            return length;
    }
    return 0;
}

static fl_cell trimmed(fl_cell cell) {
    for (size_t length; cell.size && (length = space_length(cell.bytes, cell.size, false));) {
        cell.bytes += length;
        cell.size -= length;
    }
    for (size_t length; cell.size && (length = space_length(cell.bytes, cell.size, true));)
        cell.size -= length;
    return cell;
}

fl_cell fl_cell_of(const char *bytes, size_t size) {
    fl_cell cell = trimmed((fl_cell){bytes, size, false});
    if (cell.size >= 2 && cell.bytes[0] == '"' && cell.bytes[cell.size - 1] == '"')
        return trimmed((fl_cell){cell.bytes + 1, cell.size - 2, true});
    return cell;
}

bool fl_read_truth(fl_cell cell, bool *truth) {
    *truth = fl_cell_reads(cell, "true");
    return *truth || fl_cell_reads(cell, "false");
}

bool fl_is_declared_missing(const fl_notation *notation, fl_cell cell) {
    for (size_t i = 0; i < notation->missing_count; i++)
        if (strlen(notation->missing[i]) == cell.size &&
            memcmp(cell.bytes, notation->missing[i], cell.size) == 0)
            return true;
    return false;
}

bool fl_is_mark_of_missing(fl_cell cell) {
    static const char *const spellings[] = {"", "na", "n/a", "nan", "null", "#n/a", "-nan", "?", ".", "\\n"};
    for (size_t i = 0; i < FL_COUNT(spellings); i++)
        if (fl_cell_reads(cell, spellings[i]))
            return true;
    return false;
}

void fl_text_add_cell(fl_text *text, fl_cell cell) {
    char *out = fl_text_room(text, cell.size);
    if (!out)
        return;
    for (size_t i = 0; i < cell.size; i++) {
        char byte = cell.bytes[i];
        char next = (char)(i + 1 < cell.size ? cell.bytes[i + 1] : '\0');
        i += (byte == '"' && next == '"' && cell.was_quoted) || (byte == '\r' && next == '\n');
        *out++ = (char)(byte == '\r' ? '\n' : byte);
    }
    text->size = (size_t)(out - text->bytes);
}
