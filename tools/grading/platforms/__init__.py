"""Read the learning platforms' downloads and gradebook exports."""
