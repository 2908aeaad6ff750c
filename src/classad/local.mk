noinst_LIBRARIES += %D%/libclassad.a
%C%_libclassad_a_SOURCES =
