"""What values a name can hold and what a piece of code can do, across the whole tree."""
