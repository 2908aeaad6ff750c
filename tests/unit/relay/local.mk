check_PROGRAMS += %D%/test_relay
%C%_test_relay_SOURCES = %D%/test_members.c %D%/test_stream.c %D%/test_token.c
%C%_test_relay_LDADD = $(RELAY_LIBS) $(UNIT_LIBS)
