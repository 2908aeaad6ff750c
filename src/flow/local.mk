noinst_LIBRARIES += %D%/libflow.a
%C%_libflow_a_SOURCES = \
	%D%/answer.c %D%/answer.h \
	%D%/calls.c %D%/cells.c %D%/controllers.c %D%/effects.c %D%/evaluate.c %D%/flow.c \
	%D%/handlers.c %D%/instance.c %D%/rows.c %D%/terms.c %D%/flow.h %D%/machine.h \
	%D%/outline.c %D%/outline.h \
	%D%/program.h \
	%D%/request.h
