"""The model list: the models that Headroom suggests, as the facts of their headers."""
