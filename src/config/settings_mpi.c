/* settings_mpi.c - parallel jobs, and their managers. */
#include "config/settings_tables.h"

const struct setting mpi_settings[] = {
    { "MPI_ENVIRONMENT", SETTING_TEXT,
      "OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp HWLOC_COMPONENTS=-gl,-opencl,-pci,-linuxio",
      .meaning = "Variables for the ranks on this host, unless their job sets them. The default "
                 "skips the slow search for a fast fabric; empty it where there is one." },
    { "MPI_HEARTBEAT_LIMIT", SETTING_INT, "8", .min = 1, .max = 24 * 60 * 60,
      .meaning = "Seconds of silence after which a parallel job from this submit host gives up one "
                 "of its hosts." },
    { "MPI_FIRST_PORT", SETTING_INT, "0", .max = 65535,
      .meaning = "The first of the TCP ports on which this host's MPI managers and ranks listen. "
                 "With 0, they take any that are free." },
    { "MPI_PORT_COUNT", SETTING_INT, "1000", .min = 1, .max = 65535,
      .meaning = "How many ports they may take from MPI_FIRST_PORT on." },
    { 0 },
};
