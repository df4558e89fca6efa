#include "base/csv_cell.h"

bool fl_is_numerals(const char *bytes, size_t size) {
    uint8_t others = 0;
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = (uint8_t)bytes[i];
        others |= (uint8_t)(((uint8_t)(byte - '+') > '9' - '+') & ((byte | 0x20) != 'e')) | (byte == '/');
    }
    return others == 0;
}

/* A sign before nothing but digits and their marks is a number, which no spreadsheet runs. */
static bool starts_a_formula(const char *bytes, size_t size) {
    if (bytes[0] == '=' || bytes[0] == '@' || bytes[0] == '\t' || bytes[0] == '\r')
        return true;
    return (bytes[0] == '-' || bytes[0] == '+') && !fl_is_numerals(bytes, size - (bytes[size - 1] == '%'));
}

void fl_text_add_csv_cell(fl_text *out, const char *bytes, size_t size) {
    if (size == 0)
        return;
    bool needs_quotes = false;
    for (size_t i = 0; i < size; i++)
        needs_quotes |=
            bytes[i] == ',' || bytes[i] == '"' || bytes[i] == ';' || (unsigned char)bytes[i] < ' ';
    if (!needs_quotes && !starts_a_formula(bytes, size)) {
        fl_text_add_bytes(out, bytes, size);
        return;
    }
    char *room = fl_text_room(out, 2 * size + 3);
    if (!room)
        return;
    char *at = room;
    if (needs_quotes)
        *at++ = '"';
    if (starts_a_formula(bytes, size))
        *at++ = '\'';
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '"')
            *at++ = '"';
        /* An escape character would reach the terminal when the output is not redirected. */
        *at++ = (char)(bytes[i] == '\033' ? '?' : bytes[i]);
    }
    if (needs_quotes)
        *at++ = '"';
    out->size += (size_t)(at - room);
}
