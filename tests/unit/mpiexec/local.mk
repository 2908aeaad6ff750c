check_PROGRAMS += %D%/test_mpiexec
%C%_test_mpiexec_SOURCES = %D%/layouts.c %D%/layouts.h %D%/test_door.c %D%/test_gather.c \
	%D%/test_judge.c %D%/test_manager.c %D%/test_roster.c %D%/test_streams.c
%C%_test_mpiexec_SOURCES += %D%/test_recorder.c %D%/test_trace.c
%C%_test_mpiexec_LDADD = $(MPIEXEC_LIBS) $(UNIT_LIBS)
