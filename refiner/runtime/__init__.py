"""Where the work runs and what it shows: ranks, devices, progress and the terminal."""
