daemon_PROGRAMS += libexec/xpool/xpool-steward
libexec_xpool_xpool_steward_SOURCES = \
	%D%/main.c \
	%D%/node_submit.c %D%/node_submit.h \
	%D%/reports.c %D%/reports.h \
	%D%/script_words.c %D%/script_words.h \
	%D%/scripts.c %D%/scripts.h \
	%D%/steward.c %D%/steward.h
