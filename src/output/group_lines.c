/* There may be millions of groups, so their figures go through a form, where a lone model's go through
 * Jansson. */
#include "output/group_lines.h"

#include "base/csv_cell.h"
#include "base/unicode.h"
#include "output/form.h"
#include "output/summary.h"

enum { CSV_FIGURES = 9 };

void fl_text_add_groups(fl_text *out, const fl_group_run *run) {
    const fitline_model *shared = run->groups->shared;
    for (size_t i = run->first; i < run->end; i++) {
        const fitline_group *group = &run->groups->groups[i];
        fl_text_format(out, "%s%s: ", i ? "\n\n" : "", fl_show(shared->spec.by).text);
        fl_text_add_printable(out, group->name, strlen(group->name));
        fl_text_add(out, "\n");
        for (size_t r = 0; r < shared->solution.response_count; r++) {
            fl_text_add(out, "\n");
            if (isnan(group->summaries[r].sse) && group->summaries[r].rank == 0)
                fl_text_format(out, "No fit: %s\n", group->warnings[0]);
            else
                fl_text_add_summary(out, shared, &group->summaries[r], NULL);
        }
    }
}

/* Groups mostly share their terms, which are then spelt once. */
typedef struct {
    const char *term;
    fl_text text;
} spelt_term;

typedef struct {
    fl_form form;
    void (*spell)(fl_text *out, const char *text);
    spelt_term terms[16];
} scribe;

static void add_term(scribe *s, const char *term, size_t index) {
    spelt_term *known = &s->terms[index % FL_COUNT(s->terms)];
    if (known->term != term) {
        known->term = term;
        known->text.size = 0;
        s->spell(&known->text, term);
        s->form.text.failed |= known->text.failed;
    }
    fl_text_add_bytes(&s->form.text, known->text.bytes, known->text.size);
}

static void finish(scribe *s) {
    fl_form_finish(&s->form);
    for (size_t i = 0; i < FL_COUNT(s->terms); i++)
        fl_text_free(&s->terms[i].text);
}

static void add_cell(fl_text *out, const char *text) {
    fl_text_add_csv_cell(out, text, strlen(text));
    fl_text_add(out, ",");
}

static void add_csv_summary(scribe *s, const char *group, const fitline_summary *summary,
                            bool names_response) {
    for (size_t k = 0; k < summary->coefficient_count; k++) {
        const fitline_coefficient *c = &summary->coefficients[k];
        add_cell(&s->form.text, group);
        if (names_response)
            add_cell(&s->form.text, summary->response);
        add_term(s, c->term, k);
        const double figures[CSV_FIGURES] = {c->estimate,        c->std_error,   c->t_value,
                                             c->p_value,         c->conf_low,    c->conf_high,
                                             (double)summary->n, summary->sigma, summary->r_squared};
        memcpy(fl_form_blank(&s->form), figures, sizeof figures);
        fl_text_add(&s->form.text, "\n");
    }
}

void fl_text_add_groups_csv(fl_text *out, const fl_group_run *run) {
    scribe s = {{run->kernels, run->powers, CSV_FIGURES, "", .out = out}, .spell = add_cell};
    size_t responses = fitline_groups_response_count(run->groups);
    for (size_t i = run->first; i < run->end; i++)
        for (size_t r = 0; r < responses; r++)
            add_csv_summary(&s, run->groups->groups[i].name, &run->groups->groups[i].summaries[r],
                            responses > 1);
    finish(&s);
}

static void add_json_string(fl_text *out, const char *text) {
    fl_text_add_json(out, json_string(text), 0);
}

static void add_members(fl_form *form, const fl_member *members, const void *object) {
    for (const fl_member *member = members; member->key; member++) {
        fl_text_add_bytes(&form->text, member->lead, member->lead_size);
        *fl_form_blank(form) = fl_member_value(member, object);
    }
}

static void add_json_summary(scribe *s, const fitline_summary *summary) {
    fl_text *text = &s->form.text;
    add_members(&s->form, fl_summary_counts, summary);
    fl_text_add(text, ", \"coefficients\": [");
    for (size_t k = 0; k < summary->coefficient_count; k++) {
        fl_text_add(text, k ? ", {\"term\": " : "{\"term\": ");
        add_term(s, summary->coefficients[k].term, k);
        add_members(&s->form, fl_coefficient_figures, &summary->coefficients[k]);
        fl_text_add(text, "}");
    }
    fl_text_add(text, "]");
    add_members(&s->form, fl_summary_figures, summary);
    if (fl_has_inference(summary)) {
        fl_text_add(text, ", ");
        fl_text_add_json(text, fl_json_with_inference(json_object(), summary), JSON_EMBED);
    }
}

static void add_json_group(scribe *s, const fitline_group *group, size_t responses) {
    fl_text *text = &s->form.text;
    fl_text_add(text, "{\"group\": ");
    add_json_string(text, group->name);
    if (responses == 1)
        add_json_summary(s, group->summaries);
    for (size_t r = 0; r < responses && responses > 1; r++) {
        fl_text_add(text, r ? ", {\"response\": " : ", \"responses\": [{\"response\": ");
        add_json_string(text, group->summaries[r].response);
        add_json_summary(s, &group->summaries[r]);
        fl_text_add(text, r + 1 < responses ? "}" : "}]");
    }
    fl_text_add(text, ", \"warnings\": [");
    for (size_t i = 0; group->warnings[i]; i++) {
        fl_text_add(text, i ? ", " : "");
        add_json_string(text, group->warnings[i]);
    }
    fl_text_add(text, "]}");
}

void fl_text_add_groups_json(fl_text *out, const fl_group_run *run) {
    scribe s = {{run->kernels, run->powers, 1, "null", .out = out}, .spell = add_json_string};
    for (size_t i = run->first; i < run->end; i++) {
        fl_text_add(&s.form.text, i ? ",\n  " : "\n  ");
        add_json_group(&s, &run->groups->groups[i], fitline_groups_response_count(run->groups));
    }
    finish(&s);
}
