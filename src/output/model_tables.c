/* The tables of one model, for a document. */
#include "model/groups.h"
#include "output/findings.h"
#include "output/summary.h"
#include "output/summary_tables.h"

typedef struct {
    fl_arena arena;
    fl_text out;
    const fitline_model *model;
    fl_table_writer *write;
    int digits;
    const char *subject; /* the group or the response, if there are several; or NULL */
} document;

/* `title` may be NULL. */
static void add_table(document *d, const char *title, fl_table table) {
    bool has_both = d->subject && title;
    table.caption = has_both ? fl_arena_format(&d->arena, "%s: %s", d->subject, title)
                    : title  ? title
                             : d->subject;
    table.digits = d->digits;
    fl_text_add(&d->out, d->out.size ? "\n" : "");
    fl_table_finish(&table, d->write, &d->out);
}

static fl_table with_fit(const document *d, const fitline_summary *s, fl_table table) {
    fl_text *notes = &table.footnotes;
    fl_text_format(notes, "n = %s", fl_show_count(s->n).text);
    if (isfinite(s->r_squared))
        fl_text_format(notes, ", R² = %s", fl_show_padded(s->r_squared, d->digits).text);
    if (s->errors != FITLINE_CLASSICAL) {
        fl_text_add(notes, ". Standard errors: ");
        fl_text_add_errors(notes, d->model, s);
    }
    fl_text_add(notes, ".\n");
    return table;
}

static fl_table findings_table(const fitline_model *model, const fitline_summary *s) {
    fl_finding findings[FL_FINDING_COUNT];
    fl_list_findings(model, s, findings);
    fl_table table = fl_table_with_headings((const char *[]){"", "Result"}, 2);
    for (size_t i = 0; i < FL_FINDING_COUNT; i++)
        fl_table_add_texts(&table, (const char *[]){findings[i].name, findings[i].result}, 2);
    return table;
}

static void add_summary(document *d, const fitline_summary *s) {
    add_table(d, NULL, with_fit(d, s, fl_coefficient_table(d->model, s)));
    fl_titled_table tables[FL_MOST_OPTIONAL_TABLES];
    for (size_t i = 0, count = fl_list_optional_tables(d->model, s, tables); i < count; i++)
        add_table(d, tables[i].title, tables[i].table);
    if (s->diagnostics)
        add_table(d, "Diagnostics", findings_table(d->model, s));
    if (s->diagnostics && s->diagnostics->vif_count > 1)
        add_table(d, NULL, fl_inflation_table(s->diagnostics));
}

/* `group` is NULL for a lone model. */
static void add_responses(document *d, const char *group, const fitline_summary *summaries) {
    size_t count = d->model->solution.response_count;
    for (size_t r = 0; r < count; r++) {
        const char *response = count > 1 ? summaries[r].response : NULL;
        d->subject = group ? fl_arena_format(&d->arena, "%s = %s%s%s", d->model->spec.by, group,
                                             response ? ", " : "", response ? response : "")
                           : response;
        add_summary(d, &summaries[r]);
    }
}

fitline_status fitline_model_write_tables(const fitline_model *model, const fitline_table_options *options,
                                          const fitline_writer *writer, fitline_error *error) {
    fitline_table_options o = options ? *options : (fitline_table_options){0};
    if (!model)
        return fl_fail(error, FITLINE_BAD_CALL, "a table needs a model");
    FL_TRY(fl_check_table_style(&o, error));
    if (o.format == FITLINE_TABLE_TEXT)
        return fitline_model_write(model, FITLINE_TEXT, writer, error);
    if (o.format == FITLINE_TABLE_CSV)
        return fitline_model_write_csv(model, &o.run, writer, error);
    document d = {.model = model,
                  .write = fl_table_writer_for(o.format),
                  .digits = o.digits ? o.digits : FL_PAGE_DIGITS};
    for (size_t g = 0; model->groups && g < model->groups->count; g++)
        add_responses(&d, model->groups->groups[g].name, model->groups->groups[g].summaries);
    if (!model->groups)
        add_responses(&d, NULL, model->summaries);
    d.out.failed |= d.arena.failed;
    fl_arena_free(&d.arena);
    return fl_text_send(&d.out, writer, error);
}
