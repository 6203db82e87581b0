"""Running notebooks, alone or in sweeps, and keeping their records."""
