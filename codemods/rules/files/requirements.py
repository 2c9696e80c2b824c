"""Updates the TensorFlow pin in `requirements*.txt`."""

from tfmigrate.codemods.formats.requirements import RULE_NAME, is_list, update
from tfmigrate.codemods.rules.rule import FormatRule, Phase

RULE = FormatRule(
    name=RULE_NAME,
    phase=Phase.REQUIREMENTS,
    summary="Update the TensorFlow pin in requirements files.",
    explanation=(
        "A `requirements*.txt` that names TensorFlow gets a pin that the migrated code runs on: "
        "2.15 for Estimator programs, else 2.16 or later. tf-slim, tf-keras and Pillow are added "
        "where the code now needs them, and old pins that cannot install beside them are lifted. "
        "NumPy is kept below the first release that TensorFlow cannot be imported with."
    ),
    before="numpy==1.13.1\ntensorflow==1.4.1  # CPU only\ntqdm==4.19.4\n",
    after="numpy<2.6\ntensorflow>=2.16  # CPU only\ntqdm==4.19.4\n",
    matches=is_list,
    update=update,
    example_path="requirements.txt",
)
