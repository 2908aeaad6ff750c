noinst_LIBRARIES += %D%/libmatchmaker.a
%C%_libmatchmaker_a_SOURCES = \
	%D%/machine.c %D%/machine.h \
	%D%/negotiator.c %D%/negotiator.h

daemon_PROGRAMS += libexec/xpool/xpool-matchmaker
libexec_xpool_xpool_matchmaker_SOURCES = %D%/main.c
libexec_xpool_xpool_matchmaker_LDADD = %D%/libmatchmaker.a $(LDADD)
