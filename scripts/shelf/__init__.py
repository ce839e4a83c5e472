"""The shelf: the models that Headroom suggests, as the facts of their headers."""
