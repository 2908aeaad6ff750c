# The simulation of a whole pool. Each of xpool's programs is linked into one object that shows only
# its main(), so that their names do not clash. libevent is linked statically, so that its system
# calls can be stood in for as xpool's own are.
check_PROGRAMS += %D%/simulate
%C%_simulate_SOURCES = \
	%D%/blows.c %D%/blows.h \
	%D%/calls.c %D%/calls.h \
	%D%/chance.c %D%/chance.h \
	%D%/dag_text.c %D%/dag_text.h \
	%D%/event_logs.c %D%/event_logs.h \
	%D%/excuses.c %D%/excuses.h \
	%D%/faults.c %D%/faults.h \
	%D%/flow_text.c %D%/flow_text.h \
	%D%/ledger.c %D%/ledger.h \
	%D%/main.c \
	%D%/moments.c %D%/moments.h \
	%D%/plot.c %D%/plot.h \
	%D%/pool.c %D%/pool.h \
	%D%/promises.c %D%/promises.h \
	%D%/queue_watch.c %D%/queue_watch.h \
	%D%/scenario.c %D%/scenario.h \
	%D%/story.c %D%/story.h \
	%D%/tally.c %D%/tally.h \
	%D%/trail.c %D%/trail.h \
	%D%/users.c %D%/users.h \
	%D%/work.c %D%/work.h \
	%D%/models/backlog.c \
	%D%/models/hardware.c \
	%D%/models/mpi_surroundings.c \
	%D%/models/payload.c %D%/models/payload.h \
	%D%/models/relay.c %D%/models/relay.h \
	%D%/models/safeguards.c \
	%D%/models/settings.c \
	%D%/models/spawning.c %D%/models/spawning.h \
	%D%/models/stager.c %D%/models/stager.h \
	%D%/models/supervisor.c %D%/models/supervisor.h \
	%D%/os/accounts.c %D%/os/accounts.h \
	%D%/os/databases.c \
	%D%/os/descriptor.c %D%/os/descriptor.h \
	%D%/os/fence.c %D%/os/fence.h \
	%D%/os/fiber.c %D%/os/fiber.h \
	%D%/os/files.c %D%/os/files.h \
	%D%/os/hashing.c \
	%D%/os/host.c %D%/os/host.h \
	%D%/os/notifiers.c \
	%D%/os/process.c %D%/os/process.h \
	%D%/os/process_calls.c \
	%D%/os/program.c %D%/os/program.h \
	%D%/os/socket.c %D%/os/socket.h \
	%D%/os/stand_in.h \
	%D%/os/threads.c
SIMULATED_WHOLES = %D%/matchmaker.whole %D%/schedd.whole %D%/startd.whole %D%/launcher.whole %D%/agent.whole \
	%D%/steward.whole %D%/planner.whole %D%/global.whole %D%/site.whole %D%/machine.whole
SIMULATED_LIBS = $(SIMULATED_WHOLES) tests/unit/libunit.a src/mpiexec/libmpiexec.a \
	src/store/libstore.a $(SHARED_LIBS)
%C%_simulate_DEPENDENCIES = $(SIMULATED_LIBS) %D%/stand-ins.txt
%C%_simulate_LDFLAGS = $(AM_LDFLAGS) -Wl,@%D%/stand-ins.txt -Wl,-z,now
%C%_simulate_LDADD = $(SIMULATED_LIBS) $(EVENT_LIBS:-l%=-l:lib%.a) $(GLIB_LIBS) $(SQLITE_LIBS) \
	$(PCRE2_LIBS) $(JANSSON_LIBS) $(CUNIT_LIBS) -lm

%D%/matchmaker.whole: $(libexec_xpool_xpool_matchmaker_OBJECTS) src/matchmaker/libmatchmaker.a
%D%/schedd.whole: $(libexec_xpool_xpool_schedd_OBJECTS) src/schedd/libschedd.a
%D%/startd.whole: $(libexec_xpool_xpool_startd_OBJECTS) src/startd/libstartd.a
%D%/launcher.whole: $(libexec_xpool_xpool_launcher_OBJECTS)
%D%/agent.whole: $(libexec_xpool_xpool_agent_OBJECTS) src/agent/libagent.a
%D%/steward.whole: $(libexec_xpool_xpool_steward_OBJECTS)
%D%/planner.whole: $(libexec_xpool_xpool_planner_OBJECTS) src/planner/libplanner.a
%D%/global.whole: $(libexec_xpool_xpool_mpi_global_OBJECTS)
%D%/site.whole: $(libexec_xpool_xpool_mpi_site_OBJECTS)
%D%/machine.whole: $(filter-out src/mpiexec/pmix_%,$(libexec_xpool_xpool_mpi_machine_OBJECTS))
%D%/global.whole %D%/site.whole %D%/machine.whole: src/mpiexec/libmanaged.a

$(SIMULATED_WHOLES): %D%/%.whole: %D%/stand-ins.txt $(srcdir)/%D%/program.ld
	$(AM_V_GEN)$(LD) -r -T $(srcdir)/%D%/program.ld @%D%/stand-ins.txt -o $@.tmp \
		$(filter %.o,$^) $(filter %.a,$^) && \
	$(OBJCOPY) --redefine-sym main=$*_main --rename-section variables=$*_variables \
		-G $*_main $$(sed 's/--wrap=/-G /' %D%/stand-ins.txt) $@.tmp $@ && rm $@.tmp

# It is rewritten only if the list has changed, which spares the links above.
%D%/stand-ins.txt: $(%C%_simulate_SOURCES)
	$(AM_V_GEN)$(MKDIR_P) %D% && sed -n 's/^STAND_IN(\(.*\));/--wrap=\1/p' $^ >$@.tmp && \
	{ cmp -s $@.tmp $@ && rm $@.tmp || mv $@.tmp $@; }

BUILT_SOURCES += %D%/frame_names.inc
%D%/story.$(OBJEXT): %D%/frame_names.inc
%D%/frame_names.inc: src/base/control.h src/base/launch.h src/wire/messages.h
	$(AM_V_GEN)$(MKDIR_P) %D% && \
	sed -nE 's/^ +((CONTROL|LAUNCH|MSG)_[A-Z_]+) = ([0-9]+),.*/[\3] = "\1",/p' $^ | \
	grep -v _FD >$@

CLEANFILES += $(SIMULATED_WHOLES) %D%/stand-ins.txt %D%/frame_names.inc
EXTRA_DIST += %D%/planted %D%/program.ld
