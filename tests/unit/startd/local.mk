check_PROGRAMS += %D%/test_startd
%C%_test_startd_SOURCES = %D%/test_glue.c %D%/test_slots.c %D%/test_users.c
%C%_test_startd_LDADD = src/startd/libstartd.a $(UNIT_LIBS)
