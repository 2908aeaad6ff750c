# Only scripts/fuzz builds these, with clang. Each harness is one file, fuzz_NAME.c.
EXTRA_PROGRAMS = %D%/fuzz_classad %D%/fuzz_dag %D%/fuzz_flow %D%/fuzz_frame %D%/fuzz_graph \
	%D%/fuzz_jdl %D%/fuzz_managers %D%/fuzz_match %D%/fuzz_sandbox %D%/fuzz_settings \
	%D%/fuzz_submit %D%/fuzz_token $(FUZZ_DAEMONS)
EXTRA_LIBRARIES = %D%/libharness.a %D%/libplayer.a
EXTRA_DIST += %D%/found %D%/inputs %D%/record.py %D%/seeds.py
CLEANFILES += $(EXTRA_PROGRAMS) $(EXTRA_LIBRARIES) %D%/libFuzzer.a %D%/*.wraps

%C%_libharness_a_SOURCES = \
	%D%/decoders.c %D%/decoders.h \
	%D%/driver.c %D%/fuzz.h \
	%D%/jail.c %D%/jail.h \
	%D%/mutate.c %D%/mutate.h \
	%D%/script.c %D%/script.h \
	%D%/submitting.c %D%/submitting.h \
	%D%/world.c %D%/world.h \
	%D%/wrap.h \
	tests/unit/round_trips.c
FUZZ_LIBS = %D%/libharness.a %D%/libFuzzer.a $(LDADD) -lstdc++

%C%_fuzz_classad_LDADD = $(FUZZ_LIBS)
%C%_fuzz_dag_LDADD = $(FUZZ_LIBS)
%C%_fuzz_flow_LDADD = $(FUZZ_LIBS)
%C%_fuzz_frame_LDADD = $(FUZZ_LIBS)
%C%_fuzz_graph_LDADD = $(FUZZ_LIBS)
%C%_fuzz_jdl_LDADD = $(FUZZ_LIBS)
%C%_fuzz_managers_SOURCES = %D%/fuzz_managers.c tests/unit/mpiexec/managed/actor.c \
	tests/unit/mpiexec/managed/tree.c
%C%_fuzz_managers_LDADD = $(MPIEXEC_LIBS) $(FUZZ_LIBS)
%C%_fuzz_match_LDADD = $(FUZZ_LIBS)
%C%_fuzz_sandbox_LDADD = $(FUZZ_LIBS)
%C%_fuzz_settings_LDADD = src/matchmaker/libmatchmaker.a src/schedd/libschedd.a $(FUZZ_LIBS)
%C%_fuzz_submit_LDADD = $(FUZZ_LIBS)
%C%_fuzz_token_LDADD = src/relay/librelay.a src/startd/libstartd.a $(FUZZ_LIBS)

# These have a whole daemon, and player.h's stand-ins too.
FUZZ_DAEMONS = %D%/fuzz_global %D%/fuzz_matchmaker %D%/fuzz_relay %D%/fuzz_schedd %D%/fuzz_startd
%C%_libplayer_a_SOURCES = %D%/life.c %D%/life.h %D%/peers.c %D%/peers.h %D%/player.c %D%/player.h
PLAYER_LIBS = %D%/libplayer.a $(FUZZ_LIBS)

%C%_fuzz_global_SOURCES = %D%/fuzz_global.c $(libexec_xpool_xpool_mpi_global_SOURCES)
%C%_fuzz_global_LDADD = $(libexec_xpool_xpool_mpi_global_LDADD) $(PLAYER_LIBS)
%C%_fuzz_matchmaker_SOURCES = %D%/fuzz_matchmaker.c $(libexec_xpool_xpool_matchmaker_SOURCES)
%C%_fuzz_matchmaker_LDADD = $(libexec_xpool_xpool_matchmaker_LDADD) $(PLAYER_LIBS)
%C%_fuzz_relay_SOURCES = %D%/fuzz_relay.c $(libexec_xpool_xpool_relay_SOURCES)
%C%_fuzz_relay_LDADD = $(libexec_xpool_xpool_relay_LDADD) $(PLAYER_LIBS)
%C%_fuzz_schedd_SOURCES = %D%/fuzz_schedd.c $(libexec_xpool_xpool_schedd_SOURCES)
%C%_fuzz_schedd_LDADD = $(libexec_xpool_xpool_schedd_LDADD) $(PLAYER_LIBS)
%C%_fuzz_startd_SOURCES = %D%/fuzz_startd.c $(libexec_xpool_xpool_startd_SOURCES)
%C%_fuzz_startd_LDADD = $(libexec_xpool_xpool_startd_LDADD) $(PLAYER_LIBS)

# Each of these could reach past the jail. Wrapped with no stand-in, a call of one does not link.
FUZZ_FORBIDDEN = chown chroot creat execl execlp execv execve execvp execvpe fchdir fchownat \
	fork g_spawn_async \
	g_spawn_command_line_async g_spawn_command_line_sync g_spawn_sync killpg lchown link linkat \
	mkfifo mknod mkstemp popen posix_spawnp renameat2 sigqueue symlinkat system tgkill \
	truncate

%D%/libharness.wraps %D%/libplayer.wraps: %.wraps: %.a
	$(AM_V_GEN){ printf '%s\n' $(FUZZ_FORBIDDEN); nm $< | sed -n 's/.* T __wrap_//p'; } | \
	sed 's/^/--wrap=/' >$@

# libFuzzer, with its own calls going round the wraps.
%D%/libFuzzer.a: %D%/libharness.wraps
	$(AM_V_GEN)objcopy $$(sed 's/.*=\(.*\)/--redefine-sym \1=__real_\1/' $<) \
	"$$($(CC) -print-file-name=libclang_rt.fuzzer_no_main-$$(uname -m).a)" $@

$(EXTRA_PROGRAMS): AM_LDFLAGS += -Wl,@%D%/libharness.wraps
$(FUZZ_DAEMONS): AM_LDFLAGS += -Wl,@%D%/libplayer.wraps
$(FUZZ_DAEMONS): %D%/libplayer.wraps
