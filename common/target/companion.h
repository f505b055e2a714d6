/*
 * common/target/companion.h - how pact-replay --record talks to the pact-record that it runs.
 *
 * The variable holds a JSON object, which an attached recording keeps as its header's "replay".
 * The recorder then writes a byte to stdout once it has attached, and another once the trace is
 * whole. This is private to the two programs of one version.
 */
#ifndef COMMON_TARGET_COMPANION_H
#define COMMON_TARGET_COMPANION_H

#define COMPANION_VARIABLE "PACT_REPLAY_FACTS"

#endif
