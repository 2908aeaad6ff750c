noinst_LIBRARIES += %D%/libmatch.a
%C%_libmatch_a_SOURCES =
