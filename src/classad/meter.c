#include "classad/meter.h"

struct classad_meter classad_meter = { .steps_left = INT64_MAX };
