"""From the paths on the command line to the texts that the engine takes."""
