#pragma once

#include "../warp.h"
#include "dispatch.h"

namespace edgedrowsy::cpu {

// Writes the luma of a `width` x `height` crop to `out`; NaN where the crop leaves the frame.
void warp(const Plane& plane, const Affine& map, int width, int height, float* out,
          Isa isa = best_isa());

// Gives the values zero mean and unit contrast in place. NaN is left out of both and becomes 0.
void normalise(float* values, int count, float level, Isa isa = best_isa());

}  // namespace edgedrowsy::cpu
