check_PROGRAMS += %D%/test_flow
%C%_test_flow_SOURCES = \
	%D%/texts.c %D%/texts.h \
	%D%/test_checks.c \
	%D%/test_expressions.c \
	%D%/test_files.c \
	%D%/test_sizes.c \
	%D%/test_syntax.c \
	%D%/test_weights.c
%C%_test_flow_LDADD = $(UNIT_LIBS)

check_PROGRAMS += %D%/test_machine
%C%_test_machine_SOURCES = %D%/theatre.c %D%/theatre.h %D%/test_controllers.c \
	%D%/test_exceptions.c %D%/test_limits.c %D%/test_restarts.c
%C%_test_machine_LDADD = $(UNIT_LIBS)
