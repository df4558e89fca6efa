#include "options/table.h"

#include <float.h>
#include <stdio.h>
#include <string.h>

#include "base/spelling.h"
#include "data/cell.h"

#define AT(member)                                                                                           \
    { offsetof(fitline_settings, member), sizeof(__typeof__(((fitline_settings *)0)->member)) }
#define FROM_ROWS "fit curve"
#define NOT_IN_CSV .excludes = "format=csv", .reason = "it holds only the coefficients"
#define TABLE_FORMATS                                                                                        \
    .value = "text|markdown|latex|html|csv", .kind = FL_TAKES_CHOICE, .field = AT(table.format),             \
    .excludes = "json"
#define TABLE_DIGITS                                                                                         \
    .value = "N", .kind = FL_TAKES_COUNT, .field = AT(table.digits), .least = 1, .most = DBL_DIG
#define TABLE_TEXTS(list) .kind = FL_TAKES_TEXTS, .field = AT(table.list.items), .count = AT(table.list.count)
#define ONLY_STEPS                                                                                           \
    .excludes = "at grid no-search", .reason = "points and grids take no steps, and a descent has a start"

/* clang-format off */
static const fl_option fitting[] = {
    {.name = "start", .commands = "curve", .value = "POINT", .kind = FL_TAKES_TEXT,
     .field = AT(fit.method.start),
     .help = "the parameters' first values; by default they are found from the data"},
    {.name = "weights", .commands = FROM_ROWS, .value = "COLUMN", .kind = FL_TAKES_TEXT,
     .field = AT(fit.weights),
     .help = "weighted least squares; a column, or such as 1/x^2"},
    {.name = "where", .commands = FROM_ROWS, .value = "CONDITION", .kind = FL_TAKES_CONDITIONS,
     .field = AT(fit.where),
     .help = "keep only the rows that match (repeatable)"},
    {.name = "by", .commands = FROM_ROWS, .value = "COLUMN", .kind = FL_TAKES_TEXT, .field = AT(fit.by),
     .help = "one fit for each group"},
    {.name = "panel", .commands = FROM_ROWS, .value = "UNIT,TIME", .kind = FL_TAKES_EQUATIONS,
     .field = AT(fit.panel),
     .help = "take lag() and diff() within units, by time"},
    {.name = "keep-singletons", .commands = "fit merge", .field = AT(fit.keep_singletons),
     .help = "keep the rows that are alone in an absorbed level"},
    {.name = "se", .commands = FROM_ROWS, .value = "classical|hc0|hc1|hc2|hc3|newey-west", .kind = FL_TAKES_CHOICE,
     .field = AT(fit.inference.errors), .base = FITLINE_CLASSICAL,
     .help = "the kind of standard errors"},
    {.name = "lags", .commands = FROM_ROWS, .value = "N", .kind = FL_TAKES_COUNT,
     .field = AT(fit.inference.lags), .mark = AT(fit.inference.fixed_lags),
     .help = "of newey-west; by default chosen from the data"},
    {.name = "cluster", .commands = FROM_ROWS, .value = "COLUMN", .kind = FL_TAKES_TEXT,
     .field = AT(fit.inference.clusters),
     .help = "clustered errors, by one column or two (repeatable)"},
    {.name = "level", .value = "0.95", .kind = FL_TAKES_LEVEL, .field = AT(fit.level),
     .excludes = "penalty", .reason = "shrunken estimates have no confidence intervals",
     .help = "the confidence level"},
    {.name = "test", .value = "'a = b, c = 0'", .kind = FL_TAKES_EQUATIONS, .field = AT(fit.inference.test),
     NOT_IN_CSV,
     .help = "test equations in the coefficients jointly (repeatable)"},
    {.name = "covariance", .field = AT(fit.inference.covariance), NOT_IN_CSV,
     .help = "add the covariance of the estimates"},
    {.name = "effects", .commands = FROM_ROWS, .field = AT(fit.inference.effects), NOT_IN_CSV,
     .help = "add the average marginal effect of each predictor"},
    {.name = "anova", .commands = "fit merge", .field = AT(fit.inference.anova), NOT_IN_CSV,
     .help = "add the analysis of variance"},
    {.name = "anova-type", .commands = "fit merge", .value = "1|2|3", .kind = FL_TAKES_CHOICE,
     .field = AT(fit.inference.anova_type), .needs = "anova",
     .help = "each term after those before it, those that do not contain it, or all"},
    {.name = "diagnostics", .commands = "fit", .field = AT(fit.inference.diagnostics), NOT_IN_CSV,
     .help = "add tests of the residuals, and VIFs"},
    {.name = "explain", .commands = "fit merge", .field = AT(fit.inference.explain),
     .excludes = "csv format=markdown|latex|html|csv",
     .help = "work out the closed form, from sums to the normal equations"},
    {.name = "family", .commands = "fit", .value = "binomial|poisson|gamma|quasibinomial|quasipoisson|multinomial",
     .kind = FL_TAKES_CHOICE, .needs = "loss=squared", .excludes = "save-moments",
     .reason = "a family has a likelihood of its own, which depends on each row",
     .help = "a generalised linear model: binomial is logistic regression"},
    {.name = "link", .commands = "fit", .value = "logit|probit|cloglog|log|identity|inverse",
     .kind = FL_TAKES_CHOICE, .needs = "family",
     .help = "from the mean to the terms; default the family's own"},
    {.name = "ratios", .commands = "fit", .field = AT(fit.inference.ratios), .needs = "family",
     .help = "add exp(estimate): odds ratios, or rate ratios"},
    {.name = "loss", .commands = "fit", .value = "squared|absolute|quantile|huber", .kind = FL_TAKES_CHOICE,
     .usual = "squared",
     .help = "what to make least"},
    {.name = "tau", .commands = "fit", .value = "0.5", .kind = FL_TAKES_NUMBERS,
     .field = AT(fit.method.taus), .count = AT(fit.method.tau_count), .needs = "loss=quantile",
     .help = "the quantile, or several, as in 0.1,0.5,0.9"},
    {.name = "penalty", .commands = "fit merge", .value = "ridge|lasso|elastic-net", .kind = FL_TAKES_CHOICE,
     .needs = "loss=squared",
     .help = "shrink the coefficients (regularization)"},
    {.name = "lambda", .commands = "fit merge", .value = "VALUE|cv", .kind = FL_TAKES_NUMBER,
     .field = AT(fit.method.lambda), .mark = AT(fit.method.fixed_lambda), .usual = "cv", .needs = "penalty",
     .help = "the penalty's strength; default cv, which needs the rows"},
    {.name = "l1-ratio", .commands = "fit merge", .value = "0.5", .kind = FL_TAKES_NUMBER,
     .field = AT(fit.method.l1_ratio), .needs = "penalty=elastic-net",
     .help = "the lasso's share of an elastic net"},
    {.name = "folds", .commands = "fit", .value = "10", .kind = FL_TAKES_COUNT,
     .field = AT(fit.method.folds), .least = 2, .needs = "penalty lambda=cv",
     .help = "of cross-validation; the seed assigns the rows"},
    {.name = "fold-column", .commands = "fit", .value = "COLUMN", .kind = FL_TAKES_TEXT,
     .field = AT(fit.method.fold_column), .needs = "penalty lambda=cv",
     .help = "take the folds from a column"},
    {.name = "one-se", .commands = "fit", .field = AT(fit.method.one_se), .needs = "penalty lambda=cv",
     .help = "the largest lambda within an error of the best"},
    {.name = "path", .commands = "fit merge", .field = AT(fit.method.path), .needs = "penalty",
     .help = "add the path down to a given lambda"},
    {.name = "no-standardize", .commands = "fit merge", .field = AT(fit.method.no_standardize),
     .needs = "penalty",
     .help = "penalise unscaled coefficients"},
    {.name = "csv", .commands = FROM_ROWS, .field = AT(table.format), .base = FITLINE_TABLE_CSV - 1,
     .excludes = "json format test effects anova covariance diagnostics", .is_presentation = true,
     .help = "short for the format csv: a row for each coefficient"},
    {.name = "format", TABLE_FORMATS, .is_presentation = true,
     .help = "of the tables"},
    {.name = "digits", TABLE_DIGITS, .needs = "format=markdown|latex|html", .is_presentation = true,
     .help = "significant digits in those tables; default 4"},
    {.name = "residuals", .commands = FROM_ROWS, .value = "FILE", .kind = FL_TAKES_OUTPUT,
     .field = AT(presentation.residuals), .rereads = true, .is_presentation = true,
     .help = "write each row's residual and influence as CSV"},
    {.name = "fixed-effects", .commands = "fit", .value = "FILE", .kind = FL_TAKES_OUTPUT,
     .field = AT(presentation.fixed_effects), .is_presentation = true,
     .help = "write the effect of each absorbed level as CSV"},
    {.name = "report", .commands = FROM_ROWS, .value = "FILE.html", .kind = FL_TAKES_OUTPUT,
     .field = AT(presentation.report), .rereads = true, .is_presentation = true,
     .help = "a page with the fit and its residuals"},
    {.name = "save", .value = "FILE", .kind = FL_TAKES_OUTPUT, .field = AT(presentation.save),
     .is_presentation = true,
     .help = "save the model, for 'fitline predict'"},
    {.name = "save-moments", .commands = "fit merge", .value = "FILE", .kind = FL_TAKES_OUTPUT,
     .field = AT(presentation.save_moments), .needs = "loss=squared",
     .reason = "moments determine no other loss", .is_presentation = true,
     .help = "save the moments, for 'fitline merge'"},
};

