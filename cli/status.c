/* `picket status`: takes a survey, has it judged, and prints the report. */
#include "cli/diagnosis.h"
#include "cli/report.h"
#include "cli/subcommand.h"
#include "cli/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define CLEAR_SCREEN "\033[H\033[J"

static bool is_capable_terminal(void)
{
    const char *kind = getenv("TERM");

    return isatty(STDOUT_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
}

static struct screen find_screen(void)
{
    const char *no_colour = getenv("NO_COLOR");
    struct winsize size;

    return (struct screen){
        .has_colour = is_capable_terminal() && !(no_colour && no_colour[0]),
        .width = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0,
    };
}

static enum health show_once(const struct options *options)
{
    struct survey *survey = survey_take(options);
    struct buffer out = {0};

    survey_ask_details(options, survey);

    struct findings findings = diagnose(survey);
    struct report report = {options->name, survey, &findings};

    if (options->json) {
        report_as_json(&report, &out);
    } else {
        if (options->watch)
            buffer_append(&out, is_capable_terminal() ? BYTES(CLEAR_SCREEN) : BYTES("\n"));
        report_as_table(&report, find_screen(), &out);
    }
    text_flush(&out);
    findings_release(&findings);
    survey_free(survey);
    return findings.health;
}

static int run_status(const struct options *options)
{
    for (;; sleep(1)) {
        enum health health = show_once(options);

        if (!options->watch || ferror(stdout))
            return (int)health;
    }
}

const struct subcommand status_subcommand = {
    "status",
    run_status,
    FLAGS_STATUS | FLAGS_GROUP | FLAGS_LOGIN,
    .summary = "Shows the group, what is wrong with it and what to do.",
    .details =
        "Exits 0 if it is whole, 1 if it serves but is degraded, and 2 if it does not serve.",
};
