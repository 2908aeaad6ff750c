check_PROGRAMS += %D%/test_forecast
%C%_test_forecast_SOURCES = %D%/rig.c %D%/rig.h %D%/test_costs.c %D%/test_flows.c \
	%D%/test_machines.c %D%/test_nodes.c %D%/test_speeds.c
%C%_test_forecast_LDADD = $(UNIT_LIBS)
