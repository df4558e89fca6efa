/* Writes the fits of groups, in order. Threads do the formatting. */
#include <inttypes.h>
#include <string.h>

#include "base/fold.h"
#include "base/unicode.h"
#include "report/summary.h"
#include "stats/groups.h"

enum { TASK_GROUPS = 256 };

typedef struct report report;

struct report {
    const fitline_groups *groups;
    size_t responses;
    void (*add_group)(const report *r, const fitline_group *group, fl_text *out);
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

static void add_cell(fl_text *out, const char *text) {
    fl_text_add_csv_cell(out, text, strlen(text));
    fl_text_add(out, ",");
}

static void add_csv_group(const report *r, const fitline_group *group, fl_text *out) {
    for (const fitline_summary *s = group->summaries; s < group->summaries + r->responses; s++)
        for (const fitline_coefficient *c = s->coefficients; c < s->coefficients + s->coefficient_count;
             c++) {
            add_cell(out, group->name);
            if (r->responses > 1)
                add_cell(out, s->response);
            add_cell(out, c->term);
            const double figures[] = {c->estimate,  c->std_error, c->t_value, c->p_value,  c->conf_low,
                                      c->conf_high, (double)s->n, s->sigma,   s->r_squared};
            fl_number_rows row = {figures, 1, FL_COUNT(figures), ""};
            char *room = fl_text_room(out, FL_COUNT(figures) * FL_NUMBER_BYTES + FL_TEXT_MARGIN);
            if (room)
                out->size += r->kernels->write_numbers(&row, &r->powers, room, &(uint32_t){0});
        }
}

static fitline_status format_some(void *context, const fl_task *task, fitline_error *error) {
    const report *r = context;
    fl_text text = r->slots[task->slot]; /* a copy, as neighbours share a cache line */
    size_t first = (size_t)task->index * TASK_GROUPS;
    for (size_t i = first; i < fl_min(first + TASK_GROUPS, r->groups->count); i++)
        r->add_group(r, &r->groups->groups[i], &text);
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
    report r = {.groups = groups, .add_group = add_text_group, .writer = writer};
    fl_text head = {0}, tail = {0};
    if (format == FITLINE_JSON) {
        r.add_group = add_json_group;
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
    report r = {.groups = groups, .add_group = add_csv_group, .writer = writer};
    fl_powers_of_ten_fill(&r.powers);
    fl_text head = {0};
    fl_text_format(&head,
                   "group,%sterm,estimate,std_error,t_value,p_value,conf_low,conf_high,n,sigma,r_squared\n",
                   fitline_groups_response_count(groups) > 1 ? "response," : "");
    return write_all(&r, run, &head, &(fl_text){0}, error);
}
