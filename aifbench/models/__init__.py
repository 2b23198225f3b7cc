"""The networks, one file each, and the activation sites that they are made of."""
