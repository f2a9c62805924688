//! Disk, clock, network, randomness and threads, real and simulated.
