/* The reference as docs/command.md. */
#include <string.h>

#include "manual.h"

static void print_escaped(const char *text, const char *marks) {
    for (; *text; text++)
        printf("%s%c", strchr(marks, *text) ? "\\" : "", *text);
}

static void title(void) {
    puts("<!-- Written by `make reference` from src/options/table.c. -->\n# The command");
}

static void heading(const char *text) {
    printf("\n## %s\n", text);
}

static void paragraph(const char *text) {
    printf("\n%s\n", text);
}

static void code(const char *lines) {
    printf("\n```\n%s```\n", lines);
}

static void table(const char *kind) {
    printf("\n| %s | meaning |\n| --- | --- |\n", kind);
}

static void entry(const char *term, const char *meaning) {
    fputs("| `", stdout);
    print_escaped(term, "|");
    fputs("` | ", stdout);
    print_escaped(meaning, "|*<\\");
    puts(" |");
}

const manual_format manual_markdown = {
    .title = title, .heading = heading, .paragraph = paragraph, .code = code, .table = table, .entry = entry};
