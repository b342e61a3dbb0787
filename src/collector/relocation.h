// The two walks over all references that moving objects needs. Both run in a compacting pause.
#pragma once

// Pins every object that has a reference which cannot be updated: one that may be something else,
// one whose place is not known, or one in a page that another process shares.
void relocation_pin_ambiguous(void);

// Points every other reference to an object that has moved at its new place.
void relocation_update_references(void);
