"""Which assignments reach which reads, inside one function, class or module."""
