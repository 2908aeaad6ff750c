# pytest finds the tests by their names, and so does the tarball.
TESTS += %D%/run
EXTRA_DIST += %D%/run $(srcdir)/%D%/*.py %D%/mpi/probe.c %D%/mpi/sum.f90 \
	$(srcdir)/%D%/mpi/suite/*.[ch] %D%/mpi/suite/bindings.cc %D%/mpi/suite/.clang-tidy
EXTRA_DIST += %D%/mpi/actor.c %D%/mpi/crew.c %D%/mpi/restless.c
EXTRA_DIST += %D%/witness.c
EXTRA_DIST += $(srcdir)/%D%/stored/*.sql %D%/faulty_disk.c
