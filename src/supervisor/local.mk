daemon_PROGRAMS += libexec/xpool/xpool-supervisor
libexec_xpool_xpool_supervisor_SOURCES = \
	%D%/child.c %D%/child.h \
	%D%/log_keeper.c %D%/log_keeper.h \
	%D%/main.c \
	%D%/requests.c %D%/requests.h \
	%D%/supervisor.c %D%/supervisor.h
