/* A submit file, with the files that it names. The input's size chooses among xsubmit's ways. */
#include "fuzz/fuzz.h"
#include "fuzz/submitting.h"

void fuzz_one(const char *input, size_t size)
{
    struct submit_options options = submitting_options();

    options.is_for_real = size & 1;
    options.may_reserve_late = size & 2;
    options.skips_file_checks = size & 4;
    fuzz_write_files(input, "job.sub");
    submitting_try("job.sub", &options);
    if (size & 8)
        submitting_try_activity("job.sub", options, size >> 4);
}
