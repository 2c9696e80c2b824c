import pytest

from tfmigrate.compat.own_losses import call_loss


@pytest.mark.parametrize(
    "loss",
    [
        lambda *, labels, logits: logits - labels,
        lambda labels, inputs: inputs - labels,
        lambda inputs, targets: inputs - targets,
        lambda **given: given["logits"] - given["labels"],
    ],
)
def test_a_loss_function_of_any_release_gets_its_arguments(loss):
    assert call_loss(loss, labels=2, logits=5) == 3
