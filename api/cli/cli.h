/* What the commands share: flags, output and exit statuses. */
#pragma once

#include "api/choice.h"
#include "base/json.h"
#include "service/service.h"

#define DEFAULT_DATABASE "unskew.db"

enum { EXIT_FINE, EXIT_FAILED, EXIT_BAD_INPUT, EXIT_INCONCLUSIVE };

/* Each returns an exit status. argv[0] is the command's name. */
int command_accept(int argc, char **argv);
int command_analyze(int argc, char **argv);
int command_backup(int argc, char **argv);
int command_plan(int argc, char **argv);
int command_serve(int argc, char **argv);
int command_validate(int argc, char **argv);

/* Rows of a GOptionEntry table. The caller frees the text (g_autofree char *) and the list (g_auto(GStrv)). */
#define FLAG_TEXT(name, target, value_name, help) \
    { \
        name, 0, 0, G_OPTION_ARG_FILENAME, target, help, value_name \
    }
#define FLAG_LIST(name, target, value_name, help) \
    { \
        name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, target, help, value_name \
    }
#define FLAG_SWITCH(name, target, help) \
    { \
        name, 0, 0, G_OPTION_ARG_NONE, target, help, NULL \
    }

typedef struct {
    const char *operand; /* the name of the one argument that is not a flag, such as "LOG"; NULL if there is none */
    const char *summary;
    const char *examples;      /* lines for the end of --help */
    const GOptionEntry *flags; /* ends with {0} */
    bool flags_have_variables; /* --some-flag defaults to $UNSKEW_SOME_FLAG, as the shared flags always do */
    bool takes_severity_bands; /* --medium-seconds and --high-seconds */
    bool takes_ages;           /* --stale-after-hours and --retain-days */
} Usage;

/* Reads the command's flags, fills *service from the shared ones, and points *operand into argv. Exits on --help. */
bool cli_parse(const Usage *usage, int argc, char **argv, Service *service, const char **operand, GError **error);

/* A variable's text, or NULL. Secrets have no flags, as any user can read a command line. The caller frees it. */
char *cli_read_secret(const char *variable);

/* Prints the error and returns its exit status. */
int cli_fail(const GError *error);
/* Prints to standard output and releases the value. `main` reports output that could not be written. */
void cli_print_text(GString *text);
void cli_print_json(json_t *value);
