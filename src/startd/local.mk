noinst_LIBRARIES += %D%/libstartd.a
%C%_libstartd_a_SOURCES = \
	%D%/claims.c \
	%D%/command.c %D%/command.h \
	%D%/detect.c %D%/detect.h \
	%D%/glue.c %D%/glue.h \
	%D%/launching.c \
	%D%/machine_ad.c %D%/machine_ad.h \
	%D%/runs.c \
	%D%/slots.h %D%/slots_internal.h \
	%D%/speed.c %D%/speed.h \
	%D%/users.c %D%/users.h

daemon_PROGRAMS += libexec/xpool/xpool-startd
libexec_xpool_xpool_startd_SOURCES = \
	%D%/agents.c %D%/agents.h \
	%D%/main.c \
	%D%/schedds.c %D%/schedds.h \
	%D%/startd.h
libexec_xpool_xpool_startd_LDADD = %D%/libstartd.a $(LDADD)
