#include "cli/cli.h"

#include "cli/deliver.h"
#include "compare/load.h"
#include "os/console.h"
#include "os/host.h"
#include "render/stream.h"
#include "report/anonymous.h"

#include <stdlib.h>

/* Takes the complaint. */
static enum exit_status refuse(char *complaint)
{
    stream_complain("%s", complaint);
    free(complaint);
    return EXIT_USAGE;
}

static enum exit_status inform(const struct options *options)
{
    struct text text = {0};
    if (options->help)
        options_help(&text);
    else
        text_add(&text, "gpuvet %s\n", GPUVET_VERSION);
    return stream_write(text) ? EXIT_PASS : EXIT_INTERNAL;
}

/* What concerns gpuvet's own run is said on stderr too, where stdout goes to a program. */
static void complain_of_run(const struct report *report)
{
    if (report->interrupted)
        stream_complain("interrupted; the report holds what was finished");
    LIST_EACH (const struct finding, finding, report->findings) {
        if (text_equal(finding->id, "internal-error")) {
            stream_complain("%s", finding->evidence.at[0]);
            return;
        }
    }
}

static enum exit_status run(struct options *options)
{
    struct report report = {0};
    struct timeline timeline = {0};
    enum exit_status status;
    options->plan.timeline = options->trace ? &timeline : NULL;
    options->plan.progress = deliver_progress;
    char *complaint = run_plan(&options->plan, &report);
    deliver_progress(NULL, NULL);

    if (options->anonymous) {
        text_list users = {0};
        os_host_users(&users);
        report_anonymize(&report, &users);
        text_list_free(&users);
    }
    if (complaint) {
        status = refuse(complaint);
    } else {
        bool traced = !options->trace || deliver_to_file(options->trace, render_trace(&timeline));
        status =
            deliver_report(&report, options) && traced ? judge_exit_status(&report) : EXIT_INTERNAL;
        complain_of_run(&report);
    }
    options->plan.timeline = NULL;
    record_clear(&timeline_record, &timeline);
    record_clear(&report_record, &report);
    return status;
}

static enum exit_status show(struct options *options)
{
    struct report report = {0};
    const char *path = options->paths.at[0];
    char *complaint = load_file(path, &report);
    if (complaint) {
        text_replace(&complaint, text_format("%s: %s", path, complaint));
        return refuse(complaint);
    }
    bool delivered = deliver_report(&report, options);
    record_clear(&report_record, &report);
    return delivered ? EXIT_PASS : EXIT_INTERNAL;
}

int cli_main(int argc, char **argv)
{
    struct options options = {0};
    enum exit_status status;
    os_console_prepare();

    char *complaint = options_parse(&options, argc, argv);
    if (complaint)
        status = refuse(complaint);
    else if (options.help || options.version)
        status = inform(&options);
    else
        status = options.command->action == ACTION_SHOW ? show(&options) : run(&options);
    options_free(&options);
    os_console_pass_on_interrupt();
    return (int)status;
}
