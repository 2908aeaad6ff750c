if HAVE_OPEN_MPI
check_PROGRAMS += %D%/test_mpirank
%C%_test_mpirank_SOURCES = $(RANK_PURE_SOURCES) \
	%D%/test_datatype.c %D%/test_group.c %D%/test_history.c %D%/test_op.c
%C%_test_mpirank_CPPFLAGS = $(RANK_CPPFLAGS)
%C%_test_mpirank_CFLAGS = $(RANK_CFLAGS)
%C%_test_mpirank_LDADD = $(UNIT_LIBS)
endif
