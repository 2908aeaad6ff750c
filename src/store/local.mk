noinst_LIBRARIES += %D%/libstore.a
%C%_libstore_a_SOURCES = %D%/db.c %D%/db.h \
	%D%/db_file.c %D%/db_file.h %D%/reserve.c %D%/reserve.h %D%/wal.c %D%/wal.h
STORE_LIBS = %D%/libstore.a $(LDADD) $(SQLITE_LIBS)
