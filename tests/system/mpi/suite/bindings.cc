// A model-written C++ program, which uses the MPI:: classes beside the C calls.
#include <cstdio>
#include <mpi.h>

static void append_digits(const void *first, void *second, int count, const MPI::Datatype &)
{
    for (int i = 0; i < count; i++) {
        long head = static_cast<const long *>(first)[i];
        long &tail = static_cast<long *>(second)[i];

        for (long rest = tail; rest > 0; rest /= 10)
            head *= 10;
        tail += head;
    }
}

int main(int argc, char **argv)
{
    MPI::Init(argc, argv);
    const int rank = MPI::COMM_WORLD.Get_rank(), size = MPI::COMM_WORLD.Get_size();
    MPI::Intracomm reversed = MPI::COMM_WORLD.Split(0, -rank);
    long digit = rank + 1, digits, received;
    MPI::Status status;
    MPI::Op op;

    op.Init(append_digits, false);
    reversed.Allreduce(&digit, &digits, 1, MPI::LONG, op);
    MPI::Request request = MPI::COMM_WORLD.Irecv(&received, 1, MPI::LONG, MPI::ANY_SOURCE, 0);
    MPI_Send(&digit, 1, MPI_LONG, (rank + 1) % size, 0, MPI_COMM_WORLD);
    request.Wait(status);
    std::printf("%d has %ld, and %ld from %d\n", rank, digits, received, status.Get_source());
    op.Free();
    reversed.Free();
    MPI::Finalize();
}
