/* A web page in one file: it holds plotly.js, and is forbidden to fetch anything. */
#ifndef FL_PLOT_RENDER_PAGE_H
#define FL_PLOT_RENDER_PAGE_H

#include "plot/scene/figure.h"

/* Appends everything up to the start of the content. `plotly` is the path of plotly.js; NULL: look for it. */
fitline_status fl_page_begin(fl_text *page, const char *title, const char *plotly, fitline_error *error);

void fl_page_add_figure(fl_text *page, const fitline_figure *figure);
void fl_page_end(fl_text *page);

/* page.css and page.js, which the build turns into strings. */
extern const char fl_page_css[], fl_page_js[];

#endif