static const fl_option predicting[] = {
    {.name = "interval", .value = "confidence|prediction", .kind = FL_TAKES_CHOICE,
     .field = AT(predict.interval), .base = FITLINE_CONFIDENCE,
     .help = "add the ends of an interval for the mean, or for a new row"},
    {.name = "level", .value = "0.95", .kind = FL_TAKES_LEVEL, .field = AT(predict.level),
     .needs = "interval",
     .help = "the confidence level"},
    {.name = "scale", .value = "response|link", .kind = FL_TAKES_CHOICE, .field = AT(predict.scale),
     .help = "of a model with a family: the mean (default), or its link"},
    {.name = "keep", .field = AT(predict.keep_columns), .is_presentation = true,
     .help = "put the input's columns before the predictions"},
};

static const fl_option testing[] = {
    {.name = "level", .value = "0.95", .kind = FL_TAKES_LEVEL, .field = AT(fit.level),
     .help = "the confidence level; default that of the fit"},
};

static const fl_option tables[] = {
    {.name = "format", TABLE_FORMATS,
     .help = "default text; LaTeX needs the package booktabs"},
    {.name = "digits", TABLE_DIGITS, .excludes = "json format=csv",
     .help = "significant digits; default 3"},
    {.name = "stars", .field = AT(table.stars), .excludes = "json format=csv",
     .help = "mark p-values under 0.05, 0.01 and 0.001"},
    {.name = "star-levels", .value = "0.1,0.05,0.01", .kind = FL_TAKES_NUMBERS, .field = AT(table.star_levels),
     .count = AT(table.star_count), .excludes = "json format=csv",
     .help = "mark p-values under these instead"},
    {.name = "effects", .field = AT(table.effects),
     .help = "show the average marginal effects that the models were fitted with"},
    {.name = "keep", .value = "TERM", TABLE_TEXTS(keep), .excludes = "json",
     .help = "show only these, in this order; * stands for any text (repeatable)"},
    {.name = "drop", .value = "TERM", TABLE_TEXTS(drop), .excludes = "json",
     .help = "leave these out (repeatable)"},
    {.name = "rename", .value = "OLD=NEW", TABLE_TEXTS(rename), .excludes = "json",
     .help = "a term, a response or an absorbed factor (repeatable)"},
    {.name = "name", .value = "TEXT", TABLE_TEXTS(names),
     .help = "the heading of each model in turn (repeatable)"},
};

