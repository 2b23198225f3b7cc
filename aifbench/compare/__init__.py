"""A fair trial: the same search for every activation, then fresh seeds."""
