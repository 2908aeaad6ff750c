check_PROGRAMS += %D%/test_managed
%C%_test_managed_SOURCES = %D%/actor.c %D%/actor.h %D%/test_tree.c %D%/tree.c %D%/tree.h
%C%_test_managed_LDADD = $(MPIEXEC_LIBS) $(UNIT_LIBS)