static const fl_option costs[] = {
    {.name = "cost", .value = "mse|sse|half-mse|mae|log-loss", .kind = FL_TAKES_CHOICE, .field = AT(cost.cost),
     .help = "default mse; log-loss classifies, as logistic regression"},
    {.name = "where", .value = "CONDITION", .kind = FL_TAKES_CONDITIONS, .field = AT(cost.where),
     .help = "use only the rows that match (repeatable)"},
    {.name = "weights", .value = "COLUMN", .kind = FL_TAKES_TEXT, .field = AT(cost.weights),
     .help = "each row counts by its share of their sum"},
    {.name = "penalty", .value = "ridge|lasso|elastic-net", .kind = FL_TAKES_CHOICE, .needs = "lambda",
     .help = "add a penalty on the coefficients (regularization, weight decay)"},
    {.name = "lambda", .value = "VALUE", .kind = FL_TAKES_NUMBER, .field = AT(cost.lambda), .needs = "penalty",
     .help = "the penalty's strength"},
    {.name = "l1-ratio", .value = "0.5", .kind = FL_TAKES_NUMBER, .field = AT(cost.l1_ratio),
     .needs = "penalty=elastic-net",
     .help = "the lasso's share of an elastic net"},
    {.name = "standardize", .commands = "descend", .field = AT(descent.standardize),
     .help = "step on predictors scaled to mean 0 and variance 1"},
    {.name = "validate", .commands = "descend", .value = "FILE", .kind = FL_TAKES_TEXT, .field = AT(validate),
     .excludes = "holdout",
     .help = "also measure the cost on these rows, to see overfitting"},
    {.name = "holdout", .commands = "descend", .value = "0.2", .kind = FL_TAKES_LEVEL,
     .field = AT(cost.holdout),
     .help = "or on this share of the rows, which the seed sets aside"},
    {.name = "save", .commands = "descend", .value = "FILE", .kind = FL_TAKES_OUTPUT,
     .field = AT(presentation.save), .is_presentation = true,
     .help = "save the model at the last point, for 'fitline predict' and 'score'"},
    {.name = "residuals", .commands = "descend", .value = "FILE", .kind = FL_TAKES_OUTPUT,
     .field = AT(presentation.residuals), .is_presentation = true,
     .help = "write each row's residual at the last point as CSV"},
};

