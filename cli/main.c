/* The `picket` tool: finds the subcommand's row, reads its flags and runs it. */
#include "cli/subcommand.h"
#include "cli/text.h"
#include "common/base/version.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

static const struct subcommand *const subcommands[] = {
    &up_subcommand,   &status_subcommand, &call_subcommand, &failover_subcommand,
    &lock_subcommand, &check_subcommand,  &ping_subcommand,
};

static void print_overview(FILE *stream)
{
    (void)fputs("Usage: picket SUBCOMMAND [FLAG ...] [OPERAND ...]\n\n"
                "Runs, inspects and operates a Picket group.\n\nSubcommands:\n",
                stream);
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        (void)fprintf(stream, "  %-10s%s\n", subcommands[i]->name, subcommands[i]->summary);
    (void)fputs("\nSee also picket SUBCOMMAND --help, and picket --version.\n", stream);
}

static bool check_operands(const struct subcommand *subcommand, const struct options *options,
                           struct error *error)
{
    struct args operands = options->operands;

    if (operands.count < subcommand->least_operands ||
        ((subcommand->flags & FLAGS_AFTER_SUBJECT) && !options->subject))
        return FAIL(error, "%s needs %s", subcommand->name, subcommand->operands);
    return operands.count <= subcommand->most_operands ||
           FAIL(error, "unexpected \"%.*s\"", BYTES_SHOWN(operands.at[subcommand->most_operands]));
}

static int run_subcommand(const struct subcommand *subcommand, struct args words)
{
    struct options options = {0};
    struct error error;
    bool wants_help = false;

    if (!options_parse(subcommand->flags, words, &options, &wants_help, &error) ||
        (!wants_help && !check_operands(subcommand, &options, &error))) {
        complain("%s; see picket %s --help", error.text, subcommand->name);
        return EXIT_USAGE;
    }
    if (!wants_help && !tls_context_load(&options.tls, &error)) {
        complain("%s", error.text);
        return EXIT_USAGE;
    }
    if (!wants_help)
        return subcommand->run(&options);
    printf("Usage: picket %s [FLAG ...] %s\n\n%s\n%s\n\nOptions:\n", subcommand->name,
           subcommand->operands ? subcommand->operands : "", subcommand->summary,
           subcommand->details);
    options_print_help(subcommand->flags);
    return EXIT_SUCCESS;
}

static int run(struct args words)
{
    if (!words.count) {
        print_overview(stderr);
        return EXIT_USAGE;
    }

    struct bytes first = words.at[0];

    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        if (bytes_is(first, subcommands[i]->name))
            return run_subcommand(subcommands[i], args_after(words, 1));
    if (bytes_is(first, "--help") || bytes_is(first, "-h") || bytes_is(first, "help")) {
        print_overview(stdout);
        return EXIT_SUCCESS;
    }
    if (bytes_is(first, "--version")) {
        puts("picket " PICKET_VERSION);
        return EXIT_SUCCESS;
    }
    complain("\"%.*s\" is not a subcommand%s; see picket --help", BYTES_SHOWN(first),
             bytes_starts_with(first, BYTES("-")) ? ", and flags go after one" : "");
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    struct buffer words = {0};

    (void)setlocale(LC_CTYPE, "C.UTF-8"); /* for text.c */
    for (int i = 1; i < argc; i++)
        BUFFER_PUSH(&words, struct bytes, bytes_of(argv[i]));

    int status =
        run((struct args){BUFFER_ITEMS(&words, struct bytes), BUFFER_COUNT(&words, struct bytes)});

    buffer_release(&words);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        complain("cannot write all of the output");
        return MAX(status, EXIT_FAILURE);
    }
    return status;
}
