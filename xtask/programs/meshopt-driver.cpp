// Simplifies, reorders and encodes a generated terrain mesh with meshoptimizer.

#include <vector>

#include "meshoptimizer.h"
#include "workload.h"

struct Vertex {
  float x, y, z;
};

static const unsigned GRID_SIZE = 100;

static void generate_terrain(std::vector<Vertex> &vertices, std::vector<unsigned> &indices) {
  for (unsigned y = 0; y < GRID_SIZE; y++)
    for (unsigned x = 0; x < GRID_SIZE; x++) {
      vertices.push_back({float(x), float(y), float((x * x + 3 * y * y) % 997 + generate_random(64)) / 256});
      unsigned corner = y * GRID_SIZE + x, above = corner - GRID_SIZE;
      if (x > 0 && y > 0)
        indices.insert(indices.end(), {above - 1, above, corner, above - 1, corner, corner - 1});
    }
}

int main(int argc, char **argv) {
  for (int iteration = parse_iteration_count(argc, argv); iteration > 0; iteration--) {
    std::vector<Vertex> vertices;
    std::vector<unsigned> original;
    generate_terrain(vertices, original);

    std::vector<unsigned> indices(original.size());
    indices.resize(meshopt_simplify(indices.data(), original.data(), original.size(), &vertices[0].x, vertices.size(),
                                    sizeof(Vertex), original.size() / 6 * 3, 0.05f, 0, nullptr));
    meshopt_optimizeVertexCache(indices.data(), indices.data(), indices.size(), vertices.size());
    meshopt_optimizeOverdraw(indices.data(), indices.data(), indices.size(), &vertices[0].x, vertices.size(),
                             sizeof(Vertex), 1.05f);
    vertices.resize(meshopt_optimizeVertexFetch(vertices.data(), indices.data(), indices.size(), vertices.data(),
                                                vertices.size(), sizeof(Vertex)));

    std::vector<unsigned char> encoded(meshopt_encodeIndexBufferBound(indices.size(), vertices.size()));
    encoded.resize(meshopt_encodeIndexBuffer(encoded.data(), encoded.size(), indices.data(), indices.size()));
    REQUIRE(meshopt_decodeIndexBuffer(indices.data(), indices.size(), 4, encoded.data(), encoded.size()) == 0);
    std::vector<unsigned> strip(meshopt_stripifyBound(indices.size()));
    strip.resize(meshopt_stripify(strip.data(), indices.data(), indices.size(), vertices.size(), ~0u));
    printf("%zu %zu %zu %llx\n", vertices.size(), indices.size(), encoded.size(),
           (unsigned long long)update_checksum(0, strip.data(), strip.size() * sizeof strip[0]));
  }
}