static const fl_option points[] = {
    {.name = "at", .value = "POINT", .kind = FL_TAKES_TEXTS, .field = AT(at.items), .count = AT(at.count),
     .excludes = "grid",
     .help = "the value and gradient at x=1,y=2 or 1,2 (repeatable)"},
    {.name = "explain", .field = AT(explain), .needs = "at",
     .help = "show the chain rule at those points, node by node"},
    {.name = "grid", .value = "LOW:HIGH:STEP", .kind = FL_TAKES_TEXTS, .field = AT(grid.items),
     .count = AT(grid.count),
     .help = "try every point; one for each coordinate"},
    {.name = "no-search", .field = AT(no_search), .excludes = "at grid",
     .help = "only draw the function"},
};

static const fl_option scatters[] = {
    {.name = "where", .value = "CONDITION", .kind = FL_TAKES_CONDITIONS, .field = AT(fit.where),
     .help = "draw only the rows that match (repeatable)"},
};

static const fl_option steps[] = {
    {.name = "method", .value = "NAME", .kind = FL_TAKES_WORD, .field = AT(descent.rule.method),
     ONLY_STEPS,
     .help = "gd (default), sgd, adagrad, rmsprop, adam, lbfgs, coordinate, neighbours, axes"},
    {.name = "rate", .value = "RATE", .kind = FL_TAKES_AMOUNT, .field = AT(descent.rule.rate),
     ONLY_STEPS,
     .help = "the learning rate; without it, the step size is automatic"},
    {.name = "schedule", .value = "step|exponential|cosine", .kind = FL_TAKES_CHOICE,
     .field = AT(descent.schedule.kind), .base = FITLINE_STEP_SCHEDULE, ONLY_STEPS,
     .help = "lower the rate as StepLR, ExponentialLR or CosineAnnealingLR"},
    {.name = "gamma", .value = "FACTOR", .kind = FL_TAKES_AMOUNT, .field = AT(descent.schedule.gamma),
     .needs = "schedule=step|exponential",
     .help = "what the rate is multiplied by; default 0.1 under step"},
    {.name = "period", .value = "N", .kind = FL_TAKES_COUNT, .field = AT(descent.schedule.period), .least = 1,
     .needs = "schedule=step|cosine",
     .help = "the steps between drops, or of the cosine's fall (default: all)"},
    {.name = "min-rate", .value = "RATE", .kind = FL_TAKES_NUMBER, .field = AT(descent.schedule.min_rate),
     .needs = "schedule=cosine",
     .help = "where the cosine ends; default 0"},
    {.name = "momentum", .value = "SHARE", .kind = FL_TAKES_NUMBER, .field = AT(descent.rule.momentum),
     ONLY_STEPS,
     .help = "of each step that carries on, such as 0.9"},
    {.name = "nesterov", .field = AT(descent.rule.nesterov), .needs = "momentum", ONLY_STEPS,
     .help = "Nesterov's momentum"},
    {.name = "probe", .value = "SIZE", .kind = FL_TAKES_AMOUNT, .field = AT(descent.probe),
     ONLY_STEPS,
     .help = "the stride of neighbours and axes"},
    {.name = "batch", .commands = "descend", .value = "ROWS", .kind = FL_TAKES_COUNT,
     .field = AT(descent.batch), .least = 1,
     .help = "update after each so many rows; default all, or 1 under sgd"},
    {.name = "in-order", .commands = "descend", .field = AT(descent.in_order),
     .help = "take the batches in row order, not shuffled by the seed"},
    {.name = "start", .value = "POINT", .kind = FL_TAKES_TEXT, .field = AT(start), ONLY_STEPS,
     .help = "x=1,y=2 or 1,2; default all zeros"},
    {.name = "starts", .value = "N", .kind = FL_TAKES_COUNT, .field = AT(descent.starts),
     ONLY_STEPS,
     .help = "try N more at random, and list the distinct minima"},
    {.name = "spread", .value = "SIZE", .kind = FL_TAKES_AMOUNT, .field = AT(descent.spread),
     .needs = "starts",
     .help = "how far those lie from the start; default 5 times its size, or 5"},
    {.name = "steps", .value = "N", .kind = FL_TAKES_COUNT, .field = AT(descent.steps),
     .mark = AT(descent.fixed_steps), ONLY_STEPS,
     .help = "exactly N updates, or epochs of batches"},
    {.name = "tolerance", .value = "SIZE", .kind = FL_TAKES_AMOUNT, .field = AT(descent.tolerance),
     ONLY_STEPS,
     .help = "else stop this near the minimum; default 1e-8"},
    {.name = "compare", .value = "LIST", .kind = FL_TAKES_WORD, .field = AT(presentation.compare),
     .needs = "plot", ONLY_STEPS, .is_presentation = true,
     .help = "more runs to draw, such as 0.1,0.5,adam:0.05"},
    {.name = "trace", .value = "FILE", .kind = FL_TAKES_OUTPUT, .field = AT(descent.trace),
     ONLY_STEPS,
     .help = "write every step as CSV"},
    {.name = "log-every", .value = "N", .kind = FL_TAKES_COUNT, .field = AT(descent.log_every), .least = 1,
     ONLY_STEPS,
     .help = "print a line every N steps"},
};

