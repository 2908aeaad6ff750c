check_PROGRAMS += %D%/test_transfer
%C%_test_transfer_SOURCES = %D%/rig.c %D%/rig.h %D%/test_convoy.c %D%/test_crates.c \
	%D%/test_plan.c %D%/test_serve.c %D%/test_staging.c
%C%_test_transfer_LDADD = $(UNIT_LIBS)
