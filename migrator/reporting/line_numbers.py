"""Findings count lines as they were; after a real run the user opens the files as they are."""

import re
from collections import defaultdict

from tfmigrate.alignment import matching_lines
from tfmigrate.codemods.syntax.source import Source


def lines_now(old_text: str, source: Source) -> dict[int, int]:
    """Each old line's new number. A line that is gone gets the number of what replaced it."""
    old, new = old_text.split("\n"), source.text.split("\n")
    lines = {before + 1: now + 1 for before, now in matching_lines(old, new)}
    heirs = defaultdict(list)
    for now, before in enumerate((source.origins or ())[: len(new)], 1):
        heirs[before].append(now)
    following = 1
    for before, text in enumerate(old, 1):
        if before in lines:
            following = lines[before] + 1
        elif before in heirs:
            # Added lines share the origin of their neighbour, so the words tell which is meant.
            words = _words(text)
            _, first = max((len(words & _words(new[now - 1])), -now) for now in heirs[before])
            lines[before], following = -first, 1 - first
        else:
            lines[before] = min(following, len(new))
            following += source.origins is None
    return lines


def _words(line: str) -> set[str]:
    return set(re.findall(r"\w+", line))
