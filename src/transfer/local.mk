noinst_LIBRARIES += %D%/libtransfer.a
%C%_libtransfer_a_SOURCES = \
	%D%/stage.c %D%/stage.h
