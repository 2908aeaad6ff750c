#include <errno.h>

#include "unit/faults.h"
#include "unit/scratch.h"
#include "unit/unit.h"
#include "wire/folders.h"

static void test_the_names_that_lead_to_a_new_spool_are_synced(void)
{
    static const char *const synced[] = { "*/new/pool", "*/new" };

    for (size_t i = 0; i < G_N_ELEMENTS(synced); i++) {
        char *root = scratch_new();
        g_autofree char *pool_dir = g_build_filename(root, "new/pool", NULL);

        scratch_write(root, "new/pool/", "");
        fault_begin("fsync", synced[i], EINVAL);
        CU_ASSERT_EQUAL(folders_make(pool_dir, &(struct trust){ 0 }, NULL), 0);
        fault_end();
        scratch_remove(root);
    }
}

UNIT_SUITE(folders)
{
    CU_ADD_TEST(suite, test_the_names_that_lead_to_a_new_spool_are_synced);
}
