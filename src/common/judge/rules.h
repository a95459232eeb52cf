/* What the files of rules share. docs/findings.md describes every finding. */
#ifndef GPUVET_JUDGE_RULES_H
#define GPUVET_JUDGE_RULES_H

#include "judge/judge.h"

/* Adds a finding, valid until the next is added. `device` and `fix` may be NULL. */
struct finding *finding_add(struct report *report, const char *id, enum severity severity,
                            const char *device, const char *fix, const char *summary, ...)
    PRINTF_LIKE(6, 7);

/* Rules for the machine. */
void judge_backends(struct report *report, const struct criteria *criteria);
void judge_missing_cards(struct report *report, const struct criteria *criteria);
void judge_count(struct report *report, const struct criteria *criteria);

/* Rules for one device. */
typedef void device_rule(struct report *report, const struct criteria *criteria,
                         const struct device *device);
device_rule judge_faults, judge_conditions, judge_link, judge_speed, judge_expectations;

#endif
