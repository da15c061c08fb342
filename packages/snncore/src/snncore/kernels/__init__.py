"""The fused paths: autograd functions here, and their loops in one subpackage per device."""
