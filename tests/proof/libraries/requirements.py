"""Prints the libraries of the programs, with the ceilings that an install line gives them."""

from tfmigrate.codemods.formats.environment.distributions import (
    COMPANIONS,
    DISTRIBUTIONS,
    specifiers,
)

from .programs import NAMES

names = [DISTRIBUTIONS[name] for name in NAMES if name in DISTRIBUTIONS]
names += [other for name in names for other in COMPANIONS.get(name, ())]
print(*(name + specifiers(name, beside=names) for name in names), sep="\n")
