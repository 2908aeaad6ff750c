noinst_LIBRARIES += %D%/libagent.a
%C%_libagent_a_SOURCES = \
	%D%/agent.c %D%/agent.h \
	%D%/file_service.c %D%/file_service.h \
	%D%/lanes.c %D%/lanes.h \
	%D%/log_file.c %D%/log_file.h \
	%D%/log_service.c %D%/log_service.h \
	%D%/mail.c %D%/mail.h \
	%D%/nursery.c %D%/nursery.h \
	%D%/stage_service.c %D%/stage_service.h \
	%D%/steward_service.c %D%/steward_service.h

daemon_PROGRAMS += libexec/xpool/xpool-agent
libexec_xpool_xpool_agent_SOURCES = %D%/main.c
libexec_xpool_xpool_agent_LDADD = %D%/libagent.a $(LDADD)
