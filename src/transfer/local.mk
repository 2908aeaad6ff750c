noinst_LIBRARIES += %D%/libtransfer.a
%C%_libtransfer_a_SOURCES = \
	%D%/cache.c %D%/cache.h \
	%D%/names.c %D%/names.h \
	%D%/sandbox.c %D%/sandbox.h \
	%D%/stage.c %D%/stage.h
