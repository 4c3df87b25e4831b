#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "api/cli/cli.h"
#include "base/embedded.h"

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"accept", command_accept}, {"analyze", command_analyze}, {"backup", command_backup},
    {"plan", command_plan},     {"serve", command_serve},     {"validate", command_validate},
};

static int run(int argc, char **argv)
{
    const char *help = embedded_text("api/cli/help.txt");
    if (argc < 2) {
        fputs(help, stderr);
        return EXIT_BAD_INPUT;
    }
    const char *name = argv[1];
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(name, commands[i].name))
            return commands[i].run(argc - 1, argv + 1);
    if (g_str_equal(name, "--version")) {
        puts("unskew " UNSKEW_VERSION);
        return EXIT_FINE;
    }
    if (g_str_equal(name, "--help") || g_str_equal(name, "-h") || g_str_equal(name, "help")) {
        fputs(help, stdout);
        return EXIT_FINE;
    }
    fprintf(stderr, "unskew: there is no command \"%s\"; see `unskew --help`\n", name);
    return EXIT_BAD_INPUT;
}

int main(int argc, char **argv)
{
    signal(SIGXFSZ, SIG_IGN); /* a write past `ulimit -f` then fails as on a full disk */
    int status = run(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "unskew: cannot write the output: %s\n", g_strerror(errno));
        return EXIT_BAD_INPUT;
    }
    return status;
}
