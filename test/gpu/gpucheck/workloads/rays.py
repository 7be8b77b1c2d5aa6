"""The reference for `ray_tracer.cu`. It rounds as the kernel does, so that the same rays hit."""

import numpy as np

from gpucheck.workloads.model import Array

FAR, NEAR = np.float32(1e30), np.float32(1e-3)
BOUNCES = 3


def dot(a: Array, b: Array) -> Array:
    """Keeps the last axis, with one element."""
    products = a * b
    return np.asarray(products[..., :1] + products[..., 1:2] + products[..., 2:])


def unit(a: Array) -> Array:
    return np.asarray(a * (1 / np.sqrt(dot(a, a))))


def intersect(spheres: Array, origins: Array, directions: Array) -> tuple[Array, Array]:
    """The distance to the nearest sphere along each ray, or `FAR`, and that sphere."""
    offsets = spheres["centre"] - origins[:, np.newaxis]
    along = dot(offsets, directions[:, np.newaxis])[..., 0]
    square = spheres["radius"] * spheres["radius"] - dot(offsets, offsets)[..., 0] + along * along
    distances = along - np.sqrt(np.maximum(square, 0))
    distances[(square < 0) | (distances < NEAR)] = FAR
    return distances.min(axis=1), spheres[distances.argmin(axis=1)]


def render(spheres: Array, materials: Array, lights: Array, side: int, pixels: Array) -> Array:
    screen = np.stack([pixels % side, pixels // side], axis=1).astype(np.float32) / side - 0.5
    directions = unit(np.pad(screen, ((0, 0), (0, 1)), constant_values=1))
    origins, colours = np.zeros_like(directions), np.zeros_like(directions)
    weights = np.ones((len(pixels), 1), np.float32)
    alive = np.arange(len(pixels))
    for _ in range(BOUNCES):
        distances, nearest = intersect(spheres, origins, directions)
        hit = distances != FAR
        alive, nearest, directions, weights = (
            alive[hit],
            nearest[hit],
            directions[hit],
            weights[hit],
        )
        origins = origins[hit] + directions * distances[hit, np.newaxis]
        normals = unit(origins - nearest["centre"])
        material = materials[nearest["material"]]
        for light in lights:
            to_light = unit(light - origins)
            facing = dot(normals, to_light)
            lit = (facing[:, 0] > 0) & (intersect(spheres, origins, to_light)[0] == FAR)
            colours[alive[lit]] += (material[:, :3] * (facing * weights))[lit]
        weights = weights * material[:, 3:]
        directions = directions - normals * (2 * dot(directions, normals))
    return colours
