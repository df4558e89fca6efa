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
    EXPECT_CLASS(FL_CELL_OTHER_MARK, "3,5", "1.250,5", "1,5E+03", "1.250.000", "0,250", "1234,567");
    EXPECT_CLASS(FL_CELL_BAD_NUMBER, "12,34.5", "12-", "1 25", "1,250 000,5.1", "$1,2,3", "10.0.0.1");
    EXPECT_CLASS(FL_CELL_AMBIGUOUS_DATE, "3/9/2024", "09.03.24", "28-3-2024 14:05");
    EXPECT_CLASS(FL_CELL_BAD_DATE, "2024-02-30", "31/31/2024", "9-Mar", "Mar 9", "1.2.10", "2024-03-09 25:00",
                 "2024-03-09 14:05 XYZ", "3/9/2024 13:00 PM");
    EXPECT_CLASS(FL_CELL_MEASURE, "12.5 kg", "3반", "80m2", "1월", "20 °C", "5 mg/m3");
    EXPECT_CLASS(FL_CELL_CLOCK_TIME, "9:30", "14:05:30");
    EXPECT_CLASS(FL_CELL_WORD, "F0", "1st", "22nd", "<25", "18-25", "65+", "May", "2019-20", "2024Q1", "None",
                 "-", "e5", "1. Poor", "$10-20", "$50+", "12 High Street", "4A1", "(12", "CADMIUM 5");
}

typedef struct {
    const char *text;
    double value;
    const char *symbol;
} example;

static void expect_values(fl_notation notation, const example *examples, size_t count) {
    for (const example *e = examples; e < examples + count; e++) {
        fl_cell_reading reading;
        fl_read_cell(&notation, fl_cell_of(e->text, strlen(e->text)), &reading);
        if (reading.value != e->value || strcmp(reading.symbol, e->symbol ? e->symbol : FL_DATE_SYMBOL) != 0)
            fail_msg("'%s' reads as %.17g '%s'", e->text, reading.value, reading.symbol);
    }
}

TEST(amounts_have_the_value_of_their_plain_spelling) {
    static const example with_points[] = {{"1,250", 1250, ""},
                                          {"12,34,567", 1234567, ""},
                                          {"1 250 000", 1250000, ""},
                                          {"1'250.5", 1250.5, ""},
                                          {"(12.5)", -12.5, ""},
                                          {"12.50-", -12.5, ""},
                                          {"１２．５", 12.5, ""},
                                          {"1.5D+03", 1500, ""},
                                          {"'12", 12, ""},
                                          {"-$1,200.50", -1200.5, "$"},
                                          {"$-5", -5, "$"},
                                          {"($5)", -5, "$"},
                                          {"$ (5.25)", -5.25, "$"},
                                          {"$ -", 0, "$"},
                                          {"US$ 3", 3, "US$"},
                                          {"EUR 12", 12, "EUR"},
                                          {"5000원", 5000, "원"},
                                          {"￦1,000", 1000, "₩"},
                                          {"7.3%", 0.073, "%"},
                                          {"-0.07 %", -0.0007, "%"},
                                          {"1.1e2%", 1.1, "%"},
                                          {"(4.5%)", -0.045, "%"},
                                          {"1,250.5 kg", 1250.5, "kg"},
                                          {"$1.5M", 1.5, "$M"}};
    static const example with_commas[] = {{"-1.234.567,5", -1234567.5, ""},
                                          {"1\u202f234,5", 1234.5, ""},
                                          {"1.250", 1250, ""},
                                          {"1,5E+03", 1500, ""},
                                          {"3,50\u00a0€", 3.5, "€"},
                                          {"12,5 %", 0.125, "%"}};
    expect_values((fl_notation){.decimal = '.'}, with_points, FL_COUNT(with_points));
    expect_values((fl_notation){.decimal = ','}, with_commas, FL_COUNT(with_commas));
}

TEST(a_thousands_mark_that_is_given_is_the_only_one) {
    double value;
    assert_int_equal(classify((fl_notation){.decimal = '.', .thousands = "_"}, "1_250.5", &value),
                     FL_CELL_NUMBER);
    EXPECT_NEAR(value, 1250.5, 0);
    assert_int_equal(classify((fl_notation){.decimal = '.', .thousands = "_"}, "1 250", &value),
                     FL_CELL_BAD_NUMBER);
}

TEST(dates_are_days_since_1970) {
    const double march_9 = 19791; /* of 2024 */
    const example dates[] = {{"1970-01-01", 0, NULL},
                             {"1969-12-31", -1, NULL},
                             {"2000-03-01", 11017, NULL},
                             {"1900-03-01", -25508, NULL},
                             {"0000-01-01", -719528, NULL},
                             {"1960-01", -3653, NULL},
                             {"Jan-70", 0, NULL},
                             {"01/01/69", -365, NULL},
                             {"1 Jan 68", 35794, NULL},
                             {"1970-01-02T09:00:00+09:00", 1, NULL},
                             {"1970-01-01T00:00:43.2Z", 43.2 / 86400, NULL},
                             {"09/03/2024", march_9, NULL},
                             {"2024/3/9 6:00", march_9 + 0.25, NULL},
                             {"2024. 3. 9. 오후 6:00:00", march_9 + 0.75, NULL},
                             {"2024년 3월 9일 토요일", march_9, NULL},
                             {"２０２４年３月９日", march_9, NULL},
                             {"March 9th, 2024 12:00 AM", march_9, NULL},
                             {"9th of March 2024", march_9, NULL},
                             {"09MAR2024:12:00:00", march_9 + 0.5, NULL},
                             {"Sat, 09 Mar 2024 06:00:00 GMT", march_9 + 0.25, NULL},
                             {"Sat Mar  9 09:00:00 KST 2024", march_9, NULL},
                             {"Mar. 2024", march_9 - 8, NULL}};
    expect_values((fl_notation){.decimal = '.', .date_order = FITLINE_DAY_FIRST}, dates, FL_COUNT(dates));
}
