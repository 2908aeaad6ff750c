# ClassAds
check_PROGRAMS += %D%/test_classad
%C%_test_classad_SOURCES = %D%/test_classad.c
%C%_test_classad_LDADD = $(UNIT_LIBS)
EXTRA_DIST += %D%/README-classad.md %D%/classad-corners.jsonl %D%/classad-eval.jsonl \
	%D%/classad-match.jsonl %D%/classad-old.jsonl

# Submit files
check_PROGRAMS += %D%/test_submit
%C%_test_submit_SOURCES = %D%/test_submit.c tests/unit/submit/collect.c \
	tests/unit/submit/collect.h
%C%_test_submit_LDADD = $(UNIT_LIBS)
EXTRA_DIST += %D%/README-submit.md %D%/submit.jsonl %D%/submit-corners.jsonl

# JDL, whose cases tests/system/test_jdl.py runs
EXTRA_DIST += %D%/README-jdl.md %D%/jdl.jsonl %D%/jdl-corners.jsonl

# DAG files, whose cases tests/system/test_dag_files.py runs
EXTRA_DIST += %D%/README-dag.md %D%/dag.jsonl %D%/dag-corners.jsonl
