"""Every function of TF 1.15.5 against its migrated call, on edge inputs."""
