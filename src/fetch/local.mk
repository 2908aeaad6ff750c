daemon_PROGRAMS += libexec/xpool/xpool-fetch
libexec_xpool_xpool_fetch_SOURCES = %D%/main.c %D%/request.c %D%/request.h
libexec_xpool_xpool_fetch_LDADD = $(LDADD) $(CURL_LIBS)
