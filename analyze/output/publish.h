/* analyze/output/publish.h - turn the reports of all inputs into --plot and --report. */
#ifndef ANALYZE_OUTPUT_PUBLISH_H
#define ANALYZE_OUTPUT_PUBLISH_H

#include "analyze/request.h"

/* `arguments` is the command line after the program. Returns 0, or -errno with diag filled. */
int publish(const struct request *request, json_t *reports, const char *arguments,
            struct diag *diag);

#endif
