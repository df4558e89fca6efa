/* There may be millions of groups, so their numbers are converted in batches. */
#include "output/group_lines.h"

#include "base/csv_cell.h"
#include "base/unicode.h"
#include "output/summary.h"
#include <math.h>

enum { CSV_STATISTICS = 9, CSV_RATIOS = 3 };

static const fitline_estimate *estimate_of(const fitline_group *group, size_t response) {
    return group->estimates ? &group->estimates[response] : NULL;
}

void fl_text_add_groups(fl_text *out, const fl_group_run *run) {
    const fitline_model *shared = run->groups->shared;
    fitline_model own = *shared; /* with the columns of one group */
    for (size_t i = run->first; i < run->end; i++) {
        const fitline_group *group = &run->groups->groups[i];
        fl_text_format(out, "%s%s: ", i ? "\n\n" : "", fl_show(shared->spec.by).text);
        fl_text_add_printable(out, group->name, strlen(group->name));
        fl_text_add(out, "\n");
        for (size_t r = 0; r < shared->solution.response_count; r++) {
            fl_text_add(out, "\n");
            own.solution.column_count = group->summaries[r].coefficient_count;
            if (!group->has_fit)
                fl_text_format(out, "No fit: %s\n", group->warnings[0]);
            else
                fl_text_add_summary(out, &own, &group->summaries[r], estimate_of(group, r));
        }
    }
}

static void add_csv_summary(fl_number_batch *batch, const char *group, const fitline_summary *summary,
                            bool names_response) {
    for (size_t k = 0; k < summary->coefficient_count; k++) {
        const fitline_coefficient *c = &summary->coefficients[k];
        if (group)
            fl_text_add_leading_cell(&batch->text, group);
        if (names_response)
            fl_text_add_leading_cell(&batch->text, summary->response);
        fl_text_add_leading_cell(&batch->text, c->term);
        const double statistics[CSV_STATISTICS] = {c->estimate,        c->std_error,   c->t_value,
                                                   c->p_value,         c->conf_low,    c->conf_high,
                                                   (double)summary->n, summary->sigma, summary->r_squared};
        double *row = memcpy(fl_number_batch_add(batch), statistics, sizeof statistics);
        const double logs[CSV_RATIOS] = {c->estimate, c->conf_low, c->conf_high};
        for (size_t i = 0; batch->width > CSV_STATISTICS && i < CSV_RATIOS; i++)
            row[CSV_STATISTICS + i] = exp(logs[i]);
        fl_text_add(&batch->text, "\n");
    }
}

void fl_text_add_csv_heading(fl_text *out, const fitline_groups *groups) {
    fl_text_format(
        out, "%s%sterm,estimate,std_error,t_value,p_value,conf_low,conf_high,n,sigma,r_squared%s\n",
        groups->groups->name ? "group," : "", fitline_groups_response_count(groups) > 1 ? "response," : "",
        groups->shared->shows_ratios ? ",ratio,ratio_low,ratio_high" : "");
}

void fl_text_add_groups_csv(fl_text *out, const fl_group_run *run) {
    size_t width = CSV_STATISTICS + (run->groups->shared->shows_ratios ? CSV_RATIOS : 0);
    fl_number_batch batch = {run->kernels, run->powers, width, "", .out = out};
    size_t responses = fitline_groups_response_count(run->groups);
    for (size_t i = run->first; i < run->end; i++)
        for (size_t r = 0; r < responses; r++)
            add_csv_summary(&batch, run->groups->groups[i].name, &run->groups->groups[i].summaries[r],
                            responses > 1);
    fl_number_batch_finish(&batch);
}

static void add_json_group(fl_json *json, const fitline_model *shared, const fitline_group *group) {
    fl_json_open_object(json, NULL);
    fl_json_add_string(json, "group", group->name);
    fl_json_add_responses(json, shared, group->summaries, group->estimates);
    fl_json_open_array(json, "warnings");
    for (size_t i = 0; group->warnings[i]; i++)
        fl_json_add_string(json, NULL, group->warnings[i]);
    fl_json_close_array(json);
    fl_json_close_object(json);
}

void fl_text_add_groups_json(fl_text *out, const fl_group_run *run) {
    fl_number_batch batch = {run->kernels, run->powers, 1, "null", .out = out};
    fl_json json = fl_json_resume_records(&batch.text, run->first > 0);
    json.batch = &batch;
    for (size_t i = run->first; i < run->end; i++)
        add_json_group(&json, run->groups->shared, &run->groups->groups[i]);
    fl_number_batch_finish(&batch);
}
