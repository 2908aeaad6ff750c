#include "unit/scratch.h"

#include <errno.h>
#include <ftw.h>
#include <glib.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "unit/unit.h"

char *scratch_new(void)
{
    char *directory = g_dir_make_tmp("xpool-test-XXXXXX", NULL);

    UNIT_REQUIRE(directory);
    return directory;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
    return remove(path);
}

void scratch_remove(char *directory)
{
    CU_ASSERT_EQUAL(nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    g_free(directory);
}

void scratch_write(const char *directory, const char *name, const char *text)
{
    g_autofree char *path = g_strconcat(directory, "/", name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);

    UNIT_REQUIRE(g_mkdir_with_parents(folder, 0755) == 0);
    if (g_str_has_suffix(name, "/"))
        return;
    UNIT_REQUIRE(truncate(path, 0) == 0 || errno == ENOENT); /* which GLib 2.74 leaves undone */
    UNIT_REQUIRE(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, NULL));
    UNIT_REQUIRE(chmod(path, g_str_has_prefix(text, "#!") ? 0755 : 0644) == 0);
}

char *scratch_read(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    char *text = NULL;

    UNIT_REQUIRE(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}
