#include "cli/cli.h"
#include "worker/protocol.h"
#include "worker/server.h"

int main(int argc, char **argv)
{
    if (argc == 2 && text_equal(argv[1], WORKER_FLAG))
        return worker_serve();
    return cli_main(argc, argv);
}
