/* Limits are read from mock folders, laid out as the kernel lays out /proc and /sys. */
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "platform/cgroups.h"
#include "support/check.h"

static const char VERSION_2[] = "21 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                                "30 21 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw\n";

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void put(const char *root, const char *name, const char *text) {
    char path[512];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

/* `files` has a path and a content for each, and then NULL. */
static void expect_limits(double bytes, double cores, const char *const *files) {
    char root[] = "/tmp/fitline-cgroups-XXXXXX";
    assert_non_null(mkdtemp(root));
    for (; *files; files += 2)
        put(root, files[0], files[1]);
    fl_cgroup_limits limits = fl_read_cgroup_limits(root);
    nftw(root, remove_entry, 8, FTW_DEPTH);
    if (limits.bytes != bytes || limits.cores != cores)
        fail_msg("the limits are %g bytes and %g cores", limits.bytes, limits.cores);
}

/* clang-format off */
TEST(a_system_with_no_groups_has_no_limits) {
    expect_limits(INFINITY, INFINITY, (const char *[]){NULL});
}

TEST(a_container_sees_its_own_group_at_the_top) {
    expect_limits(5000, 1.5, (const char *[]){
        "proc/self/cgroup", "0::/\n",
        "proc/self/mountinfo", VERSION_2,
        "sys/fs/cgroup/memory.max", "5000\n",
        "sys/fs/cgroup/cpu.max", "150000 100000\n", NULL});
}

TEST(the_least_limit_on_the_way_up_holds_and_a_neighbours_does_not) {
    expect_limits(3000, 0.5, (const char *[]){
        "proc/self/cgroup", "0::/batch.slice/job:7/step\n",
        "proc/self/mountinfo", VERSION_2,
        "sys/fs/cgroup/batch.slice/memory.max", "3000\n",
        "sys/fs/cgroup/batch.slice/cpu.max", "400000 100000\n",
        "sys/fs/cgroup/batch.slice/other/memory.max", "10\n",
        "sys/fs/cgroup/batch.slice/job:7/memory.max", "9000\n",
        "sys/fs/cgroup/batch.slice/job:7/cpu.max", "25000 50000\n",
        "sys/fs/cgroup/batch.slice/job:7/step/memory.max", "max\n",
        "sys/fs/cgroup/batch.slice/job:7/step/cpu.max", "max 100000\n", NULL});
}

TEST(version_1_has_a_hierarchy_for_each_controller) {
    expect_limits(7000, 3, (const char *[]){
        "proc/self/cgroup", "5:cpuset:/wrong\n4:memory:/a/b\n2:cpuacct,cpu:/c/d\n1:name=systemd:/\n0::/\n",
        "proc/self/mountinfo", ("1 0 0:1 / /cg/set rw - cgroup cgroup rw,cpuset\n"
                                "2 0 0:2 / /cg/my\\040memory rw - cgroup cgroup rw,memory\n"
                                "3 0 0:3 / /cg/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"),
        "cg/my memory/a/memory.limit_in_bytes", "7000\n",
        "cg/my memory/a/b/memory.limit_in_bytes", "9223372036854771712\n",
        "cg/cpu,cpuacct/c/cpu.cfs_quota_us", "300000\n",
        "cg/cpu,cpuacct/c/cpu.cfs_period_us", "100000\n",
        "cg/cpu,cpuacct/c/d/cpu.cfs_quota_us", "-1\n",
        "cg/cpu,cpuacct/c/d/cpu.cfs_period_us", "100000\n", NULL});
}

TEST(a_mount_may_start_below_the_top_and_hide_a_limit_above_it) {
    expect_limits(6000, 2, (const char *[]){
        "proc/self/cgroup", "4:memory:/pods/one\n2:cpu:/pods/one/inner\n",
        "proc/self/mountinfo", ("2 0 0:2 /pods/one /m rw - cgroup cgroup rw,memory\n"
                                "3 0 0:3 /pods/on /other rw - cgroup cgroup rw,cpu\n"
                                "4 0 0:3 /pods/one /c rw - cgroup cgroup rw,cpu\n"),
        "m/memory.limit_in_bytes", "8000\n",
        "m/memory.stat", "cache 1\nhierarchical_memory_limit 6000\nhierarchical_memsw_limit 1\n",
        "other/cpu.cfs_quota_us", "1000\n",
        "other/cpu.cfs_period_us", "100000\n",
        "c/inner/cpu.cfs_quota_us", "200000\n",
        "c/inner/cpu.cfs_period_us", "100000\n", NULL});
}

TEST(without_proc_the_usual_places_are_read) {
    expect_limits(4000, INFINITY, (const char *[]){
        "sys/fs/cgroup/memory/memory.limit_in_bytes", "4000\n",
        "sys/fs/cgroup/cpu.max", "nonsense", NULL});
}
/* clang-format on */