static const fl_option gradients[] = {
    {.name = "gradient", .value = "auto|forward|central", .kind = FL_TAKES_CHOICE,
     .field = AT(descent.gradient.differences),
     .help = "exact, or by differences"},
    {.name = "h", .value = "SIZE", .kind = FL_TAKES_AMOUNT, .field = AT(descent.gradient.h),
     .needs = "gradient=forward|central",
     .help = "the step of the differences; default 0.01"},
    {.name = "maximize", .field = AT(descent.rule.maximize),
     .help = "look for the highest value"},
};

static const fl_option simulating[] = {
    {.name = "rows", .value = "N", .kind = FL_TAKES_COUNT, .field = AT(simulation.rows),
     .help = "default 100"},
    {.name = "digits", .value = "N", .kind = FL_TAKES_COUNT, .field = AT(simulation.digits), .least = 1,
     .most = DBL_DECIMAL_DIG,
     .help = "significant digits to write; default all"},
};

static const fl_option common[] = {
    {.name = "json", .field = AT(presentation.json), .is_presentation = true,
     .help = "print one JSON object"},
    {.name = "quiet", .field = AT(presentation.quiet), .is_presentation = true,
     .help = "show no warnings and no progress"},
    {.name = "threads", .value = "N", .kind = FL_TAKES_COUNT, .field = AT(run.threads), .least = 1,
     .help = "default: the cores that the process may use"},
    {.name = "seed", .value = "N", .kind = FL_TAKES_COUNT, .field = AT(seed),
     .help = "for anything that is random"},
};

