noinst_LIBRARIES += %D%/libplanner.a
%C%_libplanner_a_SOURCES = \
	%D%/outlook.c %D%/outlook.h \
	%D%/replan.c %D%/replan.h \
	%D%/seating.c %D%/seating.h \
	%D%/situation.c %D%/situation.h

daemon_PROGRAMS += libexec/xpool/xpool-planner
libexec_xpool_xpool_planner_SOURCES = %D%/main.c
libexec_xpool_xpool_planner_LDADD = %D%/libplanner.a $(LDADD)
