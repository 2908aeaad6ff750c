check_PROGRAMS += %D%/test_schedd
%C%_test_schedd_SOURCES = %D%/rig.c %D%/rig.h %D%/test_dispatch.c %D%/test_outbox.c \
	%D%/test_policy.c
%C%_test_schedd_SOURCES += %D%/test_edges.c %D%/test_ending.c %D%/test_gangs.c \
	%D%/test_second_chances.c %D%/test_listings.c %D%/test_sweeps.c
%C%_test_schedd_SOURCES += %D%/test_budgets.c %D%/test_vouching.c
%C%_test_schedd_LDADD = src/schedd/libschedd.a $(UNIT_LIBS) $(STORE_LIBS)
%C%_test_schedd_SOURCES += %D%/test_retention.c
%C%_test_schedd_SOURCES += %D%/workflow_scene.c %D%/workflow_scene.h %D%/test_steering.c
%C%_test_schedd_SOURCES += %D%/elastic_scene.c %D%/elastic_scene.h %D%/test_elastic_ending.c \
	%D%/test_elastic_failures.c %D%/test_elastic_growing.c %D%/test_elastic_shrinking.c
%C%_test_schedd_SOURCES += %D%/test_publishing.c
%C%_test_schedd_SOURCES += %D%/test_rivals.c
%C%_test_schedd_SOURCES += %D%/test_flows.c
