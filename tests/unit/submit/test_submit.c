/* What the conformance cases cannot show: messages, the shape of the stream, and the inputs on
 * which xpool differs from HTCondor. */
#include <string.h>

#include "config/value_text.h"
#include "unit/scratch.h"
#include "unit/submit/collect.h"
#include "unit/unit.h"

/* Line 1 of the file names the executable, and text follows it. */
static struct collection *prepared(const char *text, const char *rows)
{
    struct collection *collection = collection_new();
    g_autofree char *whole = g_strconcat("executable = run.sh\n", text, "\n", NULL);

    scratch_write(collection->directory, "run.sh", "#!/bin/sh\n");
    scratch_write(collection->directory, "job.sub", whole);
    scratch_write(collection->directory, "rows", rows);
    return collection;
}

static struct collection *submitted(const char *text, const char *rows)
{
    struct collection *collection = prepared(text, rows);

    collection_submit(collection);
    return collection;
}

/* `expected` is the value of the expression in each job, with a bar after each. */
static void assert_values(const struct collection *collection, const char *text,
                          const char *expected)
{
    struct classad_expr *expr = classad_expr_parse(text, CLASSAD_NEW, NULL);
    g_autoptr(GString) values = g_string_new(collection->error.text);

    for (guint i = 0; i < collection->jobs->len; i++) {
        struct classad_expr *value = classad_eval(expr, collection->jobs->pdata[i], NULL);

        classad_literal_print(values, value);
        g_string_append_c(values, '|');
        classad_expr_unref(value);
    }
    UNIT_ASSERT_TEXT(values->str, expected);
    classad_expr_unref(expr);
}

static void assert_jobs(const char *text, const char *rows, const char *expr, const char *expected)
{
    struct collection *collection = submitted(text, rows);

    assert_values(collection, expr, expected);
    collection_free(collection);
}

static void assert_error(const char *text, const char *rows, const char *expected)
{
    struct collection *collection = prepared(text, rows);

    CU_ASSERT_EQUAL(collection_submit(collection), -1);
    UNIT_ASSERT_CONTAINS(collection->error.text, expected);
    collection_free(collection);
}

/* It must be the only warning; NULL stands for none. */
static void assert_warning(const char *text, const char *rows, const char *expected)
{
    struct collection *collection = submitted(text, rows);
    const char *warnings = collection->warnings->str;

    UNIT_ASSERT_TEXT(collection->error.text, "");
    UNIT_ASSERT_CONTAINS(warnings, expected ? expected : "");
    UNIT_ASSERT_TEXT(expected && *warnings ? strchr(warnings, '\n') + 1 : warnings, "");
    collection_free(collection);
}

static void test_a_job_holds_only_what_differs_from_its_cluster(void)
{
    struct collection *collection = submitted("getenv = true\nlog = $(Cluster).log\n"
                                              "output = $(Process)\nerror = $(Row)\nqueue 3",
                                              "");
    struct classad *last = collection->jobs->pdata[2];
    g_autofree char *text = classad_to_text(last);

    CU_ASSERT_EQUAL(classad_count(last), 3); /* with the two ids */
    UNIT_ASSERT_CONTAINS(text, "Out = \"2\"");
    collection_free(collection);
}

static char *whole_ad_text(const struct classad *job)
{
    struct classad *flat = classad_flatten(job);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; i < classad_count(flat); i++) {
        GString *line = g_string_new(classad_name_at(flat, i));

        classad_expr_print(g_string_append_c(line, '='), classad_expr_at(flat, i), CLASSAD_NEW);
        g_ptr_array_add(lines, g_string_free(line, FALSE));
        if (g_str_has_suffix(lines->pdata[lines->len - 1], "=undefined") ||
            strcmp(classad_name_at(flat, i), "ProcId") == 0)
            g_ptr_array_remove_index(lines, lines->len - 1);
    }
    value_text_sort((char **)lines->pdata, lines->len, false);
    g_ptr_array_add(lines, NULL);
    classad_unref(flat);
    return g_strjoinv("; ", (char **)lines->pdata);
}

/* Later jobs are built from the few steps that vary; a statement's first is built whole. */
static void assert_same_as_when_built_whole(const char *command, const char *one, const char *other)
{
    g_autofree char *rows = g_strdup_printf("%s\n%s\n%s\n%s\n", one, other, other, one);
    g_autofree char *text = g_strdup_printf(
        "nothing =\nlog = l\nmachine_count = 1\n+Fixed = \"$Ff(log) $(Node)\"\n%s = $(v)\n"
        "queue v from rows\nqueue v from [1:2] rows\nqueue v from [1:] rows",
        command);
    static const guint same_as[] = { 0, 4, 4, 0, 4, 4, 4, 0 };
    struct collection *collection = submitted(text, rows);

    UNIT_ASSERT_TEXT(collection->error.text, "");
    UNIT_REQUIRE(collection->jobs->len == G_N_ELEMENTS(same_as));
    for (guint i = 0; i < collection->jobs->len; i++) {
        g_autofree char *built = whole_ad_text(collection->jobs->pdata[i]);
        g_autofree char *whole = whole_ad_text(collection->jobs->pdata[same_as[i]]);
        g_autofree char *unlike = whole_ad_text(collection->jobs->pdata[4 - same_as[i]]);

        UNIT_ASSERT_TEXT(built, whole);
        CU_ASSERT_STRING_NOT_EQUAL(built, unlike);
    }
    collection_free(collection);
}

