"""Libraries of which no release works beside current TensorFlow, and what to do without them."""

# By module: its distribution, if it has one, and the advice.
UNUSABLE_ON_TENSORFLOW = {
    "tflearn": ("tflearn", ""),
}
UNUSABLE = UNUSABLE_ON_TENSORFLOW | {}
