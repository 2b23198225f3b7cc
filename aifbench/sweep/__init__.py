"""Many runs, in local workers or on a cluster. Only the workers import torch."""
