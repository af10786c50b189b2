// Which lights shine on volumes.
#pragma once

#include "util/globals.cuh"

DEVICE bool lights_volumes(uint visibility) {
  return bool(visibility & RAY_DIFFUSE) != (HAS_SCATTER_VISIBILITY && visibility & RAY_SCATTER_DIFFERS);
}