static void test_later_jobs_are_the_same_as_if_built_whole(void)
{
    static const char *const cases[][3] = {
        { "arguments", "a b", "\"'a b'\"" },
        { "request_cpus", "1", "4" },
        { "request_gpus", "undefined", "1" },
        { "request_licences", "0", "2" },
        { "+RequestCpus", "$(nothing)", "3" },
        { "+Args", "\"x\"", "$(nothing)" },
        { "hold", "true", "false" },
        { "output", "$(nothing)", "o" },
        { "initialdir", ".", "/" },
        { "+MpiRanks = 1\nuniverse", "vanilla", "parallel" },
        { "should_transfer_files", "NO", "YES" },
        { "transfer_input_files", "a", "https://host.example/a" },
        { "container_image", "a.sif", "$(nothing)" },
        { "max_retries", "$(nothing)", "2" },
        { "deferral_time", "5", "$(nothing)" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_same_as_when_built_whole(cases[i][0], cases[i][1], cases[i][2]);
        assert_same_as_when_built_whole(cases[i][0], cases[i][2], cases[i][1]);
    }
}

static void test_an_attribute_line_beats_a_command_that_varies(void)
{
    assert_jobs("+Out = \"mine\"\noutput = $(Process)\nqueue 2", "", "Out", "mine|mine|");
    assert_jobs("+Iwd = \"/x\"\nqueue initialdir in (. /)", "", "Iwd", "/x|/x|");
    assert_jobs("+Iwd = \"/$(Row)\"\nqueue initialdir in (. / .)", "", "Iwd", "/0|/1|/2|");
    assert_jobs("+Iwd = \"/$(Step)\"\nqueue initialdir in (. /)", "", "Iwd", "/0|/0|");
}

static void test_random_macros_are_drawn_for_each_job(void)
{
    struct collection *collection =
        submitted("+Seed = $RANDOM_INTEGER(0,4000000000000000000)\nqueue 2", "");

    CU_ASSERT_NOT_EQUAL(classad_int_or(collection->jobs->pdata[0], "Seed", 0),
                        classad_int_or(collection->jobs->pdata[1], "Seed", 0));
    collection_free(collection);
}

static void test_a_mistake_in_the_first_job_reserves_no_cluster(void)
{
    struct collection *collection = submitted("log = $(Cluster)\nrank = (\nqueue", "");

    UNIT_ASSERT_CONTAINS(collection->error.text, "job.sub:3: the value of rank");
    CU_ASSERT_EQUAL(collection->clusters, 0);
    collection_free(collection);
}

static void test_a_path_with_the_cluster_is_checked_once_that_is_known(void)
{
    struct collection *collection = prepared("initialdir = d$(Cluster)\ninput = in\nqueue", "");

    scratch_write(collection->directory, "d8/in", "");
    collection->clusters = 7;
    CU_ASSERT_EQUAL(collection_submit(collection), 0);
    UNIT_ASSERT_TEXT(collection->warnings->str, "");
    CU_ASSERT_EQUAL(collection_submit(collection), -1);
    UNIT_ASSERT_CONTAINS(collection->error.text, "there is no directory d9");
    collection_free(collection);
}

static void test_mistakes_name_their_line_and_cause(void)
{
    assert_error("", "", "job.sub: there is no queue statement");
    assert_error("\nqeuue", "", "job.sub:3: there is no statement 'qeuue' (did you mean queue?)");
    assert_error("executable = gone\n\nqueue", "", "job.sub:2: cannot find the executable gone");
    assert_error("executable = .\nqueue", "", "job.sub:2: the executable . is not a file");
    assert_error("executable = rows\nqueue", "#!/bin/sh\r\n", "job.sub:2: the script rows has");
    assert_error("request_memory = 1,5GB\nqueue", "", "job.sub:2: request_memory must be a size");
    assert_error("priority = 1 # low\nqueue", "", "a comment needs a line of its own");
    assert_error("n = $INT(x)\noutput = $(n)\nqueue", "", "job.sub:2: $INT() needs a number");
    assert_error("include : rows\nqueue", "\nhold = 2 2\n", "rows:2: hold must be true or false");
    assert_error("queue x from false |", "", "job.sub:2: 'false' failed with status 1");
    assert_error("queue x in [::0] (a)", "", "job.sub:2: the step of a slice");
}

static void test_a_mistake_that_an_item_causes_names_the_item(void)
{
    struct collection *collection = submitted("rank = (\nqueue x from rows", "a\n");

    CU_ASSERT_PTR_NULL(strstr(collection->error.text, "item"));
    assert_error("priority = $(p)\nqueue p from rows", "1\n\nhigh\n",
                 "job.sub:2: priority must be a whole number, not 'high' (for the item at rows:3");
    collection_free(collection);
}

static void test_too_many_jobs_are_refused_before_the_first(void)
{
    static const char *const statements[] = {
        "queue 10000001",
        "queue 9223372036854775807 in (a b)",
        "queue 4000000 from rows",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++) {
        struct collection *collection = submitted(statements[i], "a\nb\nc\n");

        UNIT_ASSERT_CONTAINS(collection->error.text, "job.sub:2: a cluster holds at most 10000000");
        CU_ASSERT_EQUAL(collection->clusters, 0);
        collection_free(collection);
    }
}

static void test_what_is_not_honoured_is_warned_of_once(void)
{
    assert_warning("core_size = $(Process) + 1\nqueue 3\nqueue", "", "job.sub:2: core_size = ");
    assert_warning("keep_claim_idle = 60\nqueue", "", "keep_claim_idle = 60 is not honoured");
    assert_warning("jobset = a\nqueue", "", "jobset = a is not honoured");
    assert_warning("want_graceful_removal = false\nqueue", "", "= false is not honoured");
    assert_warning("+IsNoopJob = x\nqueue", "", "is not honoured yet: the job will run");
    assert_warning("universe = $(u)\nqueue u in (vanilla local java)", "",
                   "job.sub:2: universe = ");
    assert_warning("transfer_input_files = s3://b/$(Process)\nqueue 2", "", "not s3; the job");
}

static void test_what_happens_anyway_earns_no_warning(void)
{
    assert_warning("universe = vanilla\nnotification = never\nperiodic_remove = FALSE\n"
                   "should_transfer_files = YES\ntransfer_input_files = rows, ./rows\n"
                   "machine_count = 1\nrequest_gpus = 0\nn = 2\nqueue $(n)",
                   "", NULL);
}

static void test_likely_slips_are_warned_of(void)
{
    assert_warning("outptu = o\nqueue", "",
                   "job.sub:2: outptu is not a command (did you mean output?)");
    assert_warning("queue\noutput = o", "", "job.sub:3: output has no effect");
    assert_warning("queue\n+Late = 1", "", "job.sub:3: MY.Late has no effect");
    assert_warning("input = in.$(Process)\nqueue 2", "", "job.sub:2: cannot read the input in.0");
    assert_warning("output = d/o\nqueue", "", "job.sub:2: cannot reach the folder of d/o");
    assert_warning("executable = rows\nqueue", "", "run chmod +x");
    assert_warning("executable = rows\nshould_transfer_files = yes\nqueue", "", NULL);
    assert_warning("executable = rows\nshould_transfer_files = yes\nuniverse = local\nqueue", "",
                   "run chmod +x");
    assert_warning("if true\nqueue", "", "job.sub:2: this if has no endif");
}

static void test_a_custom_resource_that_looks_standard_is_questioned(void)
{
    struct collection *collection = submitted("request_mem = 2 GB\nqueue", "");

    UNIT_ASSERT_CONTAINS(collection->warnings->str, "(did you mean request_memory?)");
    UNIT_ASSERT_CONTAINS(collection->error.text, "job.sub:2: the value of request_mem");
    collection_free(collection);
    assert_warning("request_cores = 4\nqueue 2", "", "(did you mean request_cpus?)");
    assert_warning("request_dsik = 4\nqueue", "", "(did you mean request_disk?)");
    assert_warning("request_memory_mb = 4\nqueue", "", "(did you mean request_memory?)");
    assert_warning("request_licences = 4\nqueue", "", NULL);
}

static void test_expressions_that_cannot_work_are_warned_of(void)
{
    assert_warning(
        "requirements = regex(\"a\", Name)\nqueue", "",
        "job.sub:2: in requirements, there is no function regex() (did you mean regexp?)");
    assert_warning("+A = [ b = { frob() } ]\nqueue", "", "there is no function frob();");
    assert_warning("rank = size(1, 2)\nqueue", "", "size() does not take 2 arguments");
    assert_warning("requirements = \"Memory > 1\"\nqueue", "", "requirements is in quotes");
    assert_warning("rank = (\"KFlops\")\nqueue", "", "job.sub:2: rank is in quotes");
    assert_warning("requirements = \"a\" == Site\non_exit_hold_reason = \"r\"\nqueue", "", NULL);
}

static void test_an_undefined_macro_is_warned_of_if_it_is_near_another(void)
{
    assert_warning(
        "arguments = $(Proces)\nqueue 3", "",
        "job.sub:2: $(Proces) is not defined, so it is empty (did you mean $(Process)?)");
    assert_warning("arguments = $(Clust)\nqueue", "", "(did you mean $(Cluster)?)");
    assert_warning("arguments = $(smaple)\nqueue sample in (a)", "", "(did you mean $(sample)?)");
    assert_warning("arguments = $(arguments) $(argument) $(Proces:0) $(extra)\nqueue", "", NULL);
}

static void test_jobs_that_share_a_stream_are_warned_of_once(void)
{
    assert_warning("output = o\nerror = e\nqueue 3", "",
                   "job.sub:2: several jobs have the output o");
    assert_warning("error = e.$(Step)\nqueue 2 arguments in (a b)", "",
                   "several jobs have the error e.0");
    assert_warning("output = $(Item)\nqueue in (a b b)", "", "several jobs have the output b");
    assert_warning("output = o\nerror = /dev/null\nlog = l\nqueue initialdir in (. /)", "", NULL);
}

static void test_a_statement_without_jobs_says_why(void)
{
    assert_warning("queue\nqueue matching *.a *.b", "",
                   "job.sub:3: this makes no jobs: nothing matches *.a *.b");
    assert_warning("queue matching dirs r*", "", "no folder matches r*");
    assert_warning("queue from rows", "\n", "job.sub:2: this makes no jobs: rows has no items\n");
    assert_warning("queue in [2:] (a b)", "", "the list has no items within the slice");
    assert_warning("queue 0", "", "job.sub:2: this makes no jobs, because its count is 0");
}

static void test_a_file_that_the_job_would_overwrite_is_refused(void)
{
    assert_error("input = rows\noutput = ./rows\nqueue", "",
                 "job.sub:3: input and output both name");
    assert_error("log = l\nerror = d/../l\nqueue", "", "job.sub:3: log and error both name");
    assert_error("output = run.sh\nqueue", "", "executable and output both name run.sh");
    assert_error("input = rows\nlog = rows\nqueue", "", "input and log both name rows");
    assert_error("log = l\noutput = $(Item)\nqueue in (k l)", "", "(for the item at job.sub:4: l)");
    assert_warning("input = /dev/null\nlog = /dev/null\noutput = o\nerror = o\nqueue", "", NULL);
    assert_warning("error = .\nqueue", "", "job.sub:2: the error . is a folder");
}

static void test_impossible_amounts_are_refused(void)
{
    assert_error("request_memory = 1e30\nqueue", "",
                 "job.sub:2: request_memory = 1e30 is more than");
    assert_error("request_disk = 99999999 T\nqueue", "", "is more than any machine can have");
    assert_error("job_lease_duration = -5\nqueue", "", "job_lease_duration cannot be negative");
    assert_warning("request_cpus = -3\nqueue", "", "job.sub:2: request_cpus = -3 is negative");
}

static void test_what_became_part_of_a_path_is_named(void)
{
    assert_warning("output = o # why\nqueue", "",
                   "job.sub:2: the path in output is all of 'o # why'");
    assert_warning("log = \"a b\"\nqueue", "", "job.sub:2: the quotes in log = \"a b\" are part");
    assert_warning("output = it's#1\nqueue", "", NULL);
    assert_error("executable = rows\nqueue", "\xef\xbb\xbf#!/bin/sh\n", "has a byte-order mark");
}

static void test_tables_that_read_otherwise_than_they_look_are_warned_of(void)
{
    static const char *const cases[][2] = {
        { "1,2\n3;4\n5;6\n", "rows:2: $(b) is empty: commas or" },
        { "Title\n1,2\n", "rows:1: $(b) is empty: the item has too" },
        { "red oak,2\n", "rows:1: $(b) is 'oak,2': a blank ends a field, as a comma does" },
        { "elm\t1\nred oak\t2\n", "rows:2: $(b) is 'oak" },
        { "alpha,1,\n", "rows:1: $(b) is '1,': the last variable gets the rest" },
        { "beta;2,5\n", "rows:1: $(a) is 'beta;2': commas or blanks separate fields, not semi" },
        { "\"oak, red\",2\n", "rows:1: $(a) is '\"oak': quotes do not keep" },
        { "1, 2, 3\n4 5 6\n7,\n8\t9 10\n\"x\" y;z\na;b \x1f c,\n", NULL },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_warning("description = $(a)$(b)\nqueue a, b from rows", cases[i][0], cases[i][1]);
}

static void test_a_queue_variable_that_is_not_used_is_warned_of(void)
{
    assert_warning("arguments = $(infile)\nqueue file in (a b)", "",
                   "job.sub:3: the queue variable $(file) is not used, and $(infile) is not");
    assert_warning("queue in (a)\nqueue in (b)", "",
                   "job.sub:2: the queue variable $(Item) is not");
    assert_warning("arguments = $(a)\nqueue a, b from rows", "1 2", "variable $(b) is not used");
    assert_warning("arguments = $Fn(a)\nqueue a, _skipped, priority from rows", "1 2 3", NULL);
}

static void test_a_macro_that_spoils_a_value_is_named(void)
{
    assert_error("request_memory = $(mem)GB\nqueue", "", "not 'GB' ($(mem) is not defined)");
    assert_error("request_cpus = $(n) * 2\nqueue", "", "($(n) is not defined)");
    assert_error("executable = $(tool)\nqueue", "", "($(tool) is not defined)");
    assert_warning("input = $(name).txt\nqueue", "", "($(name) is not defined)");
    assert_warning("arguments = $(extra)\ninput = in\nqueue", "", "unless that changes\n");
    assert_jobs("+G = 7\nrequest_memory = G\nqueue", "", "RequestMemory", "7|");
}

static void test_a_message_speaks_of_what_was_written(void)
{
    assert_error("request_cpus = 1 # one\nqueue", "", "a comment needs a line of its own");
    assert_error("queue 2 a, données in (x)", "", "job.sub:2: 'données' cannot name a variable");
    assert_error("queue in-file from rows", "", "'in-file' cannot name a variable");
    assert_warning("executable = sh\ntransfer_executable = false\nqueue", "",
                   "PATH is not searched, so write /");
}

static void test_a_policy_that_cannot_work_is_warned_of(void)
{
    static const char *const commands[] = { "on_exit_remove", "on_exit_hold", "retry_until",
                                            "deferral_time", "job_lease_duration" };

    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *text = g_strconcat(commands[i], " = \"ExitCode == 0\"\nqueue", NULL);

        assert_warning(text, "", "is in quotes");
    }
    assert_warning("deferral_time = 3600\nqueue", "", "it is long past");
    assert_warning("deferral_time = 2030-10-12\nqueue", "", "it is long past");
    assert_warning("deferral_time = $(SUBMIT_TIME) + 3600\nqueue", "", NULL);
}

static void test_files_as_people_save_them_give_the_same_jobs(void)
{
    static const char *const rows[] = {
        "a,1\nb,2\n",
        "\xef\xbb\xbf"
        "a,1\r\nb,2",
        "\n a , 1\n\n,\nb\t2 \n\n",
        "a\x1f"
        "1\rb\x1f"
        "2\r",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_jobs("output = $(x)$(y)$(Row)\nqueue x,y from rows", rows[i], "Out", "a10|b21|");
    assert_jobs("\u00a0output\u00a0=\u00a0a\u00a0b\u00a0\n\u00a0\nqueue\u00a02", "", "Out",
                "a\u00a0b|a\u00a0b|");
}

static void test_defects_of_htcondor_are_not_copied(void)
{
    assert_jobs("queue 0", "", "ProcId", "");
    assert_jobs("output = o\nqueue\noutput =\nqueue", "", "Out", "o|/dev/null|");
    assert_jobs("environment = A=1\nqueue\nenvironment = B=1\nqueue", "", "Environment",
                "A=1|B=1|");
    assert_jobs("universe = parallel\nmachine_count = 3 * 2\nqueue", "", "MinHosts", "6|");
    assert_jobs("arguments = $(opts:-n 3)\nqueue", "", "Args", "-n 3|");
    assert_jobs("if true\nqueue 2\nelse\nqueue\nendif", "", "ProcId", "0|1|");
    assert_jobs("arguments = $(Item)\nqueue from [-9:-1] rows", "a\nb\nc\n", "Args", "a|b|");
    assert_jobs("arguments = $(Item)\nqueue matching [q-r]ows", "", "Args", "rows|");
    assert_jobs("k = z\narguments = $(k)\nqueue k in (a)\nqueue", "", "Args", "a|z|");
}

static void test_the_submit_directory_is_not_a_pattern(void)
{
    struct collection *collection = collection_new();
    g_autofree char *directory = g_strconcat(collection->directory, "/a[1]*", NULL);

    scratch_write(directory, "job.sub", "shell = true\noutput = $(Item)\nqueue matching j*\n");
    collection->options.around.directory = directory;
    collection_submit(collection);
    assert_values(collection, "Out", "job.sub|");
    collection_free(collection);
}

#define PARALLEL "universe = parallel\n"

static void test_mpi_commands_shape_a_parallel_job(void)
{
    const char *shape = "strcat(MinHosts, \"/\", MpiRanks ?: \"-\")";

    assert_jobs(PARALLEL "machine_count = 6\nMPI_Ranks = 30\nqueue", "", shape, "6/30|");
    assert_jobs(PARALLEL "mpi_ranks = $(n)\nqueue n in (2, 5)", "", shape, "2/2|5/5|");
    assert_jobs(PARALLEL "machine_count = 3\nqueue", "", shape, "3/-|");
    assert_jobs(PARALLEL "mpi_ranks = 2\nmpi_mode = NATIVE\nmpi_sites = Many\n"
                         "mpi_tag_output = True\nqueue",
                "", "strcat(MpiMode, MpiSites, MpiTagOutput)", "nativemanytrue|");
    assert_warning(PARALLEL "machine_count = 2\nqueue", "", NULL);
}

static void test_mistakes_in_mpi_commands_are_named(void)
{
    assert_error("mpi_ranks = 4\nqueue", "", "job.sub:2: mpi_ranks needs universe = parallel");
    assert_error(PARALLEL "machine_count = 4\nmpi_ranks = 3\nqueue", "",
                 ":4: mpi_ranks = 3 leaves");
    assert_error(PARALLEL "mpi_ranks = 0\nqueue", "", "must be from 1 to 65536, not 0");
    assert_error(PARALLEL "machine_count = 65537\nqueue", "", "must be from 1 to 65536");
    assert_error(PARALLEL "mpi_ranks = 2\nmpi_sites = 2\nqueue", "", "one of one, many");
    assert_warning("mpi_sites = many\nqueue", "", "counts only in the parallel universe");
    assert_warning("mpi_rank = 2\nqueue", "", "did you mean mpi_ranks?");
}

#define MANAGED PARALLEL "mpi_mode = Managed\n"

static void test_a_managed_job_runs_on_one_slot_or_more(void)
{
    const char *shape = "join(\" \", MpiRanks, MinHosts, MaxHosts, RequestCpus, MpiSites)";

    assert_jobs(MANAGED "mpi_ranks = 100000\nqueue", "", shape, "100000 1 65536 1 many|");
    assert_jobs(MANAGED "machine_count = 3\nmpi_sites = one\nqueue", "", shape, "3 1 3 1 one|");
    assert_jobs(MANAGED "machine_count = 8\nmpi_ranks = $(n)\nqueue n in (5, 50)", "", shape,
                "5 1 5 1 many|50 1 8 1 many|");
    assert_error(MANAGED "queue", "", "needs mpi_ranks");
    assert_error(MANAGED "mpi_ranks = 1000001\nqueue", "", "must be from 1 to 1000000");
    assert_error("mpi_mode = managed\nqueue", "", "needs universe = parallel");
}

#define MANAGED_PAIR MANAGED "mpi_ranks = 2\n"

static void test_managed_commands_become_attributes(void)
{
    assert_jobs(
        MANAGED_PAIR "mpi_trace = t\nmpi_record_graph = g\nmpi_rescue = r$(Process)\n"
                     "mpi_monitor = ALL\nmpi_balance = On-Demand\nmpi_order = strict\nqueue",
        "", "join(\" \", MpiTrace, MpiRecordGraph, MpiRescue, MpiMonitor, MpiBalance, MpiOrder)",
        "t g r0 all on-demand strict|");
    assert_jobs(MANAGED_PAIR
                "mpi_levels = 2\nmpi_max_running = 4\nmpi_max_blocked = 50\n"
                "mpi_rank_tries = 1\nmpi_recovery = false\nmpi_log_limit = 2 GB\nqueue",
                "",
                "join(\" \", MpiLevels, MpiMaxRunning, MpiMaxBlocked, MpiRankTries, MpiRecovery, "
                "MpiLogLimit)",
                "2 4 50 1 false 2048|");
}

#define TWO_TASKS "{\"tasks\": [{\"name\": \"a\", \"cost\": 1}, {\"name\": \"b\", \"cost\": 1}]}"

static void test_a_graph_gives_the_number_of_ranks(void)
{
    const char *shape = "join(\" \", MpiRanks, MaxHosts, MpiGraph)";

    assert_jobs(MANAGED "mpi_graph = rows\nmachine_count = 1\nqueue 2", TWO_TASKS, shape,
                "2 1 rows|2 1 rows|");
    assert_jobs(MANAGED_PAIR "mpi_graph = later\nskip_filechecks = true\nqueue", "", shape,
                "2 2 later|");
    assert_error(MANAGED "mpi_graph = rows\nmpi_ranks = 3\nqueue", TWO_TASKS,
                 ":4: the graph rows has 2 tasks, but the job has 3");
    assert_error(MANAGED "mpi_graph = rows\nqueue", "{\"tasks\": [", "graph rows: line 1");
    assert_error(MANAGED "mpi_graph = rows\nqueue", "", "it is empty");
    assert_error(MANAGED "mpi_graph = .\nqueue", "", "no plain file");
}

#define BACKED_UP MANAGED "mpi_backups = true\nmpi_graph = rows\n"

static void test_backups_need_a_graph_a_log_and_two_slots(void)
{
    assert_jobs(BACKED_UP "queue", TWO_TASKS, "string(MpiBackups)", "true|");
    assert_error(MANAGED_PAIR "mpi_backups = true\nqueue", "",
                 ":5: mpi_backups needs an mpi_graph");
    assert_error(BACKED_UP "mpi_recovery = false\nqueue", TWO_TASKS, "needs mpi_recovery");
    assert_error(BACKED_UP "machine_count = 1\nqueue", TWO_TASKS, "only one slot");
    assert_error(BACKED_UP "mpi_balance = on-demand\nqueue", TWO_TASKS, "cannot go with mpi_bal");
    assert_error(BACKED_UP "mpi_levels = 2\nqueue", TWO_TASKS, "cannot go with mpi_levels");
    assert_warning(MANAGED_PAIR "mpi_backups = false\nqueue", "", NULL);
    assert_warning(PARALLEL "mpi_ranks = 2\nmpi_backups = true\nqueue", "", "only with mpi_mode");
}

static void test_mistakes_in_managed_commands_are_named(void)
{
    assert_error(MANAGED_PAIR "mpi_levels = 1\nqueue", "", ":5: mpi_levels must be from 2 to 3");
    assert_error(MANAGED_PAIR "mpi_balance = fair\nqueue", "", "one of static, steal,");
    assert_error(MANAGED_PAIR "mpi_log_limit = 0\nqueue", "", "must be a size");
    assert_error(MANAGED_PAIR "mpi_graph = none\nqueue", "", "cannot read the graph none");
    assert_error(MANAGED_PAIR "mpi_trace = none/t\nqueue", "", "no folder none for the mpi_trace");
    assert_error(MANAGED_PAIR "mpi_rescue = file:///r\nqueue", "", "cannot be a URL");
    assert_error(MANAGED_PAIR "mpi_record_graph = g\nmpi_monitor = off\nqueue", "", "ranks or all");
    assert_error(MANAGED_PAIR "mpi_rescue = r\nmpi_recovery = false\nqueue", "", "must be true");
    assert_error(MANAGED_PAIR "output_directory = file:///d\nqueue", "", "to URLs only with");
    assert_error(MANAGED_PAIR "output_destination = file:///d\nqueue", "", "to URLs only with");
    assert_error(MANAGED_PAIR "transfer_output_remaps = \"a = file:///a\"\nqueue", "",
                 "to URLs only");
    assert_error(MANAGED_PAIR "output = out.$(Node)\nqueue", "", ":5: output has $(Node)");
    assert_error(MANAGED_PAIR "+Place = $(Node)\nqueue", "", "has $(Node)");
    assert_warning(MANAGED_PAIR "mpi_monitor = all\nqueue", "", "no effect without mpi_trace");
    assert_error(PARALLEL "mpi_ranks = 2\nmpi_trace = t\nqueue", "", "needs mpi_mode = managed");
    assert_warning(PARALLEL "mpi_ranks = 2\nmpi_order = ready\nqueue", "", "only with mpi_mode");
}

static void test_each_file_of_a_managed_job_is_its_own(void)
{
    assert_error(MANAGED_PAIR "mpi_trace = run.sh\nqueue", "", "executable and mpi_trace both");
    assert_error(MANAGED_PAIR "output = o\nmpi_rescue = ./o\nqueue", "", "output and mpi_rescue");
    assert_error(MANAGED_PAIR "mpi_trace = t\nmpi_record_graph = t\nqueue", "", "both name t");
    assert_error(MANAGED "mpi_graph = rows\nerror = rows\nqueue", TWO_TASKS, "mpi_graph and error");
    assert_warning(MANAGED "mpi_graph = rows\nmpi_record_graph = rows\nqueue", TWO_TASKS, NULL);
    assert_warning(MANAGED_PAIR "mpi_rescue = r\nqueue 2", "",
                   "several jobs have the mpi_rescue r");
}

static void test_the_files_of_nodes_are_local_and_not_looked_for(void)
{
    assert_warning(PARALLEL "machine_count = 2\ninput = in.$(Node)\noutput = $(Node)/out\nqueue 2",
                   "", NULL);
    assert_warning(PARALLEL "machine_count = 2\nlog = log.$(Node)\nqueue", "", "one log for all");
    assert_error(PARALLEL "machine_count = 2\ninput = f.$(Node)\noutput = f.$(Node)\nqueue", "",
                 "overwritten");
    assert_error(PARALLEL "machine_count = 2\noutput = file:///o\nqueue", "", "cannot be a URL");
    assert_error(PARALLEL "machine_count = 2\nerror = $(e)\nqueue e from rows", "e\n$$(Name)\n",
                 "cannot have $$()");
}

static void test_a_cluster_that_runs_as_one_holds_nothing_else(void)
{
    const char *mixed = "so it can hold no other kind";

    assert_error("queue\n" PARALLEL "machine_count = 2\nqueue", "", mixed);
    assert_error(PARALLEL "machine_count = 1\nqueue\nuniverse = vanilla\nqueue", "", mixed);
    assert_error(PARALLEL "machine_count = 1\nmpi_ranks = 2\nqueue\nmpi_ranks =\nqueue", "", mixed);
    assert_error(PARALLEL "machine_count = 40000\nqueue 2", "", ":4: the parallel jobs of a");
    assert_jobs(PARALLEL "mpi_ranks = 40000\nqueue 2", "", "ProcId", "0|1|");
    assert_jobs("queue\n" PARALLEL "mpi_ranks = 2\nqueue", "", "JobUniverse", "5|11|");
    assert_jobs("queue\nexecutable = ./run.sh\n" PARALLEL "machine_count = 2\nqueue", "", "ProcId",
                "0|0|");
}

UNIT_SUITE(submit)
{
    CU_ADD_TEST(suite, test_mpi_commands_shape_a_parallel_job);
    CU_ADD_TEST(suite, test_mistakes_in_mpi_commands_are_named);
    CU_ADD_TEST(suite, test_a_managed_job_runs_on_one_slot_or_more);
    CU_ADD_TEST(suite, test_managed_commands_become_attributes);
    CU_ADD_TEST(suite, test_a_graph_gives_the_number_of_ranks);
    CU_ADD_TEST(suite, test_backups_need_a_graph_a_log_and_two_slots);
    CU_ADD_TEST(suite, test_mistakes_in_managed_commands_are_named);
    CU_ADD_TEST(suite, test_each_file_of_a_managed_job_is_its_own);
    CU_ADD_TEST(suite, test_the_files_of_nodes_are_local_and_not_looked_for);
    CU_ADD_TEST(suite, test_a_cluster_that_runs_as_one_holds_nothing_else);
    CU_ADD_TEST(suite, test_a_job_holds_only_what_differs_from_its_cluster);
    CU_ADD_TEST(suite, test_later_jobs_are_the_same_as_if_built_whole);
    CU_ADD_TEST(suite, test_an_attribute_line_beats_a_command_that_varies);
    CU_ADD_TEST(suite, test_random_macros_are_drawn_for_each_job);
    CU_ADD_TEST(suite, test_a_mistake_in_the_first_job_reserves_no_cluster);
    CU_ADD_TEST(suite, test_a_path_with_the_cluster_is_checked_once_that_is_known);
    CU_ADD_TEST(suite, test_mistakes_name_their_line_and_cause);
    CU_ADD_TEST(suite, test_a_mistake_that_an_item_causes_names_the_item);
    CU_ADD_TEST(suite, test_too_many_jobs_are_refused_before_the_first);
    CU_ADD_TEST(suite, test_what_is_not_honoured_is_warned_of_once);
    CU_ADD_TEST(suite, test_what_happens_anyway_earns_no_warning);
    CU_ADD_TEST(suite, test_likely_slips_are_warned_of);
    CU_ADD_TEST(suite, test_a_custom_resource_that_looks_standard_is_questioned);
    CU_ADD_TEST(suite, test_expressions_that_cannot_work_are_warned_of);
    CU_ADD_TEST(suite, test_an_undefined_macro_is_warned_of_if_it_is_near_another);
    CU_ADD_TEST(suite, test_jobs_that_share_a_stream_are_warned_of_once);
    CU_ADD_TEST(suite, test_a_statement_without_jobs_says_why);
    CU_ADD_TEST(suite, test_a_file_that_the_job_would_overwrite_is_refused);
    CU_ADD_TEST(suite, test_impossible_amounts_are_refused);
    CU_ADD_TEST(suite, test_what_became_part_of_a_path_is_named);
    CU_ADD_TEST(suite, test_tables_that_read_otherwise_than_they_look_are_warned_of);
    CU_ADD_TEST(suite, test_a_queue_variable_that_is_not_used_is_warned_of);
    CU_ADD_TEST(suite, test_a_macro_that_spoils_a_value_is_named);
    CU_ADD_TEST(suite, test_a_message_speaks_of_what_was_written);
    CU_ADD_TEST(suite, test_a_policy_that_cannot_work_is_warned_of);
    CU_ADD_TEST(suite, test_files_as_people_save_them_give_the_same_jobs);
    CU_ADD_TEST(suite, test_defects_of_htcondor_are_not_copied);
    CU_ADD_TEST(suite, test_the_submit_directory_is_not_a_pattern);
}
