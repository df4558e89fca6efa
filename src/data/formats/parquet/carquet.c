#include "data/formats/parquet/carquet.h"

#include "base/unicode.h"

fitline_status fl_load_carquet(fl_carquet *carquet, fitline_error *error) {
    static const char *const names[] = {FL_CARQUET_FUNCTIONS(FL_FUNCTION_NAME)};
    static const fl_library library = {"carquet/libcarquet.so",
                                       "build or install fitline again, where pip can download carquet",
                                       names, FL_COUNT(names)};
    FL_TRY(fl_load_library(&library, carquet, error));
    if (strcmp(carquet->carquet_version(), FL_CARQUET_VERSION) != 0)
        return fl_fail(error, FITLINE_IO, "Parquet files need carquet %s, but %s was found; %s",
                       FL_CARQUET_VERSION, fl_show(carquet->carquet_version()).text, library.advice);
    return FITLINE_OK;
}
