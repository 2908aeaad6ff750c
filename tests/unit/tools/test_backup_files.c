#include <errno.h>
#include <glib.h>

#include "tools/backup_files.h"
#include "unit/faults.h"
#include "unit/scratch.h"
#include "unit/unit.h"

static void test_a_folder_that_cannot_be_read_to_its_end_does_not_pass_for_copied(void)
{
    char *root = scratch_new();
    g_autofree char *from = g_build_filename(root, "from", NULL);
    g_autofree char *to = g_build_filename(root, "to", NULL);
    g_autofree char *copy = NULL;
    struct xp_error err;

    scratch_write(root, "from/key", "text");
    scratch_write(root, "to/", "");
    fault_begin("readdir", "*/from", EIO);
    CU_ASSERT_EQUAL(backup_files(from, to, &err), -1);
    fault_end();
    fault_begin("stat", "*/from/key", EIO);
    CU_ASSERT_EQUAL(backup_files(from, to, &err), -1);
    fault_end();
    CU_ASSERT_EQUAL(backup_files(from, to, &err), 1);
    copy = scratch_read(to, "key");
    UNIT_ASSERT_TEXT(copy, "text");
    scratch_remove(root);
}

UNIT_SUITE(backup_files)
{
    CU_ADD_TEST(suite, test_a_folder_that_cannot_be_read_to_its_end_does_not_pass_for_copied);
}
