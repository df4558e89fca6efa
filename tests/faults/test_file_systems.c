/* Output files on file systems that lack some calls, and on those that also fill up. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "faults/failing.h"
#include "platform/files.h"
#include "platform/output_file.h"
#include "support/check.h"

enum { OLD_BYTES = 100000, MOST_BYTES = 200000, OLD_MODE = 0640, PATH_BYTES = 256 };

static const fault_lack file_systems[][4] = {
    {{0}},
    {{"fsync", EINVAL}},
    {{"fsync", ENOSYS}, {"linkat", EOPNOTSUPP}},
    {{"linkat", EPERM}},
    {{"fl_extra_unnamed_file", EOPNOTSUPP}},
    {{"rename", EBUSY}}, /* the file is a bind mount */
    {{"fchmod", EPERM}},
    {{"fl_extra_unnamed_file", EISDIR}, {"fsync", EOPNOTSUPP}, {"rename", ENOSYS}},
};

static fitline_status save(const char *path, char byte, size_t size) {
    static char bytes[MOST_BYTES];
    memset(bytes, byte, size);
    fl_output_file file;
    FL_TRY(fl_output_open(&file, path, &test_error));
    file.writer.write(file.writer.context, bytes, size);
    return fl_output_close(&file, FITLINE_OK, &test_error);
}

static bool holds(const char *path, char byte, size_t size) {
    static char bytes[MOST_BYTES + 2];
    return fl_read_start(path, bytes, sizeof bytes) && strlen(bytes) == size &&
           strspn(bytes, (char[]){byte, '\0'}) == size;
}

/* Returns whether the save succeeded. */
static bool expect_old_or_new(const fault_lack *lacks, size_t size, long spared, bool lasts) {
    char folder[] = "/tmp/fitline-saving-XXXXXX", path[PATH_BYTES];
    assert_non_null(mkdtemp(folder));
    setenv("TMPDIR", folder, 1);
    snprintf(path, sizeof path, "%s/out", folder);
    fault_lack_calls(lacks);
    EXPECT_OK(save(path, 'o', OLD_BYTES));
    assert_int_equal(chmod(path, OLD_MODE), 0);
    fault_plan(FAULT_DISK, spared, lasts);
    fitline_status status = save(path, 'n', size);
    fault_end();
    fault_lack_calls(NULL);
    const char *rescued = status == FITLINE_OK ? NULL : strstr(test_error.message, "is now in ");
    const char *kept = rescued ? strchr(rescued, '/') : path;
    if (status != FITLINE_OK)
        EXPECT_FAILURE(status, FITLINE_IO, "No space left");
    assert_true(status == FITLINE_OK ? holds(path, 'n', size) : holds(kept, 'o', OLD_BYTES));
    assert_true(lasts || !rescued);
    struct stat now;
    assert_int_equal(stat(path, &now), 0);
    assert_int_equal(now.st_mode & ~S_IFMT, OLD_MODE);
    unlink(kept);
    unlink(path);
    assert_int_equal(rmdir(folder), 0); /* nothing else was left */
    return status == FITLINE_OK;
}

TEST(a_file_is_saved_whatever_its_file_system_lacks_and_a_full_disk_loses_nothing) {
    for (size_t i = 0; i < FL_COUNT(file_systems); i++)
        for (size_t size = 10; size <= MOST_BYTES; size += MOST_BYTES - 10) {
            long spared = 0;
            for (; !expect_old_or_new(file_systems[i], size, spared, true); spared++) {
                expect_old_or_new(file_systems[i], size, spared, false);
                assert_true(spared < 100);
            }
            assert_true(spared > 0);
        }
}
