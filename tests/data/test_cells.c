#include <math.h>
#include <string.h>

#include "data/cell.h"
#include "support/check.h"

static fl_cell_class classify(fl_notation notation, const char *text, double *value) {
    return fl_classify(&notation, fl_cell_of(text, strlen(text)), value);
}

static void expect_class(fl_cell_class want, const char *const *texts) {
    double value;
    for (; *texts; texts++)
        if (classify((fl_notation){.decimal = '.'}, *texts, &value) != want)
            fail_msg("'%s' is not of class %d", *texts, want);
}

#define EXPECT_CLASS(want, ...) expect_class(want, (const char *const[]){__VA_ARGS__, NULL})

TEST(quantities_are_told_from_labels) {
    EXPECT_CLASS(FL_CELL_MISSING, "", " na ", "N/A", "nan", "NULL", "#n/a", "\"\"");
    EXPECT_CLASS(FL_CELL_NUMBER, "1", "-.5", "+5.", "15.00E0", "\" 2 \"", "\u00a01\u00a0", "\u22123", "-Inf");
    EXPECT_CLASS(FL_CELL_AMBIGUOUS, "1,250", "1.250,5", "1 250", "1'250.5", "(12.5)", "12-", "1,5E+03",
                 "\uff11\uff12");
    EXPECT_CLASS(FL_CELL_MONEY, "$5", "-$1,200.50", "5 €", "12%", "₩1,000", "US$ 3", "EUR 12", "($5)");
    EXPECT_CLASS(FL_CELL_OTHER_DATE, "3/9/2024", "09.03.24", "2024/3/9 14:05", "9-Mar-24", "March 9, 2024",
                 "2024년 3월 9일", "2024. 3. 9.", "2024-02-30", "2024-03", "14:05:30");
    EXPECT_CLASS(FL_CELL_MEASURE, "12.5 kg", "3반", "80m2", "9:30", "5000원", "1월");
    EXPECT_CLASS(FL_CELL_WORD, "F0", "1st", "22nd", "<25", "18-25", "65+", "May", "2019-20", "2024Q1", "None",
                 "-", "e5");
}

TEST(iso_dates_are_days_since_1970) {
    static const struct {
        const char *text;
        double days;
    } dates[] = {{"1970-01-01", 0},
                 {"1969-12-31", -1},
                 {"2000-03-01", 11017},
                 {"1900-03-01", -25508},
                 {"2024-02-29 06:00", 19782.25},
                 {"1970-01-02T09:00:00+09:00", 1},
                 {"1970-01-01T00:00:43.2Z", 0.0005}};
    for (size_t i = 0; i < FL_COUNT(dates); i++) {
        double days;
        assert_int_equal(classify((fl_notation){.decimal = '.'}, dates[i].text, &days), FL_CELL_ISO_DATE);
        EXPECT_NEAR(days, dates[i].days, 1e-15);
    }
}

TEST(a_thousands_mark_is_accepted_only_between_proper_groups) {
    double value;
    classify((fl_notation){.decimal = ',', .thousands = "."}, "-1.234.567,5", &value);
    EXPECT_NEAR(value, -1234567.5, 0);
    classify((fl_notation){.decimal = ',', .thousands = " "}, "1\u202f234,5", &value);
    EXPECT_NEAR(value, 1234.5, 0);
    fl_notation english = {.decimal = '.', .thousands = ","};
    classify(english, "12,34,567", &value);
    EXPECT_NEAR(value, 1234567, 0);
    assert_int_equal(classify(english, "1,25", &value), FL_CELL_AMBIGUOUS);
    assert_int_equal(classify(english, "0,250", &value), FL_CELL_AMBIGUOUS);
    assert_int_equal(classify(english, "1234,567", &value), FL_CELL_AMBIGUOUS);
}
