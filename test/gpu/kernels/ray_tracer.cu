// Spheres with shadows and mirrors. Helpers take pointers to the stack, to shared memory, and to
// a scene in constant memory that points into global memory.
#include "device.h"

constexpr unsigned MaxSpheres = 64;
constexpr unsigned Bounces = 3;
constexpr float Far = 1e30F;
constexpr float Near = 1e-3F;

struct Vec {
  float x, y, z;
};
__device__ inline Vec operator+(Vec a, Vec b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ inline Vec operator-(Vec a, Vec b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ inline Vec operator*(Vec a, float s) { return {a.x * s, a.y * s, a.z * s}; }
__device__ inline float dot(Vec a, Vec b) { return (a.x * b.x) + (a.y * b.y) + (a.z * b.z); }
__device__ inline Vec unit(Vec a) { return a * (1 / __builtin_sqrtf(dot(a, a))); }

struct Sphere {
  Vec centre;
  float radius;
  unsigned material;
};

struct Material {
  Vec colour;
  float mirror;
};

struct Scene {
  const Sphere *spheres;
  const Material *materials;
  const Vec *lights;
  unsigned sphereCount;
  unsigned lightCount;
};

struct Ray {
  Vec origin, direction;
};

struct Hit {
  float distance;
  Vec point, normal;
  const Material *material;
};

__constant__ Scene scene;

HELPER void intersect(const Scene *world, const Sphere *spheres, const Ray *ray, Hit *hit) {
  hit->distance = Far;
  for (unsigned i = 0; i < world->sphereCount; ++i) {
    const Sphere *sphere = &spheres[i];
    const Vec offset = sphere->centre - ray->origin;
    const float along = dot(offset, ray->direction);
    const float square = (sphere->radius * sphere->radius) - dot(offset, offset) + (along * along);
    if (square < 0)
      continue;
    const float distance = along - __builtin_sqrtf(square);
    if (distance < Near || distance >= hit->distance)
      continue;
    hit->distance = distance;
    hit->point = ray->origin + ray->direction * distance;
    hit->normal = unit(hit->point - sphere->centre);
    hit->material = &world->materials[sphere->material];
  }
}

HELPER void shade(const Scene *world, const Sphere *spheres, const Hit *hit, float weight,
                  Vec *colour) {
  for (unsigned i = 0; i < world->lightCount; ++i) {
    const Ray toLight = {hit->point, unit(world->lights[i] - hit->point)};
    const float facing = dot(hit->normal, toLight.direction);
    if (facing <= 0)
      continue;
    Hit blocker;
    intersect(world, spheres, &toLight, &blocker);
    if (blocker.distance == Far)
      *colour = *colour + hit->material->colour * (facing * weight);
  }
}

extern "C" __global__ void ray_tracer(Vec *image, unsigned side) {
  __shared__ Sphere spheres[MaxSpheres];
  for (unsigned i = threadIdx.x; i < scene.sphereCount; i += blockDim.x)
    spheres[i] = scene.spheres[i];
  __syncthreads();

  for (unsigned pixel = threadInGrid(); pixel < side * side; pixel += threadsInGrid()) {
    const unsigned row = pixel / side;
    const float step = 1 / static_cast<float>(side);
    const Vec onScreen = {(static_cast<float>(pixel % side) * step) - 0.5F,
                          (static_cast<float>(row) * step) - 0.5F, 1};
    Ray ray = {{0, 0, 0}, unit(onScreen)};
    Vec colour = {0, 0, 0};
    float weight = 1;
    for (unsigned bounce = 0; bounce < Bounces; ++bounce) {
      Hit hit;
      intersect(&scene, spheres, &ray, &hit);
      if (hit.distance == Far)
        break;
      shade(&scene, spheres, &hit, weight, &colour);
      weight *= hit.material->mirror;
      ray = {hit.point, ray.direction - hit.normal * (2 * dot(ray.direction, hit.normal))};
    }
    image[pixel] = colour;
  }
}
