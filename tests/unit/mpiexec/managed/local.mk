check_PROGRAMS += %D%/test_managed
%C%_test_managed_SOURCES = %D%/actor.c %D%/actor.h %D%/test_balance.c %D%/test_company.c \
	%D%/test_echo.c %D%/test_journal.c %D%/test_mailbox.c %D%/test_spool.c %D%/test_stall.c \
	%D%/test_lag.c %D%/test_planned.c %D%/test_tree.c %D%/tree.c %D%/tree.h
%C%_test_managed_LDADD = $(MPIEXEC_LIBS) $(UNIT_LIBS)
