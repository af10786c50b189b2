// One level of a Catmull-Clark surface, as half-edges. Those of the next level follow from them in closed form (Dupuy
// and Vanhoey 2021, "A Halfedge Refinement Rule for Parallel Catmull-Clark Subdivision").
#pragma once

#include "generated/structs.cuh"
#include "util/math.cuh"

// Each corner gives one quad, whose corners lie at these.
enum ChildCorner : uint { AT_POINT, AT_LEAVING_EDGE, AT_FACE, AT_ARRIVING_EDGE };

struct Level {
  const ControlCorner* corners;
  const uint3* faces;  // of each corner: its first corner, their count and its number. Null if all are quads

  DEVICE uint3 face(uint corner) const { return faces ? faces[corner] : uint3{corner & ~3u, 4, corner / 4}; }

  DEVICE uint next(uint corner) const {
    const uint3 around = face(corner);
    return corner + 1 == around.x + around.y ? around.x : corner + 1;
  }

  DEVICE uint previous(uint corner) const {
    const uint3 around = face(corner);
    return (corner == around.x ? corner + around.y : corner) - 1;
  }

  // A quad's children are all turned as it is, which gives them Blender's diagonals.
  DEVICE uint child(uint corner, ChildCorner at) const {
    const uint3 around = face(corner);
    return 4 * corner + (at + (around.y == 4 ? corner - around.x : 0)) % 4;
  }

  DEVICE uint twin(uint corner) const { return corners[corner].twin; }
  DEVICE float4 value(uint corner) const { return corners[corner].value; }

  DEVICE float edge_sharpness(uint corner) const {
    return twin(corner) == NONE ? INFINITELY_SHARP : corners[corner].edge_sharpness;
  }

  DEVICE float4 centre(uint corner) const {
    const uint3 around = face(corner);
    float4 total = {};
    for (uint i = 0; i < around.y; i++) total += value(around.x + i);
    return total / float(around.y);
  }
};

// The corners around a point, as far as a boundary or an edge with one of the `parting` flags. Each of them gives the
// same fan, so their sums agree to the last bit.
struct Fan {
  const Level& level;
  uint parting, first;
  bool closed = false;

  DEVICE Fan(const Level& level, uint corner, uint parting = 0) : level(level), parting(parting), first(corner) {
    uint lowest = corner;
    while (!closed && !ends_at(first)) {
      first = level.next(level.twin(first));
      lowest = min(lowest, first);
      closed = first == corner;
    }
    if (closed) first = lowest;
  }

  // Calls visit(corner) for each, and returns the last.
  template <class Visit>
  DEVICE uint each(Visit visit) const {
    for (uint corner = first;;) {
      visit(corner);
      const uint arriving = level.previous(corner);
      if (ends_at(arriving) || level.twin(arriving) == first) return corner;
      corner = level.twin(arriving);
    }
  }

 private:
  DEVICE bool ends_at(uint edge) const { return level.twin(edge) == NONE || level.corners[edge].flags & parting; }
};