static const fl_option pictures[] = {
    {.name = "plot", .value = "FILE", .kind = FL_TAKES_OUTPUT, .field = AT(presentation.plot),
     .rereads = true, .is_presentation = true,
     .help = "draw to .png .svg .pdf .gif or .html, or to - for the terminal"},
    {.name = "plot-kind", .commands = FROM_ROWS, .value = "partial|coefficients|effects", .kind = FL_TAKES_CHOICE,
     .field = AT(presentation.figure.kind), .base = FITLINE_PLOT_PARTIAL, .needs = "plot", .is_presentation = true,
     .help = "each predictor's partial effect, or estimates with their intervals"},
    {.name = "plot-range", .value = "LOW:HIGH", .kind = FL_TAKES_TEXTS,
     .field = AT(presentation.plot_ranges.items), .count = AT(presentation.plot_ranges.count),
     .needs = "plot", .is_presentation = true,
     .help = "of each axis in turn (repeatable); past the data, a forecast; auto skips one"},
    {.name = "plot-title", .value = "TEXT", .kind = FL_TAKES_TEXT, .field = AT(presentation.plot_title),
     .needs = "plot", .is_presentation = true,
     .help = "default: the formula or the expression"},
    {.name = "plot-width", .value = "N", .kind = FL_TAKES_COUNT, .field = AT(presentation.plot_width),
     .least = 1, .needs = "plot", .is_presentation = true,
     .help = "in pixels; on the terminal, in columns"},
    {.name = "plot-panels", .value = "LIST", .kind = FL_TAKES_TEXT, .field = AT(presentation.figure.panels),
     .needs = "plot", .is_presentation = true,
     .help = "by number or by a word of the title, as in data,contours"},
    {.name = "plot-label", .value = "TEXT", .kind = FL_TAKES_TEXT, .field = AT(presentation.figure.labels),
     .needs = "plot", .is_presentation = true,
     .help = "of each axis in turn (repeatable); auto skips one"},
    {.name = "plot-log", .value = "AXES", .kind = FL_TAKES_WORD, .field = AT(presentation.figure.log_axes),
     .needs = "plot", .excludes = "plot-equal", .is_presentation = true,
     .help = "logarithmic axes: x, y or xy"},
    {.name = "plot-equal", .field = AT(presentation.figure.equal_axes), .needs = "plot",
     .is_presentation = true,
     .help = "the same scale on both axes"},
    {.name = "no-bands", .commands = FROM_ROWS, .field = AT(presentation.figure.without_bands),
     .needs = "plot", .is_presentation = true,
     .help = "leave out confidence and prediction bands"},
    {.name = "hide-best", .commands = "cost descend minimize", .field = AT(presentation.figure.without_best),
     .needs = "plot", .is_presentation = true,
     .help = "leave the best fit or the minimum unmarked"},
};

static const fl_option files[] = {
    {.name = "delimiter", .value = "CHAR", .kind = FL_TAKES_CHARACTER, .field = AT(reading.delimiter),
     .help = "between fields: a character, tab or space"},
    {.name = "decimal", .value = "CHAR", .kind = FL_TAKES_CHARACTER, .field = AT(reading.decimal),
     .help = "the decimal mark: . or ,"},
    {.name = "thousands", .value = "CHAR", .kind = FL_TAKES_MARK, .field = AT(reading.thousands),
     .help = "the mark that groups digits, as in 1,250"},
    {.name = "date-order", .value = "dmy|mdy|ymd", .kind = FL_TAKES_CHOICE, .field = AT(reading.date_order),
     .base = FITLINE_DAY_FIRST,
     .help = "how to read dates such as 03/01/24"},
    {.name = "header", .field = AT(reading.header), .excludes = "no-header",
     .help = "the first row holds names"},
    {.name = "no-header", .field = AT(reading.header), .base = FITLINE_HEADER_PRESENT,
     .help = "it holds data; the columns are c1, c2, ..."},
    {.name = "skip", .value = "N", .kind = FL_TAKES_COUNT, .field = AT(reading.skip),
     .mark = AT(reading.fixed_skip),
     .help = "lines above the table"},
    {.name = "na", .value = "TEXT", .kind = FL_TAKES_TEXTS, .field = AT(reading.missing),
     .count = AT(reading.missing_count),
     .help = "another spelling of a missing value (repeatable)"},
    {.name = "encoding", .value = "NAME", .kind = FL_TAKES_TEXT, .field = AT(reading.encoding),
     .help = "such as cp949, cp1252 or utf-16; default utf-8"},
    {.name = "sheet", .value = "NAME", .kind = FL_TAKES_TEXT, .field = AT(reading.sheet),
     .help = "of a workbook; default: the first with a table"},
};
/* clang-format on */

