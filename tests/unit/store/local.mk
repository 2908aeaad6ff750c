check_PROGRAMS += %D%/test_store
%C%_test_store_SOURCES = %D%/test_reserve.c
%C%_test_store_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=fallocate
%C%_test_store_LDADD = src/store/libstore.a $(UNIT_LIBS) $(SQLITE_LIBS)
