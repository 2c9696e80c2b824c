"""Takes the Session out of programs that train or evaluate a model."""
