/* Writes the fits of groups, in order. Threads do the formatting. */
#include <inttypes.h>
#include <string.h>

#include "base/fold.h"
#include "base/unicode.h"
#include "report/summary.h"
#include "stats/groups.h"

enum { TASK_GROUPS = 256, CSV_FIGURES = 9, CSV_BATCH = 64 };

typedef struct report report;

struct report {
    const fitline_groups *groups;
    size_t responses;
    void (*add_groups)(const report *r, const fitline_group *first, const fitline_group *end, fl_text *out);
    const fitline_writer *writer;
    const fl_kernels *kernels;
    fl_powers_of_ten powers;
    fl_text *slots;
};

static void add_text_group(const report *r, const fitline_group *group, fl_text *out) {
    const fitline_model *shared = r->groups->shared;
    fl_text_format(out, "%s%s: ", group == r->groups->groups ? "" : "\n\n", fl_show(shared->spec.by).text);
    fl_text_add_printable(out, group->name, strlen(group->name));
    fl_text_add(out, "\n");
    for (size_t i = 0; i < r->responses; i++) {
        fl_text_add(out, "\n");
        if (isnan(group->summaries[i].sse) && group->summaries[i].rank == 0)
            fl_text_format(out, "No fit: %s\n", group->warnings[0]);
        else
            fl_text_add_summary(out, shared, &group->summaries[i]);
    }
}

static void add_text_groups(const report *r, const fitline_group *first, const fitline_group *end,
                            fl_text *out) {
    for (const fitline_group *group = first; group < end; group++)
        add_text_group(r, group, out);
}

static int append(const char *bytes, size_t size, void *text) {
    fl_text_add_bytes(text, bytes, size);
    return 0;
}

/* On one line. Releases the value. */
static void add_json(fl_text *out, json_t *value) {
    out->failed |= !value || json_dump_callback(value, append, out, JSON_ENCODE_ANY) != 0;
    json_decref(value);
}

static void add_json_group(const report *r, const fitline_group *group, fl_text *out) {
    size_t warnings = 0;
    while (group->warnings[warnings])
        warnings++;
    json_t *object =
        fl_json_with_summaries(json_pack("{ss}", "group", group->name), group->summaries, r->responses);
    fl_text_add(out, group == r->groups->groups ? "\n  " : ",\n  ");
    add_json(out, fl_json_with(object, "warnings", fl_json_strings(group->warnings, warnings)));
}

static void add_json_groups(const report *r, const fitline_group *first, const fitline_group *end,
                            fl_text *out) {
    for (const fitline_group *group = first; group < end; group++)
        add_json_group(r, group, out);
}

/* Lines of CSV that wait for their numbers to be spelt together. */
typedef struct {
    size_t count;
    fl_text labels;
    uint32_t label_ends[CSV_BATCH + 1];
    double figures[CSV_BATCH][CSV_FIGURES];
} csv_lines;

static void finish_lines(const report *r, csv_lines *lines, fl_text *out) {
    char numbers[CSV_BATCH * CSV_FIGURES * FL_NUMBER_BYTES + FL_TEXT_MARGIN];
    uint32_t ends[CSV_BATCH + 1] = {0};
    fl_number_rows rows = {lines->figures[0], lines->count, CSV_FIGURES, ""};
    size_t size = r->kernels->write_numbers(&rows, &r->powers, numbers, ends + 1) + lines->labels.size;
    out->failed |= lines->labels.failed;
    char *next = fl_text_room(out, size);
    for (size_t i = 0; next && i < lines->count; i++) {
        const uint32_t *label = &lines->label_ends[i];
        next = mempcpy(next, lines->labels.bytes + label[0], label[1] - label[0]);
        next = mempcpy(next, numbers + ends[i], ends[i + 1] - ends[i]);
    }
    out->size += next ? size : 0;
    lines->count = lines->labels.size = 0;
}

static void add_cell(fl_text *out, const char *text) {
    fl_text_add_csv_cell(out, text, strlen(text));
    fl_text_add(out, ",");
}

static void add_csv_summary(const report *r, const char *group, const fitline_summary *s, csv_lines *lines,
                            fl_text *out) {
    for (const fitline_coefficient *c = s->coefficients; c < s->coefficients + s->coefficient_count; c++) {
        add_cell(&lines->labels, group);
        if (r->responses > 1)
            add_cell(&lines->labels, s->response);
        add_cell(&lines->labels, c->term);
        const double figures[CSV_FIGURES] = {c->estimate,  c->std_error, c->t_value, c->p_value,  c->conf_low,
                                             c->conf_high, (double)s->n, s->sigma,   s->r_squared};
        memcpy(lines->figures[lines->count++], figures, sizeof figures);
        lines->label_ends[lines->count] = (uint32_t)lines->labels.size;
        if (lines->count == CSV_BATCH)
            finish_lines(r, lines, out);
    }
}

