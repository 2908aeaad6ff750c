/* A JDL description, with the files that it names. fuzz_dag.c takes those that are workflows on. */
#include "fuzz/fuzz.h"
#include "fuzz/submitting.h"
#include "submit/file_text.h"

void fuzz_one(const char *input, size_t size)
{
    struct submit_options options = submitting_options();

    if (!file_text_is_jdl(input))
        return;
    options.is_for_real = size & 1;
    options.skips_file_checks = size & 2;
    fuzz_write_files(input, "job.jdl");
    submitting_try("job.jdl", &options);
    if (size & 8)
        submitting_try_activity("job.jdl", options, size >> 4);
}
