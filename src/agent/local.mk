noinst_LIBRARIES += %D%/libagent.a
%C%_libagent_a_SOURCES = %D%/log_file.c %D%/log_file.h %D%/mail.c %D%/mail.h

daemon_PROGRAMS += libexec/xpool/xpool-agent
libexec_xpool_xpool_agent_SOURCES = %D%/main.c
libexec_xpool_xpool_agent_LDADD = %D%/libagent.a $(LDADD)
