# What reads a flow: the implementation of flow/program.h.
src_flow_libflow_a_SOURCES += \
	%D%/arena.c %D%/arena.h \
	%D%/bind.c %D%/bind.h \
	%D%/calls.c %D%/calls.h \
	%D%/constants.c %D%/constants.h \
	%D%/control.c %D%/control.h \
	%D%/declarations.c %D%/declarations.h \
	%D%/expression.c %D%/expression.h \
	%D%/file.c %D%/file.h \
	%D%/keywords.c %D%/keywords.h \
	%D%/names.c %D%/names.h \
	%D%/paths.c %D%/paths.h \
	%D%/program.c \
	%D%/races.c %D%/races.h \
	%D%/scanner.h \
	%D%/scope.c %D%/scope.h \
	%D%/sources.c %D%/sources.h \
	%D%/syntax_error.c %D%/syntax_error.h \
	%D%/tokens.c %D%/tokens.h \
	%D%/tree.c %D%/tree.h \
	%D%/weights.c %D%/weights.h \
	$(FLOW_GENERATED)

# As those of ClassAds, these go in the tarball.
FLOW_GENERATED = %D%/grammar.c %D%/grammar.h %D%/scanner.c
BUILT_SOURCES += $(FLOW_GENERATED)
MAINTAINERCLEANFILES += $(FLOW_GENERATED)
EXTRA_DIST += %D%/grammar.y %D%/scanner.l

%D%/grammar.c: %D%/grammar.y
	$(AM_V_GEN)$(MKDIR_P) %D% && \
	$(BISON) -Wall --defines=%D%/grammar.h -o %D%/grammar.c $(srcdir)/%D%/grammar.y

%D%/grammar.h: %D%/grammar.c
	@:

%D%/scanner.c: %D%/scanner.l
	$(AM_V_GEN)$(MKDIR_P) %D% && $(FLEX) -o %D%/scanner.c $(srcdir)/%D%/scanner.l
