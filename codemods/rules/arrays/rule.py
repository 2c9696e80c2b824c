"""Keeps arrays behaving as they did in NumPy 1."""

from tfmigrate.codemods.rules.rule import FileRule, Phase

from . import conversion

RULE = FileRule(
    name=conversion.RULE_NAME,
    phase=Phase.ARRAYS,
    summary="Keep ragged arrays, one-element arrays and result types as in NumPy 1.",
    explanation=(
        "Where the source shows it, a ragged list still makes an array of objects, an array of one "
        "element still passes as a number, arithmetic keeps its type, and `np.load` reads objects."
    ),
    before="import numpy as np\n\nindex = int(np.random.rand(1) * 10)\n",
    after="import numpy as np\n\nindex = int(np.squeeze(np.random.rand(1) * 10))\n",
    run=conversion.convert,
    scan=conversion.scan,
    survey=lambda project: conversion.plan(project, project.scanned(conversion.scan)),
)
