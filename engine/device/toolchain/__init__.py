"""The compilers, the queue that runs them, and the binaries that they leave."""
