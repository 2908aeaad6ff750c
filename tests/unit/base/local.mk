check_PROGRAMS += %D%/test_base
%C%_test_base_SOURCES = %D%/test_frame.c %D%/test_text.c %D%/test_waker.c
%C%_test_base_LDADD = $(UNIT_LIBS)