static void add_csv_groups(const report *r, const fitline_group *first, const fitline_group *end,
                           fl_text *out) {
    csv_lines lines = {0};
    for (const fitline_group *group = first; group < end; group++)
        for (size_t i = 0; i < r->responses; i++)
            add_csv_summary(r, group->name, &group->summaries[i], &lines, out);
    finish_lines(r, &lines, out);
    fl_text_free(&lines.labels);
}

static fitline_status format_some(void *context, const fl_task *task, fitline_error *error) {
    const report *r = context;
    fl_text text = r->slots[task->slot]; /* a copy, as neighbours share a cache line */
    size_t first = (size_t)task->index * TASK_GROUPS;
    const fitline_group *groups = r->groups->groups;
    r->add_groups(r, groups + first, groups + fl_min(first + TASK_GROUPS, r->groups->count), &text);
    r->slots[task->slot] = text;
    return text.failed ? fl_no_memory(error) : FITLINE_OK;
}

static fitline_status write_some(void *context, fl_task *task, fitline_error *error) {
    const report *r = context;
    return fl_text_flush(&r->slots[task->slot], r->writer, error);
}

/* Frees the head and the tail. */
static fitline_status write_all(report *r, const fitline_run *run, fl_text *head, fl_text *tail,
                                fitline_error *error) {
    fl_arena arena = {0};
    fl_fold fold = {.context = r, .work = format_some, .commit = write_some};
    fold.tasks = (int64_t)((r->groups->count + TASK_GROUPS - 1) / TASK_GROUPS);
    fold.workers = fl_fold_workers(run, fold.tasks);
    r->responses = fitline_groups_response_count(r->groups);
    r->slots = FL_NEW(&arena, fl_text, fold.workers * FL_SLOTS_PER_WORKER);
    for (size_t i = 0; i < fold.workers * FL_SLOTS_PER_WORKER && r->slots; i++)
        fl_text_attach(&r->slots[i], &arena);
    fitline_status status = arena.failed ? fl_no_memory(error) : fl_kernels_select(run, &r->kernels, error);
    if (status == FITLINE_OK)
        status = fl_text_flush(head, r->writer, error);
    if (status == FITLINE_OK)
        status = fl_fold_run(&fold, error);
    if (status == FITLINE_OK)
        status = fl_text_flush(tail, r->writer, error);
    fl_text_free(head);
    fl_text_free(tail);
    fl_arena_free(&arena);
    return status;
}

fitline_status fitline_groups_write(const fitline_groups *groups, fitline_format format,
                                    const fitline_run *run, const fitline_writer *writer,
                                    fitline_error *error) {
    report r = {.groups = groups, .add_groups = add_text_groups, .writer = writer};
    fl_text head = {0}, tail = {0};
    if (format == FITLINE_JSON) {
        r.add_groups = add_json_groups;
        fl_text_add(&head, "{\"formula\": ");
        add_json(&head, json_string(groups->shared->spec.formula));
        fl_text_add(&head, ", \"by\": ");
        add_json(&head, json_string(groups->shared->spec.by));
        fl_text_format(&head, ", \"n_ungrouped\": %" PRId64 ", \"groups\": [", groups->ungrouped);
        fl_text_add(&tail, "\n], \"warnings\": ");
        add_json(&tail, fl_json_names(&groups->shared->warnings));
        fl_text_add(&tail, "}\n");
    }
    return write_all(&r, run, &head, &tail, error);
}

fitline_status fitline_groups_write_csv(const fitline_groups *groups, const fitline_run *run,
                                        const fitline_writer *writer, fitline_error *error) {
    report r = {.groups = groups, .add_groups = add_csv_groups, .writer = writer};
    fl_powers_of_ten_fill(&r.powers);
    fl_text head = {0};
    fl_text_format(&head,
                   "group,%sterm,estimate,std_error,t_value,p_value,conf_low,conf_high,n,sigma,r_squared\n",
                   fitline_groups_response_count(groups) > 1 ? "response," : "");
    return write_all(&r, run, &head, &(fl_text){0}, error);
}
