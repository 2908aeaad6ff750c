noinst_LIBRARIES += %D%/libflow.a
%C%_libflow_a_SOURCES = \
	%D%/answer.c %D%/answer.h \
	%D%/outline.h \
	%D%/program.h \
	%D%/request.h
