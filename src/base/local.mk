noinst_LIBRARIES += %D%/libbase.a
%C%_libbase_a_SOURCES = \
	%D%/clock.c %D%/clock.h \
	%D%/error.c %D%/error.h \
	%D%/frame.c %D%/frame.h \
	%D%/log.c %D%/log.h \
	%D%/memory.c %D%/memory.h \
	%D%/text.c %D%/text.h
