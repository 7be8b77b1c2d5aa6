// One kernel builds objects, and another calls their virtual methods.
#include "device.h"

struct Hit {
  float distance, shade;
};

struct Shape {
  __device__ virtual bool hit(const float *ray, Hit &hit) const = 0;
};

struct Ball : Shape {
  float radius;
  __device__ explicit Ball(float size) : radius(size) {}
  __device__ bool hit(const float *ray, Hit &hit) const override {
    hit = {radius * ray[0], ray[1]};
    return radius > ray[2];
  }
};

struct Wall : Shape {
  float depth;
  __device__ explicit Wall(float size) : depth(size) {}
  __device__ bool hit(const float *ray, Hit &hit) const override {
    hit = {depth - ray[1], 1};
    return depth < ray[0];
  }
};

struct Group : Shape {
  Ball ball;
  __device__ explicit Group(float size) : ball(size) {}
  __device__ bool hit(const float *ray, Hit &hit) const override {
    return ball.hit(ray, hit) && hit.distance > ray[2];
  }
};

KERNEL build_shapes(Shape **list, char *pool, const float *sizes) {
  const unsigned i = threadIdx.x;
  char *place = pool + (64 * i);
  if (i % 3 == 0)
    list[i] = new (place) Ball(sizes[i]);
  else if (i % 3 == 1)
    list[i] = new (place) Wall(sizes[i]);
  else
    list[i] = new (place) Group(sizes[i]);
}

KERNEL virtual_shapes(float *out, Shape *const *list, const float *rays, unsigned count) {
  const float ray[3] = {rays[slot(0, 3)], rays[slot(1, 3)], rays[slot(2, 3)]};
  Hit nearest = {2, 0}, hit = {};
  for (unsigned i = 0; i < count; ++i)
    if (list[i]->hit(ray, hit) && hit.distance < nearest.distance)
      nearest = hit;
  out[threadInGrid()] = nearest.distance + nearest.shade;
}
