noinst_LIBRARIES += %D%/libstore.a
%C%_libstore_a_SOURCES = %D%/db.c %D%/db.h
STORE_LIBS = %D%/libstore.a $(LDADD) $(SQLITE_LIBS)
