"""Restores the single calls whose results have changed since TF 1.15."""

from . import (
    arithmetic,
    corrections,
    extremes,
    gradients,
    images,
    loading,
    matrices,
    members,
    static_shapes,
    suppression,
)


def restore() -> None:
    for topic in (
        arithmetic,
        corrections,
        extremes,
        gradients,
        images,
        loading,
        matrices,
        members,
        static_shapes,
        suppression,
    ):
        topic.restore()
