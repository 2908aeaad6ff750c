noinst_LIBRARIES += %D%/libstartd.a
%C%_libstartd_a_SOURCES = \
	%D%/assets.c %D%/assets.h \
	%D%/burdens.c \
	%D%/claims.c \
	%D%/command.c %D%/command.h \
	%D%/detect.c %D%/detect.h \
	%D%/gauge.c %D%/gauge.h \
	%D%/glue.c %D%/glue.h \
	%D%/launching.c \
	%D%/load.c %D%/load.h \
	%D%/machine_ad.c %D%/machine_ad.h \
	%D%/nvidia.c %D%/nvidia.h \
	%D%/openness.c \
	%D%/overlap.c \
	%D%/policy.c %D%/policy.h \
	%D%/publishing.c \
	%D%/run_values.c %D%/run_values.h \
	%D%/runs.c \
	%D%/slots.h %D%/slots_internal.h \
	%D%/speed.c %D%/speed.h \
	%D%/spending.c \
	%D%/users.c %D%/users.h \
	%D%/value_log.c %D%/value_log.h \
	%D%/watching.c

daemon_PROGRAMS += libexec/xpool/xpool-startd
libexec_xpool_xpool_startd_SOURCES = \
	%D%/agents.c %D%/agents.h \
	%D%/callers.c %D%/callers.h \
	%D%/cron.c %D%/cron.h \
	%D%/drain.c %D%/drain.h \
	%D%/main.c \
	%D%/sampler.c %D%/sampler.h \
	%D%/schedds.c %D%/schedds.h \
	%D%/script.c %D%/script.h \
	%D%/startd.h
libexec_xpool_xpool_startd_LDADD = %D%/libstartd.a $(LDADD)
