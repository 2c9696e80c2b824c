"""`python -m migrator`, for a checkout that is not installed."""

from migrator.cli import main

if __name__ == "__main__":
    main(prog_name="tfmigrate")
