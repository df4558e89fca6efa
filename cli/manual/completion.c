/* Completion for bash, zsh and fish. */
#include <string.h>

#include "manual.h"

typedef void option_printer(const cli_command *command, const fitline_option *option);

static void print_each_option(const cli_command *command, option_printer *print) {
    fitline_option option;
    for (size_t i = 0; fitline_option_at(command->name, i, &option); i++)
        print(command, &option);
}

static void print_choices(const fitline_option *option) {
    for (const char *at = option->value; *at; at++)
        putchar(*at == '|' ? ' ' : *at);
}

/* For the inside of single quotes. Each of `marks` gets a backslash. */
static void print_quoted(const char *text, const char *marks) {
    for (; *text; text++)
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr(marks, *text) ? "\\" : "", *text);
}

static void print_bash_value(const cli_command *command, const fitline_option *option) {
    if (option->type == FITLINE_OPTION_FLAG || option->type == FITLINE_OPTION_OUTPUT)
        return;
    printf("    %s:--%s) choices='", command->name, option->name);
    if (option->type == FITLINE_OPTION_CHOICE)
        print_choices(option);
    puts("' ;;");
}

static void print_bash_name(const cli_command *command, const fitline_option *option) {
    (void)command;
    printf(" --%s", option->name);
}

void manual_print_bash(void) {
    puts("_fitline() {\n"
         "    local word=$2 before=$3 command=${COMP_WORDS[1]} choices\n"
         "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "    ((COMP_CWORD == 1)) && command='' before=''\n"
         "    case $command:$before in");
    fputs("    :) choices='--help --version", stdout);
    for (const cli_command *const *command = cli_commands; *command; command++)
        printf(" %s", (*command)->name);
    puts("' ;;");
    for (const cli_command *const *command = cli_commands; *command; command++) {
        print_each_option(*command, print_bash_value);
        printf("    %s:*) [[ $word == -* ]] || return; choices='--help", (*command)->name);
        print_each_option(*command, print_bash_name);
        puts("' ;;");
    }
    puts("    esac\n"
         "    compopt +o default 2>/dev/null\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$word\")\n"
         "}\n"
         "complete -o default -F _fitline fitline");
}

static void print_zsh_option(const cli_command *command, const fitline_option *option) {
    (void)command;
    printf("    '%s--%s%s[", option->may_repeat ? "*" : "", option->name,
           option->type == FITLINE_OPTION_FLAG ? "" : "=");
    print_quoted(option->help, "[]:\\");
    putchar(']');
    if (option->type != FITLINE_OPTION_FLAG) {
        putchar(':');
        print_quoted(option->value, ":");
        putchar(':');
    }
    if (option->type == FITLINE_OPTION_CHOICE) {
        putchar('(');
        print_choices(option);
        putchar(')');
    }
    printf("%s' \\\n", option->type == FITLINE_OPTION_OUTPUT ? "_files" : "");
}

void manual_print_zsh(void) {
    puts("#compdef fitline\nif ((CURRENT == 2)); then\n    local -a subcommands=(");
    for (const cli_command *const *command = cli_commands; *command; command++) {
        printf("        '%s:", (*command)->name);
        print_quoted((*command)->summary, "\\");
        puts("'");
    }
    puts("    )\n    _describe command subcommands\n    return\nfi\nshift words\n((CURRENT--))\ncase "
         "$words[1] in");
    for (const cli_command *const *command = cli_commands; *command; command++) {
        printf("%s) _arguments -S \\\n", (*command)->name);
        print_each_option(*command, print_zsh_option);
        puts("    '--help[list the options]' '*:file:_files' ;;");
    }
    puts("esac");
}

static void print_fish_description(const char *text) {
    fputs(" -d '", stdout);
    print_quoted(text, "\\");
    puts("'");
}

static void print_fish_option(const cli_command *command, const fitline_option *option) {
    printf("complete -c fitline -n '__fish_seen_subcommand_from %s' -l %s", command->name, option->name);
    if (option->type != FITLINE_OPTION_FLAG)
        fputs(option->type == FITLINE_OPTION_OUTPUT ? " -r" : " -x", stdout);
    if (option->type == FITLINE_OPTION_CHOICE) {
        fputs(" -a '", stdout);
        print_choices(option);
        putchar('\'');
    }
    print_fish_description(option->help);
}

void manual_print_fish(void) {
    puts("complete -c fitline -l help -d 'list the commands or options'");
    for (const cli_command *const *command = cli_commands; *command; command++) {
        printf("complete -c fitline -n __fish_use_subcommand -f -a %s", (*command)->name);
        print_fish_description((*command)->summary);
        print_each_option(*command, print_fish_option);
    }
}
