"""The parts of the npm ecosystem, for npm, pnpm and Yarn alike."""
