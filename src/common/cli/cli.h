/* gpuvet's own command line. */
#ifndef GPUVET_CLI_CLI_H
#define GPUVET_CLI_CLI_H

/* Gives the exit status. */
int cli_main(int argc, char **argv);

#endif
