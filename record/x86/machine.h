/* record/x86/machine.h - partly known registers, stepped forwards and backwards without memory. */
#ifndef RECORD_X86_MACHINE_H
#define RECORD_X86_MACHINE_H

#include "record/x86/alu.h"

/* Every operation may forget bits, but none marks a bit known that could be otherwise. */
struct machine {
    struct partial gpr[NR_GPRS];
    struct partial flags;
    uint64_t load_bias; /* an instruction's address minus its offset */
};

/* Turns the state before an instruction into that after it. Loads give unknown values. */
void machine_step(struct machine *machine, const struct instruction *instruction);

/* Turns the state after an instruction into that before it. */
void machine_undo(struct machine *machine, const struct instruction *instruction);

/* Adds what `other` knows of the same moment. Returns false if the two contradict each other. */
bool machine_merge(struct machine *machine, const struct machine *other);

/* Computes the address that the instruction is about to use, if its registers are known. */
bool machine_address(const struct machine *machine, const struct instruction *instruction,
                     uint64_t *address);

#endif
