#include "platform/resources.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static double allowed_bytes(void) {
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    struct rlimit cap;
    if (getrlimit(RLIMIT_AS, &cap) == 0 && cap.rlim_cur != RLIM_INFINITY)
        bytes = fmin(bytes, (double)cap.rlim_cur);
    FILE *container_cap = fopen("/sys/fs/cgroup/memory.max", "re");
    if (container_cap) {
        char line[32];
        if (fgets(line, sizeof line, container_cap) && line[0] != 'm') /* "max" is no cap */
            bytes = fmin(bytes, (double)strtoull(line, NULL, 10));
        fclose(container_cap);
    }
    return bytes;
}

fitline_status fl_check_memory(double bytes, const char *job, fitline_error *error) {
    const double megabyte = 1 << 20;
    if (bytes < 16 * megabyte)
        return FITLINE_OK;
    double allowed = allowed_bytes();
    if (bytes <= allowed)
        return FITLINE_OK;
    return fl_fail(error, FITLINE_NO_MEMORY,
                   "%s needs %" PRId64 " MB of memory, and this process may use %" PRId64
                   " MB; use fewer terms or levels",
                   job, (int64_t)(bytes / megabyte), (int64_t)(allowed / megabyte));
}
