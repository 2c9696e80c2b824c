"""All of `tf.contrib.image` in one module, for a program that looks its names up."""

# ruff: noqa: F401
from .contrib_image import (
    angles_to_projective_transforms,
    compose_transforms,
    flat_transforms_to_matrices,
    matrices_to_flat_transforms,
    rotate,
    transform,
    translate,
    translations_to_projective_transforms,
)
from .contrib_matching import bipartite_match, connected_components
from .contrib_warps import dense_image_warp, interpolate_spline, sparse_image_warp
