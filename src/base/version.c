#include "fitline.h"

const char *fitline_version(void) {
    return FITLINE_VERSION;
}
