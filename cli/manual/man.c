/* The reference as a man page. */
#include <ctype.h>

#include "manual.h"

/* Left alone, roff typesets these as marks that a shell would not take. */
static const char *const escapes[128] = {['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['"'] = "\\(dq",
                                         ['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha"};

static void print_text(const char *text) {
    for (const char *at = text; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte == '.' && (at == text || at[-1] == '\n'))
            fputs("\\&", stdout);
        if (byte < CLI_LENGTH(escapes) && escapes[byte])
            fputs(escapes[byte], stdout);
        else
            putchar(byte);
    }
}

static void title(void) {
    fputs(".TH FITLINE 1 \"\" \"fitline " FITLINE_VERSION "\"\n.nh\n.ad l\n"
          ".SH NAME\nfitline \\- " CLI_SUMMARY "\n"
          ".SH SYNOPSIS\n.B fitline\nCOMMAND OPERAND... [OPTION...]\n"
          ".SH DESCRIPTION\n",
          stdout);
}

static void heading(const char *text) {
    fputs(".SH ", stdout);
    for (; *text; text++)
        putchar(toupper((unsigned char)*text));
    putchar('\n');
}

static void paragraph(const char *text) {
    puts(".PP");
    print_text(text);
    putchar('\n');
}

static void code(const char *lines) {
    puts(".PP\n.EX");
    print_text(lines);
    puts(".EE");
}

static void table(const char *kind) {
    (void)kind;
}

static void entry(const char *term, const char *meaning) {
    fputs(".TP\n.B ", stdout);
    print_text(term);
    putchar('\n');
    print_text(meaning);
    putchar('\n');
}

const manual_format manual_man = {
    .title = title, .heading = heading, .paragraph = paragraph, .code = code, .table = table, .entry = entry};
