/* The command's reference and its shell completion, printed from the table of options when it is built. */
#ifndef CLI_MANUAL_H
#define CLI_MANUAL_H

#include "../command.h"

/* How one format prints the parts of the reference. All text is plain. */
typedef struct {
    void (*title)(void);
    void (*heading)(const char *text);
    void (*paragraph)(const char *text);
    void (*code)(const char *lines);
    void (*table)(const char *kind); /* starts a list of entries of this kind */
    void (*entry)(const char *term, const char *meaning);
} manual_format;

extern const manual_format manual_man, manual_markdown;

void manual_print_reference(const manual_format *format);
void manual_print_bash(void);
void manual_print_zsh(void);
void manual_print_fish(void);

#endif
