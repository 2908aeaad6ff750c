noinst_LIBRARIES += %D%/libclient.a
%C%_libclient_a_SOURCES = \
	%D%/client.h %D%/line.c %D%/line.h \
	%D%/hosts.c %D%/hosts.h \
	%D%/jobs.c %D%/jobs.h \
	%D%/own_job.c %D%/own_job.h \
	%D%/pool.c %D%/pool.h \
	%D%/shares.c %D%/shares.h \
	%D%/submission.c %D%/submission.h
