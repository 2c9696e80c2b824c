"""The rules that share the work of renaming."""

from tfmigrate.codemods.analysis.catalog import without_v1

TF_NAMES = "tf-names"
SLIM = "slim"
CONTRIB = "contrib"
PRIVATE = "private-imports"
NO_SUCCESSOR = "no-successor"


def family_of(qualified: str) -> str:
    name = f"{without_v1(qualified)}."
    if name.startswith(("tensorflow.contrib.slim.", "tf_slim.")):
        return SLIM
    if name.startswith("tensorflow.contrib."):
        return CONTRIB
    return PRIVATE if name.startswith(("tensorflow.python.", "tensorflow.core.")) else TF_NAMES
