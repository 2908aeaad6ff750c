#include "classad/meter.h"

#include "classad/classad.h"

struct classad_meter classad_meter = { .steps_left = INT64_MAX,
                                       .stray_steps = CLASSAD_MAX_EVAL_STEPS };
