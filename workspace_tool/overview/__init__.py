"""Reports that join several features."""