#define ROWS(array) .options = (array), .count = FL_COUNT(array)

static const fl_option_section sections[] = {
    {.commands = "fit curve merge", ROWS(fitting)},
    {.commands = "predict", ROWS(predicting)},
    {.commands = "test", ROWS(testing)},
    {.commands = "table", ROWS(tables)},
    {.commands = "plot", ROWS(scatters)},
    {.commands = "cost descend", ROWS(costs)},
    {.commands = "descend minimize", ROWS(steps)},
    {.commands = "cost minimize", ROWS(points)},
    {.commands = "cost descend minimize", ROWS(gradients)},
    {.commands = "simulate", ROWS(simulating)},
    {.title = "Everywhere", ROWS(common)},
    {.title = "Pictures", .commands = "fit curve table plot cost descend minimize simulate", ROWS(pictures)},
    {.title = "Reading files (read off the file unless given)",
     .commands = "read fit curve predict score plot cost descend",
     ROWS(files)},
};

int fl_place_of_word(const char *words, char separator, const char *word) {
    for (int place = 0; words; place++) {
        size_t same = 0;
        while (word[same] && word[same] != separator && words[same] == fl_lower(word[same]))
            same++;
        if (!word[same] && (!words[same] || words[same] == separator))
            return place;
        words = strchr(words, separator);
        words = words ? words + 1 : NULL;
    }
    return -1;
}

static bool is_among(const char *commands, const char *command) {
    return !commands || fl_place_of_word(commands, ' ', command) >= 0;
}

size_t fl_list_options(const char *command, fl_listed_option listed[FL_MOST_OPTIONS]) {
    size_t count = 0;
    for (const fl_option_section *section = sections; section < sections + FL_COUNT(sections); section++) {
        if (command && !is_among(section->commands, command))
            continue;
        for (size_t i = 0; i < section->count && count < FL_MOST_OPTIONS; i++)
            if (!command || is_among(section->options[i].commands, command))
                listed[count++] = (fl_listed_option){&section->options[i], section->title};
    }
    return count;
}

size_t fl_most_times(const fl_option *option) {
    if (option->count.size || option->kind == FL_TAKES_CONDITIONS || option->kind == FL_TAKES_EQUATIONS)
        return SIZE_MAX;
    return option->kind == FL_TAKES_TEXT ? option->field.size / sizeof(const char *) : 1;
}

static fitline_option_type type_of(fl_option_kind kind) {
    switch (kind) {
    case FL_TAKES_NOTHING:
        return FITLINE_OPTION_FLAG;
    case FL_TAKES_OUTPUT:
        return FITLINE_OPTION_OUTPUT;
    case FL_TAKES_CHOICE:
        return FITLINE_OPTION_CHOICE;
    case FL_TAKES_COUNT:
        return FITLINE_OPTION_COUNT;
    case FL_TAKES_NUMBER:
    case FL_TAKES_AMOUNT:
    case FL_TAKES_LEVEL:
    case FL_TAKES_NUMBERS:
        return FITLINE_OPTION_NUMBER;
    default:
        return FITLINE_OPTION_TEXT;
    }
}

bool fitline_option_at(const char *command, size_t index, fitline_option *out) {
    fl_listed_option listed[FL_MOST_OPTIONS];
    if (index >= fl_list_options(command, listed))
        return false;
    const fl_option *option = listed[index].option;
    *out = (fitline_option){.name = option->name,
                            .type = type_of(option->kind),
                            .value = option->value,
                            .help = option->help,
                            .section = listed[index].section,
                            .may_repeat = fl_most_times(option) > 1,
                            .is_presentation = option->is_presentation};
    snprintf(out->keyword, sizeof out->keyword, "%.31s", fl_keyword_of(option->name).text);
    return true;
}
